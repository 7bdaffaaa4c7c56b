package gemm

import (
	"math"
)

// sampledSide is that of the corner of C whose error is measured.
const sampledSide = 16

// relativeError is the root-mean-square error in a corner of the device's C, over
// the root mean square of the true A·B there.
func (o *operands) relativeError() (float64, error) {
	var misses, magnitude float64
	for row := range min(o.Size.M, sampledSide) {
		got, err := o.placed.ReadOutput(row, 0, min(o.Size.N, sampledSide))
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
func (p *inputs) twiceDot(row, column int) (sum, lost float64) {
	for k := range p.Size.K {
		a, b := p.At(A, row, k), p.At(B, k, column)
		term := float64(a * b) // the conversion forbids fusing
		next := sum + term
		added := next - sum
		sum, lost = next, lost+math.FMA(a, b, -term)+(sum-(next-added))+(term-added)
	}
	return sum, lost
}
