package patterns

import (
	"fmt"
	"math"
	"sync"

	"warpstep/kernels/problem"
)

// The bounds add up the worst case of every operation, to first order, and then leave room for the higher orders.
const (
	roundoff     = 0x1p-24 // the relative error of rounding to a float
	halfRoundoff = 0x1p-11
	// underflow covers a result that is flushed to zero, as under --use_fast_math.
	underflow = 0x1p-125
	// fixedErrors are the roundoffs of a few operations that do not repeat: __expf's own, a reciprocal or a __logf, and a product.
	fixedErrors = 64
)

// exponentialError bounds the relative error of exp(x - max), where no logit's magnitude is over the given one.
// The argument is rounded when it is scaled by log₂e and when the maximum is subtracted, in either order, and an
// absolute error there is a relative one in the result. __expf adds 1.173 ulp, or twice as many roundoffs, for
// each unit of its argument. Rescaling an online sum adds as much again, since the maximum rises by at most that in all.
func exponentialError(magnitude float64) float64 { return 16 * magnitude * roundoff }

const subtractMaximum = "Subtract the row's maximum before exp, and start that maximum at -INFINITY: the logits reach ±1000, so exp overflows or every term underflows."

// rowKinds are the kinds of row, which repeat. Timings use only the first.
var rowKinds = []struct{ centre, spread float64 }{
	{0, 1},
	{0, 0},    // every term is exactly 1, so no sum rounds, and a dropped one shows at any length
	{100, 2},  // exp overflows a float
	{-120, 2}, // exp underflows a float, so a maximum that starts at 0 gives 0/0
	{0, 120},  // a maximum of only some of the row overflows
	{1000, 2}, // exp overflows a double
	{-1000, 2},
}

// rowSum is what every element of a row is divided by.
type rowSum struct{ maximum, sum float64 }

func softmax(in instance) *problem.Reference {
	rows, columns, random := in.Size.At(0), in.Size.At(1), in.random("in")
	kindOf := func(row int) int {
		if in.Distribution == problem.Random {
			return 0
		}
		return row % len(rowKinds)
	}
	logitIn := func(kind, offset int) float64 {
		return float64(float32(rowKinds[kind].centre + rowKinds[kind].spread*float64(int64(random(offset)))*0x1p-63))
	}
	logit := func(offset int) float64 { return logitIn(kindOf(offset/columns), offset) }
	sumOf := func(row, count int) rowSum {
		s, kind := rowSum{maximum: math.Inf(-1)}, kindOf(row)
		for column := range columns {
			s.maximum = max(s.maximum, logitIn(kind, row*columns+column))
		}
		for column := range min(count, columns) {
			s.sum += math.Exp(logitIn(kind, row*columns+column) - s.maximum)
		}
		return s
	}
	sums := sync.OnceValue(func() []rowSum {
		all := make([]rowSum, rows)
		problem.Parallel(rows, 0, func(row int, _, _ []float64) { all[row] = sumOf(row, columns) })
		return all
	})
	over := func(s rowSum, offset int) float64 { return math.Exp(logit(offset)-s.maximum) / s.sum }
	return &problem.Reference{
		Values: values{"in": logit}, Method: "every element against float64, within the bound on a float's rounding errors", NotFinite: subtractMaximum,
		Want: func(_ problem.Role, first int, want, bound []float64) {
			all := sums()
			for i := range want {
				row := (first + i) / columns
				kind, relative := rowKinds[kindOf(row)], fixedErrors*roundoff
				if kind.spread > 0 { // in the term and in the sum, each addition to which may round
					relative += 2*exponentialError(math.Abs(kind.centre)+kind.spread) + float64(columns)*roundoff
				}
				want[i] = over(all[row], first+i)
				bound[i] = math.Expm1(relative)*want[i] + underflow
			}
		},
		Explain: func(wrong problem.Witnesses) problem.Cause {
			if wrong.Are(func(i int) float64 { return over(rowSum{sums()[i/columns].maximum, 1}, i) }) {
				return problem.Because("The exponentials are not divided by their sum.", "Divide each by the sum over its row.")
			}
			for _, count := range append([]int{columns - 1}, tiles...) {
				if count < columns && wrong.Are(func(i int) float64 { return over(sumOf(i/columns, count), i) }) {
					return problem.Because(fmt.Sprintf("The sum takes only the first %d of a row's %d elements.", count, columns), "Loop over the whole row, and add up the partial sums of every warp.")
				}
			}
			for _, tile := range tiles {
				padding := float64((tile - columns%tile) % tile)
				if wrong.Are(func(i int) float64 {
					s := sums()[i/columns]
					return over(rowSum{s.maximum, s.sum + padding*math.Exp(-s.maximum)}, i)
				}) {
					return problem.Because("Places beyond the row's end count as logits of 0, and exp(0) is not 0.", "Pad with -INFINITY.")
				}
			}
			return problem.Cause{}
		},
	}
}
