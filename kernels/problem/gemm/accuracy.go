package gemm

import (
	"context"
	"errors"
	"math"
)

// Unrounded is a problem of the same float64 numbers whatever the signature. They
// are rounded on their way to the device, so its error includes what the type loses.
func Unrounded(size Size, signature Signature, seed uint64) *Problem {
	p := newProblem(size, signature, seed, 1, 0)
	p.unrounded = true
	return p
}

// sampledSide is that of the corner of C whose error is measured.
const sampledSide = 16

// RelativeError is the root-mean-square error in a corner of the device's C, over
// the root mean square of the true A·B there. C must have been zero before the launch.
func (o *Operands) RelativeError() (float64, error) {
	var misses, magnitude float64
	for row := range min(o.Size.M, sampledSide) {
		got, err := o.read(row, 0, min(o.Size.N, sampledSide))
		if err != nil {
			return 0, err
		}
		for column, value := range got {
			sum, lost := o.twiceDot(row, column)
			misses, magnitude = math.Hypot(misses, value-sum-lost), math.Hypot(magnitude, sum)
		}
	}
	return misses / magnitude, nil
}

// twiceDot is an element of A·B, and all that float64's rounding took from it.
// Together they are exact enough to judge an FP64 kernel.
func (p *Problem) twiceDot(row, column int) (sum, lost float64) {
	for k := range p.Size.K {
		a, b := p.At(A, row, k), p.At(B, k, column)
		term := float64(a * b) // the conversion forbids fusing
		next := sum + term
		added := next - sum
		sum, lost = next, lost+math.FMA(a, b, -term)+(sum-(next-added))+(term-added)
	}
	return sum, lost
}

// UploadFactors writes A and B, and leaves C as it is.
func (o *Operands) UploadFactors(ctx context.Context) error {
	a, b := o.array(A), o.array(B)
	return errors.Join(o.upload(ctx, a, 0, a.rows), o.upload(ctx, b, 0, b.rows))
}
