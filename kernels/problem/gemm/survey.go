package gemm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"warpstep/kernels/problem"
)

// A survey covers all of C where that takes no more than these.
const (
	surveyMultiplyAdds = 1 << 30
	surveyCells        = 1 << 21
	surveyChunk        = 256 // of K, at a time
)

// survey compares C with the float64 product where some of its rows cross some
// of its columns. Only a result that is known to be wrong pays for one.
type survey struct {
	*inputs
	problem.Survey
	got, sum, old []float64 // row after row
	beta          float64
}

func (o *operands) survey(ctx context.Context, wrongRow int, beta float64) (*survey, error) {
	s := &survey{inputs: o.inputs}
	s.Array, s.Rows, s.Columns = o.placed.Array(C), problem.Spread(o.Size.M, o.Size.M, 0), problem.Spread(o.Size.N, o.Size.N, 0)
	if o.Size.MultiplyAdds() > surveyMultiplyAdds || o.Size.M*o.Size.N > surveyCells {
		// One row in full shows a column that the sample must not miss.
		s.Rows = []int{wrongRow}
		if err := s.measure(ctx, o, []float64{beta}); err != nil {
			return nil, err
		}
		wrongColumn := max(0, slices.IndexFunc(s.States, func(state problem.State) bool { return state != problem.Right }))
		count := min(512, int(math.Sqrt(surveyMultiplyAdds/float64(o.Size.K))))
		s.Rows, s.Columns = problem.Spread(o.Size.M, count, wrongRow), problem.Spread(o.Size.N, count, wrongColumn)
	}
	return s, s.measure(ctx, o, o.betas())
}

func (s *survey) want(index int) float64 { return s.Alpha*s.sum[index] + s.beta*s.old[index] }

// measure reads C, and judges it by whichever beta makes the most of it right.
func (s *survey) measure(ctx context.Context, o *operands, betas []float64) (err error) {
	s.got, s.old = nil, nil
	for _, row := range s.Rows {
		values, err := o.placed.ReadOutput(row, 0, s.Size.N)
		if err != nil {
			return err
		}
		for _, column := range s.Columns {
			s.got, s.old = append(s.got, values[column]), append(s.old, s.At(C, row, column))
		}
	}
	if s.sum, err = s.multiply(ctx); err != nil {
		return err
	}
	best, most := betas[0], -1
	for _, beta := range betas {
		if right := s.judge(beta); right > most {
			best, most = beta, right
		}
	}
	s.judge(best)
	// Among many wrong values, a few hit on the old one by chance.
	if len(s.Region(problem.Unwritten).Indices)*50 < len(s.Region(problem.Wrong).Indices) {
		for _, i := range s.Region(problem.Unwritten).Indices {
			s.States[i] = problem.Wrong
		}
	}
	return nil
}

func (s *survey) multiply(ctx context.Context) ([]float64, error) {
	sum := mat.NewDense(len(s.Rows), len(s.Columns), nil)
	var part mat.Dense
	chunk := min(surveyChunk, max(1, surveyCells/max(len(s.Rows), len(s.Columns))))
	for first := 0; first < s.Size.K && ctx.Err() == nil; first += chunk {
		depth := min(chunk, s.Size.K-first)
		a, b := mat.NewDense(len(s.Rows), depth, nil), mat.NewDense(depth, len(s.Columns), nil)
		a.Apply(func(i, k int, _ float64) float64 { return s.At(A, s.Rows[i], first+k) }, a)
		b.Apply(func(k, j int, _ float64) float64 { return s.At(B, first+k, s.Columns[j]) }, b)
		part.Mul(a, b)
		sum.Add(sum, &part)
	}
	return sum.RawMatrix().Data, ctx.Err()
}

// judge sets each element's state, and counts those that are right.
func (s *survey) judge(beta float64) (right int) {
	s.beta, s.States = beta, make([]problem.State, len(s.got))
	// Random elements are below 1, and their products average a quarter.
	slack := s.tolerance() * math.Abs(s.Alpha) * float64(s.Size.K) / 4
	for i, got := range s.got {
		switch {
		case math.Abs(got-s.want(i)) <= slack:
			s.States[i] = problem.Right
			right++
		case got == s.old[i]:
			s.States[i] = problem.Unwritten
		case notFinite(got):
			s.States[i] = problem.NotFinite
		default:
			s.States[i] = problem.Wrong
		}
	}
	return right
}

// diagnose says where the result is wrong, and why if the values show it.
func (s *survey) diagnose() *problem.Mistake {
	var slip bool
	m := s.Mistake(func(wrong problem.Region) (got, want float64, why problem.Cause) {
		why, slip = s.cause(wrong.Indices)
		return s.got[wrong.Indices[0]], s.want(wrong.Indices[0]), why
	}, "Look for a sum that starts without a value, a division by zero, beta applied inside the loop, or a type too narrow for the sum.")
	m.Slip = slip
	return m
}
