package grade

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// A near miss is a wrong result whose counts still show the technique. Doing less lowers
// every count, so it must have a known cause, and the kernels must have done the problem's work.

// leastPercent of the work leaves room for a mistake at the edges.
const leastPercent = 80

// mayBeNearMiss reports whether a measured case ran to its end, and went wrong for a known reason or in few places.
// A narrower type is no slip, but a shortcut.
func (w *worker) mayBeNearMiss(r caseRun) bool {
	diagnosed := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool {
		return slices.Contains([]finding.Kind{finding.Race, finding.OutOfBounds, finding.Misaligned, finding.Uninitialized}, f.Kind)
	})
	switch {
	case !w.Assignment.MeasuresNearMiss(r.testCase):
		return false
	case w.Assignment.Program != nil:
		return r.fewWrong || diagnosed && r.Program != nil && r.ExitStatus != nil && *r.ExitStatus == 0 && r.counted != nil
	case r.Mistake == nil || strings.Contains(r.Mistake.Message, "Precision is lost"):
		return false
	case r.Mistake.Map != nil:
		marks := strings.Join(r.Mistake.Map.Rows, "")
		diagnosed = diagnosed || 100*strings.Count(marks, string(problem.Right)) >= leastPercent*len(marks)
	}
	return diagnosed || r.Mistake.Explained
}

// withFootprints runs a case so that a near miss has them. They are slow to record, so the case is
// run again for them, unless an earlier one has had a finding and so makes it likely that they are needed.
func (w *worker) withFootprints(c assignment.Case, exam run.Exam, attempt func(run.Exam, recording) (caseRun, error)) (caseRun, error) {
	likely := !exam.Explain && w.Assignment.MeasuresNearMiss(c)
	r, err := attempt(exam, recording{footprints: likely})
	if exam.Explain = false; err != nil || likely || !w.mayBeNearMiss(r) {
		return r, err
	}
	again, err := attempt(exam, recording{footprints: true})
	r.counted = again.counted
	return r, err
}

// unmeasured says why a row's measure cannot be taken, or gives "".
func (w *worker) unmeasured(row assignment.Item, runs []caseRun) string {
	for _, r := range runs {
		switch name := r.testCase.Name; {
		case r.right && row.Check == assignment.PredictedTime && w.sharesWithHost(r):
			return fmt.Sprintf("Not measured: only kernels have a predicted time, and they do not compute all of “%s”.", name)
		case r.right:
		case !w.Assignment.MeasuresNearMiss(r.testCase):
			return "Not measured: it needs a right result for “" + strings.Join(row.Cases, "” and “") + "”."
		case !w.mayBeNearMiss(r):
			return fmt.Sprintf("Not measured: it needs a result for “%s” that is right, or wrong by a small mistake that warpstep can name.", name)
		case w.skippedWork(r) != "":
			return fmt.Sprintf("Not measured: “%s” is wrong, and the kernels %s.", name, w.skippedWork(r))
		case finding.Any(r.Findings, finding.Race) && row.Check.CountsOmitted(totalsOf(w.Assignment.Problem(), r)):
			return fmt.Sprintf("Not measured: “%s” has a race, and none of what this item counts, which may be its cause.", name)
		}
	}
	return ""
}

// sharesWithHost reports whether a host function's kernels leave out some of a product. Only cuBLAS, which
// goes to review, or the host can have done that. For other problems, work on the host is a wrong result.
func (w *worker) sharesWithHost(r caseRun) bool {
	p := w.Assignment.Problem()
	return p == gemm.Problem && r.Program != nil && !r.CalledCublas && totalsOf(p, r).KernelShare() < 100
}

// skippedWork says what the kernels left undone, or gives "". A function's run must have its footprints.
func (w *worker) skippedWork(r caseRun) string {
	p := w.Assignment.Problem()
	if w.Assignment.Program != nil { // another algorithm may need less than the solution does
		own, solution := w.ownRun(r), w.solutionRun(r.testCase)
		if w.loadsLittle(r) || usualLoadedPart*own.Operations < solution.Operations || own.Traffic.Stored == 0 {
			return "do much less work than the solution's"
		}
		return ""
	}
	var outputs []string
	var outputBytes int64
	inputBytes, _ := r.inputs()
	for _, placed := range r.arrays() {
		if array, _ := p.Array(placed.Role); array.Output {
			outputs, outputBytes = append(outputs, placed.Buffer().Name), outputBytes+int64(placed.Buffer().Bytes)
		}
	}
	switch done, needed := w.arithmetic(r); {
	case 100*r.touchedBytes(outputs, access.Load) < leastPercent*inputBytes: // a host function may have copied them to any array
		return "leave much of the input unread"
	case 100*r.touchedBytes(nil, access.Store, access.Atomic) < leastPercent*outputBytes:
		return "leave much of the output unwritten"
	case 100*done < leastPercent*needed:
		return "do much less arithmetic than the problem needs"
	}
	return ""
}

func (r caseRun) arrays() []problem.Placed {
	return (&problem.Instance{Problem: r.Target.Problem, Size: r.testCase.Size, Signature: r.Target.Signature}).Over(nil).Arrays
}

// arithmetic is how much of it the kernels did, and the least that any right ones do. An instructor's
// own problem may be a copy, as a transpose is, so it needs only enough to combine its inputs into its outputs.
func (w *worker) arithmetic(r caseRun) (done, needed int64) {
	p := w.Assignment.Problem()
	totals := totalsOf(p, r)
	done = totals.Operations()
	if w.Own == nil && p.Name != "transpose" {
		return done, totals.Needed
	}
	for _, placed := range r.arrays() {
		if array, _ := p.Array(placed.Role); array.Output {
			needed -= int64(placed.Rows * placed.Columns)
		} else {
			needed += int64(placed.Rows * placed.Columns)
		}
	}
	return done, needed
}

// touchedBytes counts the distinct bytes that the operations reached, in all arrays but some.
func (r caseRun) touchedBytes(except []string, ops ...access.Op) (bytes int64) {
	touched := map[string][]device.Range{}
	for _, l := range r.counted {
		for name, footprint := range l.Footprints {
			for _, op := range ops {
				if !slices.Contains(except, name) {
					touched[name] = append(touched[name], footprint[op]...)
				}
			}
		}
	}
	for _, ranges := range touched {
		slices.SortFunc(ranges, func(a, b device.Range) int { return cmp.Compare(a.Low, b.Low) })
		end := 0
		for _, part := range ranges {
			bytes, end = bytes+int64(max(0, part.High-max(part.Low, end))), max(end, part.High)
		}
	}
	return bytes
}
