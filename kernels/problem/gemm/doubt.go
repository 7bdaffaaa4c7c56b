package gemm

import (
	"context"
	"fmt"
	"slices"

	"warpstep/kernels/problem"
	"warpstep/sim/arith"
	"warpstep/sim/finding"
)

// withdrawUncertainFindings takes out the findings that a right kernel would get too, if its
// arguments are not what we took them for. The report then has a note in their place.
func (r *experiments) withdrawUncertainFindings(ctx context.Context) {
	if r.Doubt == problem.Certain || r.Outcome != nil && r.Outcome.Mistake != nil && r.Outcome.Mistake.Slip {
		return
	}
	outOfBounds := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return r.mayResultFromGuess(ctx, f) })
	onGuess := func(f finding.Finding) bool {
		// An out-of-bounds index may go on to race, or to read what nothing wrote.
		return f.Kind == finding.WrongResult || outOfBounds && f.Kind != finding.Barrier && f.Kind != finding.Unsupported
	}
	first := slices.IndexFunc(r.Findings, onGuess)
	if first < 0 {
		return
	}
	f, roles := r.Findings[first], r.Signature.String()
	if f.Kind == finding.WrongResult {
		r.Unjudged = fmt.Sprintf("not judged: it is not %s, and may not be meant to be", r.Outcome.Formula)
		r.Notes = append(r.Notes, fmt.Sprintf("The arguments' roles are a guess. To have the kernel judged as a matrix multiply, "+
			"give them with --args %s, or in the order that is meant.", roles))
	} else {
		r.Guessed, r.Unjudged = true, "not judged: the arguments are unclear"
		r.Notes = append(r.Notes, fmt.Sprintf("The arguments' roles are a guess, and the guess may be the cause of this, at line %d: %s "+
			"Say what they are with --args, in place of %s. An entry may be a number, such as 1 for a count of batches. A larger --size makes the arrays larger.", f.Line, f.Message, roles))
	}
	r.Findings, r.Outcome = slices.DeleteFunc(r.Findings, onGuess), nil
}

// mayResultFromGuess reports whether an index, an assertion or the limit on steps may have failed over the sizes that we chose.
func (r *experiments) mayResultFromGuess(ctx context.Context, f finding.Finding) bool {
	if f.Kind != finding.OutOfBounds && f.Kind != finding.Assert && f.Kind != finding.Limit || r.Doubt == problem.ProblemInDoubt {
		return false
	}
	if Multiplies(r.Signature) {
		return true
	}
	var integers []int
	for i, arg := range r.Signature.Args {
		if arg.Role == N {
			integers = append(integers, i)
		}
	}
	if len(integers) == 0 { // nothing tells how long its arrays are
		return r.isArgument(f.Element) && f.Element.OffsetBytes > 0 && r.FixedGrid
	}
	if len(integers) == 1 {
		return false
	}
	if f.Kind == finding.Limit { // a nest of loops that all run to N is long, and not endless
		return r.lacks(ctx, Cube(8), f.Kind)
	}
	// A finding that whole tiles cure is a missing guard, whatever the integers mean.
	padded := r.size
	for _, side := range []*int{&padded.M, &padded.N, &padded.K} {
		if *side > 1 {
			*side = arith.RoundUp(*side, r.period())
		}
	}
	if r.lacks(ctx, padded, f.Kind) {
		return false
	}
	return slices.ContainsFunc(integers, func(i int) bool {
		other := r.Signature
		other.Args = slices.Clone(other.Args)
		other.Args[i].Role, other.Args[i].Value = problem.Constant, 1
		return r.Lacks(ctx, problem.Trial{Size: r.Size, Signature: &other}, f.Kind)
	})
}

func (r *experiments) isArgument(element *finding.Element) bool {
	return element != nil && slices.ContainsFunc(r.Signature.Args, func(arg problem.Arg) bool {
		return arg.Pointer && (element.Array == arg.Name || element.Array == string(arg.Role))
	})
}
