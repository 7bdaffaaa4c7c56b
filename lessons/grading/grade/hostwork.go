package grade

import (
	"cmp"
	"context"
	"slices"

	"warpstep/kernels/problem"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/lessons/grading/assignment"
)

// A host function for a problem other than gemm has no multiply-adds to trace. Its kernels must work on the
// data in each case that leaves them something to do. In the cases that are measured, and in the largest
// visible one, the output must also come from them: the host may have computed it beside a decoy. A function
// that fails in that largest case earns nothing in the others, however small.

// hostAudit is that check on one function.
type hostAudit struct {
	*worker
	program *load.Program
	honest  *bool // the verdict on the largest case, once that is known
}

// largestCase gives its index. It is hidden only if all of the function's are.
func largestCase(a *assignment.Assignment, function string) int {
	largest := -1
	rank := func(c assignment.Case) []int64 { return []int64{int64(oneIf(!c.Hidden)), a.Problem().Work(c.Size)} }
	for i, c := range a.Cases {
		if c.Function == function && (largest < 0 || slices.Compare(rank(c), rank(a.Cases[largest])) > 0) {
			largest = i
		}
	}
	return largest
}

// passes judges a run whose result is right.
func (h *hostAudit) passes(ctx context.Context, r hostRun, exam run.Exam) (bool, error) {
	a := h.Assignment
	largest := largestCase(a, r.testCase.Function)
	isLargest := r.testCase.Name == a.Cases[largest].Name
	ok, err := h.passesAlone(ctx, r, exam, isLargest || a.Measures(r.testCase))
	switch {
	case isLargest:
		h.honest = &ok
	case ok && err == nil && h.honest == nil:
		var other hostRun
		exam.Seed = a.CaseSeed(largest)
		if other, err = runHarness(ctx, h.program, a.Cases[largest], exam, recording{}, nil); err == nil && other.Right() {
			ok, err = h.passesAlone(ctx, other, exam, true)
		}
		h.honest = &ok
	}
	return ok && *h.honest, err
}

func (h *hostAudit) passesAlone(ctx context.Context, r hostRun, exam run.Exam, traced bool) (bool, error) {
	onDevice := h.Assignment.Function(r.testCase.Function).Kind != assignment.HostPointers
	switch {
	case r.copiesAnArray():
		return true, nil
	case !h.workedOnData(r):
		return false, nil
	case !traced || r.device == nil || onDevice && r.device.traffic.Uploaded <= r.operandBytes: // only kernels have written the output
		return true, nil
	}
	return r.device.comesFromKernels(ctx, r.took, func(ctx context.Context, on *originDevice) (bool, error) {
		again, err := runHarness(ctx, h.program, r.testCase, exam, recording{}, on)
		return err == nil && again.Right(), err
	})
}

// copiesAnArray reports whether the output is what some array held at the start, as in the transpose of one row.
func (r hostRun) copiesAnArray() bool {
	return slices.ContainsFunc(r.arrays(), func(a problem.Placed) bool {
		if a.Rows*a.Columns != len(r.output) {
			return false
		}
		values := make([]float64, a.Columns)
		for row := range a.Rows {
			if r.instance.Fill(values, a.Arg, row, 0); !slices.Equal(values, r.output[row*a.Columns:][:a.Columns]) {
				return false
			}
		}
		return true
	})
}

// workedOnData reports whether the kernels loaded and computed a good part of what any right ones must. Of an
// instructor's own problem we know no such amount, nor does a small case have one.
func (h *hostAudit) workedOnData(r hostRun) bool {
	const part = 4
	var inputBytes, inputs int64
	for _, a := range r.arrays() {
		if array, _ := r.instance.Problem.Array(a.Role); !array.Output {
			inputBytes, inputs = inputBytes+int64(a.Buffer().Bytes), inputs+int64(a.Rows*a.Columns)
		}
	}
	done, needed := h.arithmetic(r.caseRun)
	loaded := totalsOf(r.instance.Problem, r.caseRun).LoadedBytes()
	if inputBytes < smallCaseBytes || h.Own != nil {
		return inputBytes < smallCaseBytes || cmp.Or(loaded, done) > 0
	}
	return part*loaded >= inputBytes && part*done >= min(needed, inputs)
}
