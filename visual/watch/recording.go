package watch

import (
	"image"
	"slices"
	"strings"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// Only a window of each warp's steps is recorded, so that any size opens as
// quickly as a small one. It moves by a stride, before the viewer reaches its edge.
const (
	windowSteps  = 768
	windowStride = 256
	windowMargin = 128
	// pastTheEnd is a step that no warp reaches. A window there records nothing,
	// but tells how many steps each warp has.
	pastTheEnd = 1 << 30
)

// cursor is a place in a launch.
type cursor struct{ block, warp, step int }

func windowAround(at cursor) device.Window {
	return device.Window{Block: at.block, Skip: max(at.step/windowStride-1, 0) * windowStride, Steps: windowSteps}
}

// step is an access or barrier, with what the panels need to know of it.
type step struct {
	*access.Access
	array *access.Array // nil if it reaches none
	shape []int         // of that array, if it has planes
	cost  access.Cost
	phase int // barriers that the warp had passed
}

func (s step) barrier() bool { return s.Site.Op == access.Barrier }

// reaches goes by name, since each recording allocates its arrays anew.
func (s step) reaches(array string) bool { return s.array != nil && s.array.Name == array }

// recording is a window of one block, digested so that a frame only formats it.
type recording struct {
	*launch.Trace
	device.Window
	steps      [][]step // by warp
	columns    [][]int
	footprints map[string]*footprint // by the array's name
	shapes     map[string][]int      // of the arrays that have planes, likewise
	maxCost    map[ptx.Space]int     // the highest cost
}

func newRecording(trace *launch.Trace, window device.Window, shapes map[string][]int) *recording {
	r := &recording{Trace: trace, Window: window, steps: make([][]step, len(trace.Warps)), columns: panel.Align(trace.Warps), shapes: shapes}
	r.maxCost = map[ptx.Space]int{}
	for w, warp := range trace.Warps {
		phase := warp.Barriers
		r.steps[w] = make([]step, len(warp.Accesses))
		for i := range warp.Accesses {
			a := &warp.Accesses[i]
			one := step{Access: a, array: panel.ArrayOf(trace.Trace, a), cost: a.Cost(), phase: phase}
			if one.array != nil {
				one.shape = shapes[one.array.Name]
			}
			r.steps[w][i] = one
			if a.Site.Op == access.Barrier {
				phase++
			} else {
				r.maxCost[a.Space] = max(r.maxCost[a.Space], r.steps[w][i].cost.Actual)
			}
		}
	}
	r.footprints = footprints(r.steps)
	return r
}

// length is the number of the warp's steps if it is known, and else how many have been seen.
func (r *recording) length(warp int) (steps int, known bool) {
	if len(r.steps[warp]) == 0 {
		return min(r.Warps[warp].Ran, r.Skip), !r.Warps[warp].More
	}
	return r.Skip + len(r.steps[warp]), !r.Warps[warp].More
}

// final reports whether every warp ends within the recording, or before it.
func (r *recording) final() bool {
	return !slices.ContainsFunc(r.Warps, func(warp access.WarpTrace) bool { return warp.More })
}

// hasAllStores reports whether the block seems to write an array nowhere else: the recording
// reaches its end, and either starts with it or starts long before the first store.
func (r *recording) hasAllStores(array string) bool {
	storesEarly := func(steps []step) bool {
		return slices.ContainsFunc(steps[:len(steps)/2], func(s step) bool { return s.reaches(array) && s.Site.Op != access.Load })
	}
	return r.final() && (r.Skip == 0 || !slices.ContainsFunc(r.steps, storesEarly))
}

// holds reports whether the cursor's step is recorded, or its warp has none at all.
func (r *recording) holds(at cursor) bool {
	if r == nil || r.Block != at.block {
		return false
	}
	length, _ := r.length(at.warp)
	return r.Skip <= at.step && at.step < max(length, 1)
}

// surrounds reports whether the cursor can also move some way without leaving.
func (r *recording) surrounds(at cursor) bool {
	if !r.holds(at) {
		return false
	}
	length, known := r.length(at.warp)
	return (r.Skip == 0 || at.step >= r.Skip+windowMargin) && (known || at.step < length-windowMargin)
}

// worst finds the access that costs most above its ideal, starting with one warp.
func (r *recording) worst(firstWarp int) (at cursor, excess int) {
	for i := range r.steps {
		warp := (firstWarp + i) % len(r.steps)
		for n, s := range r.steps[warp] {
			if over := s.cost.Actual - s.cost.Ideal; over > excess {
				at, excess = cursor{r.Block, warp, r.Skip + n}, over
			}
		}
	}
	return at, excess
}

// findAccess finds a lane that touches some elements of an array, starting with one warp.
func (r *recording) findAccess(name string, elements image.Rectangle, firstWarp int) (at cursor, lane int, ok bool) {
	if f := r.footprints[name]; f == nil || !slices.ContainsFunc(f.whole.areas, elements.Overlaps) {
		return at, 0, false
	}
	var areas []image.Rectangle
	touches := func(s step, lanes access.Mask) bool {
		areas = s.touched(areas[:0], lanes)
		return slices.ContainsFunc(areas, elements.Overlaps)
	}
	for i := range r.steps {
		warp := (firstWarp + i) % len(r.steps)
		n := slices.IndexFunc(r.steps[warp], func(s step) bool { return s.reaches(name) && touches(s, access.AllLanes) })
		for lane := 0; n >= 0 && lane < access.WarpSize; lane++ {
			if touches(r.steps[warp][n], 1<<lane) {
				return cursor{r.Block, warp, r.Skip + n}, lane, true
			}
		}
	}
	return at, 0, false
}

// name is what a step does: "load A".
func (s step) name() string {
	if s.barrier() {
		return "barrier"
	}
	return s.Site.Op.String() + " " + panel.Request{Access: s.Access, Array: s.array}.Name()
}

// kernel is a target, and what has been recorded of it so far.
type kernel struct {
	target *target.Target

	want cursor // where the viewer has asked to be
	at   cursor // what is shown, which follows once it is recorded

	window    *recording // holds at; nil until the first arrives
	lastSteps *recording // the last steps of a block, where it stores its results
	counts    *launch.Launch
	forecast  []launch.Launch // its plan, with predicted times; nil until they arrive

	mma  *panel.MMA               // its first on Tensor Cores; may be nil
	code map[string][]canvas.Line // highlighted, by the file's name in a position
}

// ready reports whether there is anything to look at yet.
func (s *kernel) ready() bool { return s != nil && s.window != nil }

func (s *kernel) grid() device.Dim3 { return s.window.Launch.Grid }

// recordings lists what has been recorded of the block on show.
func (s *kernel) recordings() []*recording {
	if s.lastSteps != nil && s.lastSteps != s.window && s.lastSteps.Block == s.window.Block {
		return []*recording{s.window, s.lastSteps}
	}
	return []*recording{s.window}
}

// result is the recording in which the block writes a global array, or nil. That is its last
// steps, unless it also writes the array around an earlier step that is on show.
func (s *kernel) result(name string) *recording {
	recordings := s.recordings()
	if s.at.step >= recordings[len(recordings)-1].Skip {
		slices.Reverse(recordings)
	}
	for _, r := range recordings {
		if f := r.footprints[name]; f != nil && f.result {
			return r
		}
	}
	return nil
}

// length is the number of steps of the cursor's warp, if a recording has seen its end.
func (s *kernel) length(at cursor) (steps int, known bool) {
	for _, r := range []*recording{s.window, s.lastSteps} {
		if r != nil && r.Block == at.block {
			seen, ended := r.length(at.warp)
			if ended {
				return seen, true
			}
			steps = max(steps, seen)
		}
	}
	return steps, false
}

// within is the nearest place that the launch has, as far as is known.
func (s *kernel) within(to cursor) cursor {
	to = cursor{arith.Clamp(to.block, s.grid().Count()), arith.Clamp(to.warp, len(s.window.Warps)), max(to.step, 0)}
	if length, known := s.length(to); known {
		to.step = arith.Clamp(to.step, length)
	}
	return to
}

// seek asks for a place, and shows it at once if it is recorded.
func (s *kernel) seek(to cursor) {
	if s.want = to; !s.ready() {
		return
	}
	s.want = s.within(to)
	if !s.window.holds(s.want) && s.lastSteps.holds(s.want) {
		s.window = s.lastSteps
	}
	if s.window.holds(s.want) {
		s.at = s.want
	}
}

// receive takes in a recording. The window on show stays unless the new one has the wanted step.
func (s *kernel) receive(r *recording) {
	if r.final() && (s.lastSteps == nil || s.lastSteps.Block != r.Block) {
		s.lastSteps = r
	}
	shown := s.window
	s.window = r
	if s.seek(s.want); shown != nil && !r.holds(s.at) {
		s.window = shown
	}
}

// steps are the recorded steps of the warp on show, and the index of the current one.
func (s *kernel) steps() (steps []step, now int) {
	return s.window.steps[s.at.warp], max(s.at.step-s.window.Skip, 0)
}

// current is the step on show. A warp that touches no memory has none.
func (s *kernel) current() (current step, ok bool) {
	if steps, now := s.steps(); now < len(steps) {
		return steps[now], true
	}
	return step{}, false
}

// nearest finds the warp's latest step that matches, or failing that its next.
func (s *kernel) nearest(match func(step) bool) (index int) {
	steps, now := s.steps()
	for i := min(now, len(steps)-1); i >= 0; i-- {
		if match(steps[i]) {
			return i
		}
	}
	return slices.IndexFunc(steps, match)
}

func inSpace(space ptx.Space) func(step) bool {
	return func(s step) bool { return !s.barrier() && s.Space == space }
}

// tallies are the counts of the whole launch, once they have come.
func (s *kernel) tallies() []access.Tally {
	if s == nil || s.counts == nil || s.counts.Profile == nil {
		return nil
	}
	return s.counts.Profile.Tallies
}

// lineCosts adds the counts up by line and array.
func (s *kernel) lineCosts(file string) map[int][]panel.LineCost {
	costs := map[int][]panel.LineCost{}
	for _, tally := range s.tallies() {
		if at := tally.Site.Source; at.File == file && tally.Site.Op != access.Barrier && tally.Requests > 0 {
			i := slices.IndexFunc(costs[at.Line], func(cost panel.LineCost) bool { return cost.Array == tally.Array })
			if i < 0 {
				i, costs[at.Line] = len(costs[at.Line]), append(costs[at.Line], panel.LineCost{Array: tally.Array})
			}
			costs[at.Line][i].Add(tally.Totals)
		}
	}
	for _, line := range costs {
		slices.SortFunc(line, func(a, b panel.LineCost) int { return strings.Compare(a.Array, b.Array) })
	}
	return costs
}

// highlight colours the target's files. Lines without a file are the PTX's own.
func highlight(t *target.Target) map[string][]canvas.Line {
	code := map[string][]canvas.Line{}
	for _, source := range t.Sources {
		code[source.Name] = widget.Highlight(source.Text)
	}
	if !strings.Contains(t.PTX.Text, ".file") {
		code[""] = widget.Highlight(t.PTX.Text)
	}
	return code
}

// findMMA finds the kernel's first Tensor Core multiplication, or returns nil.
func findMMA(t *target.Target, size problem.Size, properties device.Properties) *panel.MMA {
	plan, err := t.Plan(size, properties)
	if err != nil {
		return nil // recording reports it
	}
	return panel.FindMMA(t.PTX.Text, plan[0].Kernel)
}
