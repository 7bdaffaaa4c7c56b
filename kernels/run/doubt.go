package run

import (
	"context"
	"fmt"
	"slices"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/arith"
	"warpstep/sim/finding"
)

// setAsideGuesses takes out the findings that a right kernel would get too, if its
// arguments are not what we took them for. The report then has a note in their place.
func (r *running) setAsideGuesses(ctx context.Context) {
	report := r.report
	if r.job.Doubt == target.Certain || r.outcome != nil && r.outcome.Mistake != nil && r.outcome.Mistake.Slip {
		return
	}
	strays := slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return r.straysOnGuess(ctx, f) })
	onGuess := func(f finding.Finding) bool {
		// A stray index may go on to race, or to read what nothing wrote.
		return f.Kind == finding.WrongResult || strays && f.Kind != finding.Barrier && f.Kind != finding.Unsupported
	}
	first := slices.IndexFunc(report.Findings, onGuess)
	if first < 0 {
		return
	}
	f, roles := report.Findings[first], report.Args
	if f.Kind == finding.WrongResult {
		report.Verified = fmt.Sprintf("not judged: it is not %s, and may not be meant to be", report.Formula)
		report.Notes = append(report.Notes, fmt.Sprintf("The arguments' roles are a guess. To have the kernel judged as a matrix multiply, "+
			"give them with --args %s, or in the order that is meant.", roles))
	} else {
		report.Guessed, report.Verified = true, "not judged: the arguments are unclear"
		report.Notes = append(report.Notes, fmt.Sprintf("The arguments' roles are a guess, and the guess may be the cause of this, at line %d: %s "+
			"Say what they are with --args, in place of %s. An entry may be a number, such as 1 for a count of batches. A larger --size makes the arrays larger.", f.Line, f.Message, roles))
	}
	report.Findings, report.Formula, report.Map, r.outcome = slices.DeleteFunc(report.Findings, onGuess), "", nil, nil
}

// straysOnGuess reports whether an index, an assertion or the limit on steps may have failed over the sizes that we chose.
func (r *running) straysOnGuess(ctx context.Context, f finding.Finding) bool {
	if f.Kind != finding.OutOfBounds && f.Kind != finding.Assert && f.Kind != finding.Limit || r.job.Doubt == target.ProductInDoubt {
		return false
	}
	if r.job.Signature.Multiplies() {
		return true
	}
	var integers []int
	for i, arg := range r.job.Signature.Args {
		if arg.Role == gemm.N {
			integers = append(integers, i)
		}
	}
	if len(integers) == 0 { // nothing tells how long its arrays are
		return r.isArgument(f.Element) && f.Element.OffsetBytes > 0 && r.fixedGrid(r.job.Target)
	}
	if len(integers) == 1 {
		return false
	}
	if f.Kind == finding.Limit { // a nest of loops that all run to N is long, and not endless
		return r.lacks(ctx, r.job.Target, gemm.Cube(8), f.Kind)
	}
	// A finding that whole tiles cure is a missing guard, whatever the integers mean.
	padded := r.report.Size
	for _, side := range []*int{&padded.M, &padded.N, &padded.K} {
		if *side > 1 {
			*side = arith.Ceil(*side, r.period()) * r.period()
		}
	}
	if r.lacks(ctx, r.job.Target, padded, f.Kind) {
		return false
	}
	return slices.ContainsFunc(integers, func(i int) bool {
		other := *r.job.Target
		other.Signature.Args = slices.Clone(other.Signature.Args)
		other.Signature.Args[i].Role, other.Signature.Args[i].Value = gemm.Constant, 1
		return r.lacks(ctx, &other, r.report.Size, f.Kind)
	})
}

func (r *running) isArgument(element *finding.Element) bool {
	return element != nil && slices.ContainsFunc(r.job.Signature.Args, func(arg gemm.Arg) bool {
		return arg.Role.Pointer() && (element.Array == arg.Name || element.Array == string(arg.Role))
	})
}
