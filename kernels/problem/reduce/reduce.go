// Package reduce is the sum of an array: out[0] = in[0] + … + in[n-1].
package reduce

import (
	"context"
	"fmt"
	"math"

	"warpstep/kernels/problem"
	"warpstep/sim/arith"
	"warpstep/sim/finding"
)

const (
	in  problem.Role = "in"
	out problem.Role = "out"
	n   problem.Role = "n"
)

// Problem is the sum. Its output starts as zero, and its input may be overwritten.
var Problem = &problem.Problem{
	Name:       "reduce",
	Dimensions: []problem.Role{n},
	MaxExtent:  1 << 30,
	Arrays: []problem.Array{
		{Role: in, Shape: problem.Size.Extents},
		{Role: out, Shape: func(problem.Size) []int { return []int{1} }, Output: true},
	},

	Signature: func(e problem.Element) problem.Signature {
		return problem.Plain(problem.Arg{Role: in, Pointer: true, Element: e}, problem.Arg{Role: out, Pointer: true, Element: e}, problem.Arg{Role: n, Element: problem.Int})
	},
	Elements: []problem.Element{problem.Float, problem.Double, problem.Int},
	Launch:   "// launch: grid(ceil(n, 256)) block(256)",

	Default: problem.SizeOf(1 << 20),
	Largest: problem.SizeOf(1 << 28),
	// Less than a block, one element, one more than a whole number of blocks, and more blocks than a block has threads.
	Cases:      []problem.Size{problem.SizeOf(100), problem.SizeOf(1), problem.SizeOf(2049), problem.SizeOf(1_100_003)},
	Benchmarks: []problem.Size{problem.SizeOf(1 << 20), problem.SizeOf(1 << 28)},

	Work: func(size problem.Size) int64 { return int64(size.At(0)) },
	Unit: "element",

	Generate: generate,
}

// inputs are positive whole numbers whose sum the types hold exactly. So no addition
// rounds, in any order, and a term that is dropped or added twice changes the result.
// They are as large as that allows, so that a narrower type would round them.
type inputs struct {
	seed    uint64
	length  int
	largest uint64
	// An array that is too long for that has one nonzero in each stretch of stride elements, but is dense at its ends.
	stride int
}

// denseEnd covers the first and the last blocks, where guards go wrong.
const denseEnd = 1 << 16

func generate(instance *problem.Instance) problem.Inputs {
	s := instance.Signature
	budget := 1<<min(s.Element(in).Precision(), s.Element(out).Precision(), problem.Int.Precision()) - 1
	d := &inputs{seed: problem.Mix(instance.Seed), length: instance.Size.At(0)}
	d.stride = arith.Ceil(d.length, budget/2)
	if d.largest = uint64(max(1, budget/(d.length/d.stride+2*min(denseEnd, d.length*(d.stride-1))+1))); s.TF32 {
		d.largest = min(d.largest, 1<<problem.Half.Precision())
	}
	return d
}

func (d *inputs) at(i int) float64 {
	if d.stride > 1 && i >= denseEnd && i < d.length-denseEnd && d.random(^(i/d.stride))%uint64(d.stride) != uint64(i%d.stride) {
		return 0
	}
	return float64(1 + d.random(i)%d.largest)
}

func (d *inputs) random(i int) uint64 { return problem.Mix(d.seed + uint64(i)*problem.Golden) }

func (d *inputs) Fill(values []float64, array problem.Arg, _, column int) {
	for i := range values {
		if values[i] = 0; array.Role == in {
			values[i] = d.at(column + i)
		}
	}
}

func (*inputs) Scalar(problem.Role) float64 { return 0 }

func (d *inputs) Verify(_ context.Context, o *problem.Operands) (*problem.Outcome, error) {
	result, err := o.ReadOutput(0, 0, 1)
	if err != nil {
		return nil, err
	}
	outcome := &problem.Outcome{Formula: "out[0] = the sum of in", Method: "against the exact sum"}
	if d.stride > 1 {
		outcome.Method += fmt.Sprintf(", with 1 in %d elements nonzero so that a %v holds it", d.stride, o.Signature.Element(out))
	}
	got, sum, prefix := result[0], 0.0, 0
	for i := range d.length {
		if sum += d.at(i); sum == got && prefix == 0 {
			prefix = i + 1
		}
	}
	if got == sum {
		return outcome, nil
	}
	m := &problem.Mistake{Place: fmt.Sprintf("out[0] is %.10g and should be %.10g.", got, sum)}
	m.Finding = finding.Finding{Kind: finding.WrongResult, Message: m.Place, Element: &finding.Element{Array: string(out)}}
	switch {
	case got == 0:
		m.Message += " It starts as 0, so nothing was added to it."
	case math.IsNaN(got) || math.IsInf(got, 0):
		m.Fix = "Look for a partial sum that starts without a value, or a type too narrow for the sum."
	case prefix > 0 && (d.largest > 1000 || prefix%32 == 0): // among small terms, any smaller sum may be that of some prefix
		m.Message += fmt.Sprintf(" That is the sum of only the first %s of the %s elements.", finding.Count(prefix), finding.Count(d.length))
	case got < sum:
		m.Message += " Every element is positive, so some were left out, or the sum was rounded in a narrower type."
	default:
		m.Message += " Every element is positive, so some were added twice, or the sum was rounded in a narrower type."
	}
	outcome.Mistake, outcome.Error = m, math.Abs(got-sum)/sum
	return outcome, nil
}
