package assignment

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

// Totals are all that a function executed on some cases.
type Totals struct {
	// Needed is the least work of the cases themselves. Every measure is
	// relative to it, so idle work can only make a figure worse.
	Needed int64
	// Discarded is how many of those multiply-adds did not get from a kernel into C, however many the kernels executed.
	Discarded int64
	Output    problem.Role
	Tallies   []access.Tally
	Work      access.Work
	// StaticSharedBytes is the most that any launch had.
	StaticSharedBytes int
	Launches          int
	// BusiestSM is the least that the SM with the most warp instructions can have had, summed over the launches.
	BusiestSM int64
	// PredictedMilliseconds is summed over the launches. Unpredicted is why that sum leaves out some of the device's work, or "".
	PredictedMilliseconds float64
	Unpredicted           string
}

// Add takes in a launch.
func (t *Totals) Add(l launch.Launch) {
	p := l.Profile
	t.Tallies = append(t.Tallies, p.Tallies...)
	t.Work.Add(p.Work)
	t.StaticSharedBytes = max(t.StaticSharedBytes, l.StaticSharedBytes)
	t.Launches++
	t.BusiestSM += max(p.BusiestBlock, p.Work.PlainInstructions()/int64(Card.SMs))
	if t.Unpredicted = cmp.Or(t.Unpredicted, l.Unpredicted); l.Predicted != nil {
		t.PredictedMilliseconds += l.Predicted.Milliseconds
	}
}

// Measure is a figure that a rubric can set a bound on.
type Measure struct {
	Name Check
	unit string
	Of   func(Totals) float64
}

const perThousand = " for each 1,000 {unit}s"

// PredictedTime is the one measure that is no count. Only the cases that it covers go through the timing model.
const PredictedTime Check = "predicted-time"

// Measures lists them all.
var Measures = []Measure{
	{"global-sectors", "global sectors" + perThousand, sum(cost, global)},
	{"global-requests", "global requests" + perThousand, sum(requests, global)},
	{"input-sectors", "sectors of {inputs} that threads load or copy" + perThousand, ofInputs(cost, global)},
	{"blocking-sectors", "sectors of {inputs} that threads wait for" + perThousand, ofInputs(cost, global, blocking)},
	{"narrow-sectors", "sectors of {inputs} loaded under 16 bytes at a time" + perThousand, ofInputs(cost, global, narrow)},
	{"exposed-copy-bytes", "bytes of cp.async that no arithmetic overlaps" + perThousand, func(t Totals) float64 { return t.perThousand(t.Work.ExposedCopyBytes) }},
	{"shared-load-bytes", "bytes that lanes load from shared memory" + perThousand, sum(bytes, shared, load)},
	{"narrow-shared-bytes", "bytes loaded from shared memory under 16 at a time" + perThousand, sum(bytes, shared, load, narrow)},
	{"shared-wavefronts", "shared wavefronts" + perThousand, sum(cost, shared)},
	{"excess-wavefronts", "wavefronts lost to bank conflicts" + perThousand, sum(excess, shared)},
	{"excess-load-wavefronts", "wavefronts that loads lose to bank conflicts" + perThousand, sum(excess, shared, load)},
	{"wmma-requests", "requests made by wmma calls" + perThousand, sum(requests, wmma)},
	{"global-atomics", "atomics on global memory" + perThousand, sum(lanes, global, atomic)},
	{"shared-atomics", "atomics on shared memory" + perThousand, sum(lanes, shared, atomic)},
	{"atomic-conflicts", "atomics that wait for another lane's on the same address" + perThousand, sum(serialized)},
	{"instructions", "warp instructions" + perThousand, func(t Totals) float64 { return t.perThousand(t.Work.Instructions) }},
	{"busiest-sm", "warp instructions on the busiest SM" + perThousand, func(t Totals) float64 { return t.perThousand(t.BusiestSM) }},
	{"divergent-branches", "divergent branches" + perThousand, func(t Totals) float64 { return t.perThousand(t.Work.DivergentBranches) }},
	{"barriers", "arrivals of a warp at a barrier" + perThousand, func(t Totals) float64 { return t.perThousand(t.Work.Barriers) }},
	{"active-lanes", "percent of the lanes active", activeLanes},
	{"launches", "launches", func(t Totals) float64 { return float64(t.Launches) }},
	{"static-shared-bytes", "bytes of static shared memory", func(t Totals) float64 { return float64(t.StaticSharedBytes) }},
	{"tensor-share", "percent of the multiply-adds on Tensor Cores", tensorShare},
	{"kernel-share", "percent of the multiply-adds in kernels", Totals.KernelShare},
	{PredictedTime, "µs of predicted kernel time on an H100", func(t Totals) float64 { return 1000 * t.PredictedMilliseconds }},
}

// Unit follows the figure in a sentence.
func (m Measure) Unit(p *problem.Problem, size problem.Size) string {
	if size.IsZero() { // as a whole program's may be
		m.unit = strings.Replace(m.unit, perThousand, " in a case", 1)
	}
	var inputs []string
	for _, a := range p.Arrays {
		if !a.Output && a.Role != problem.Other {
			inputs = append(inputs, string(a.Role))
		}
	}
	return strings.NewReplacer("{inputs}", cmp.Or(english.WordSeries(inputs, "and"), "global memory"), "{unit}", p.Unit).Replace(m.unit)
}

// Measure is the measure that the check names, if it is one.
func (c Check) Measure() (Measure, bool) {
	if i := slices.IndexFunc(Measures, func(m Measure) bool { return m.Name == c }); i >= 0 {
		return Measures[i], true
	}
	return Measure{}, false
}

// IsShare reports whether the check measures where the product was computed.
func (c Check) IsShare() bool { return strings.HasSuffix(string(c), "-share") }

// MeasuresShare reports whether such a check covers the case, or PredictedTime, which needs the whole product to be the kernels'.
func (a *Assignment) MeasuresShare(c Case) bool {
	return a.covers(c, Check.IsShare) || a.MeasuresTime(c)
}

// MeasuresTime reports whether PredictedTime covers the case.
func (a *Assignment) MeasuresTime(c Case) bool {
	return a.covers(c, func(check Check) bool { return check == PredictedTime })
}

func (a *Assignment) covers(c Case, wanted func(Check) bool) bool {
	return slices.ContainsFunc(a.Rubric, func(item Item) bool { return wanted(item.Check) && slices.Contains(item.Cases, c.Name) })
}

// MeasuresNearMiss reports whether a measure covers the case, and is taken even if its result is nearly right.
// Only its solution shows what work a whole program needs, and nothing shows which part of the data a rank's arrays hold.
func (a *Assignment) MeasuresNearMiss(c Case) bool {
	return a.Version >= 2 && a.Measures(c) && c.Ranks == 0 && (a.Program == nil || len(a.Solutions) > 0)
}

// Measures reports whether a measure covers the case.
func (a *Assignment) Measures(c Case) bool {
	return a.covers(c, func(check Check) bool {
		_, isMeasure := check.Measure()
		return isMeasure
	})
}

// CountsOmitted reports whether the check counts a means to avoid races that was not used at all.
func (c Check) CountsOmitted(t Totals) bool {
	switch m, _ := c.Measure(); c {
	case "global-atomics", "shared-atomics", "barriers":
		return m.Of(t) == 0
	case "atomic-conflicts":
		return total(t, lanes, atomic) == 0
	default:
		return false
	}
}

// LoadedBytes is what lanes and the TMA have taken from global memory.
func (t Totals) LoadedBytes() int64 { return total(t, bytes, global, load) + t.Work.BulkBytes }

// Operations is how many the kernels did on loaded values.
func (t Totals) Operations() int64 { return t.Work.DataOperations + t.Work.TensorMultiplyAdds }

// KernelShare is how many multiply-adds ran in kernels, in percent of those needed.
func (t Totals) KernelShare() float64 {
	return t.percent(t.Work.MultiplyAdds + t.Work.TensorMultiplyAdds)
}

// tensorShare counts no product that CUDA cores could have done over again.
func tensorShare(t Totals) float64 {
	return t.percent(min(t.Work.TensorMultiplyAdds, t.Needed-t.Work.MultiplyAdds))
}

func (t Totals) percent(count int64) float64 {
	return 100 * float64(max(0, min(count, t.Needed-t.Discarded))) / float64(t.Needed)
}

func (t Totals) perThousand(count int64) float64 { return 1000 * float64(count) / float64(t.Needed) }

func activeLanes(t Totals) float64 {
	return 100 * float64(t.Work.LaneInstructions) / float64(max(1, access.WarpSize*t.Work.Instructions))
}

func sum(count func(access.Tally) int64, filters ...func(access.Tally) bool) func(Totals) float64 {
	return func(t Totals) float64 { return t.perThousand(total(t, count, filters...)) }
}

func total(t Totals, count func(access.Tally) int64, filters ...func(access.Tally) bool) (all int64) {
	for _, tally := range t.Tallies {
		if !slices.ContainsFunc(filters, func(wanted func(access.Tally) bool) bool { return !wanted(tally) }) {
			all += count(tally)
		}
	}
	return all
}

// ofInputs is a sum over the loads from any array but the output.
func ofInputs(count func(access.Tally) int64, filters ...func(access.Tally) bool) func(Totals) float64 {
	return func(t Totals) float64 {
		return sum(count, append(slices.Clone(filters), load, func(tally access.Tally) bool { return tally.Array != string(t.Output) })...)(t)
	}
}

func cost(t access.Tally) int64       { return t.Cost }
func requests(t access.Tally) int64   { return t.Requests }
func lanes(t access.Tally) int64      { return t.Lanes }
func serialized(t access.Tally) int64 { return t.Serialized }
func bytes(t access.Tally) int64      { return t.Lanes * int64(t.Site.Width) }
func excess(t access.Tally) int64     { return t.Cost - t.Ideal }

func global(t access.Tally) bool   { return t.Space == ptx.Global }
func shared(t access.Tally) bool   { return t.Space == ptx.Shared }
func load(t access.Tally) bool     { return t.Site.Op == access.Load }
func atomic(t access.Tally) bool   { return t.Site.Op == access.Atomic }
func narrow(t access.Tally) bool   { return t.Site.Width < 16 }
func blocking(t access.Tally) bool { return !strings.HasPrefix(t.Site.Instruction, "cp.async") }
func wmma(t access.Tally) bool     { return strings.HasPrefix(t.Site.Instruction, "wmma") }
