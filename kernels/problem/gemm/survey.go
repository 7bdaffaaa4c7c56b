package gemm

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"warpstep/kernels/problem"
	"warpstep/sim/arith"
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
	rows, columns []int
	got, sum, old []float64 // row after row
	states        []problem.State
	beta          float64
}

func (o *operands) survey(ctx context.Context, wrongRow int, beta float64) (*survey, error) {
	s := &survey{inputs: o.inputs, rows: spread(o.Size.M, o.Size.M, 0), columns: spread(o.Size.N, o.Size.N, 0)}
	if o.Size.MultiplyAdds() > surveyMultiplyAdds || o.Size.M*o.Size.N > surveyCells {
		// One row in full shows a column that the sample must not miss.
		s.rows = []int{wrongRow}
		if err := s.measure(ctx, o, []float64{beta}); err != nil {
			return nil, err
		}
		wrongColumn := max(0, slices.IndexFunc(s.states, func(state problem.State) bool { return state != problem.Right }))
		count := min(512, int(math.Sqrt(surveyMultiplyAdds/float64(o.Size.K))))
		s.rows, s.columns = spread(o.Size.M, count, wrongRow), spread(o.Size.N, count, wrongColumn)
	}
	return s, s.measure(ctx, o, o.betas())
}

// spread picks about count of n indices: the given one and its predecessor, the
// last ones, where partial tiles are, and others evenly.
func spread(n, count, include int) []int {
	picked := []int{include, max(include-1, 0)}
	if count < n {
		count /= 2
	}
	for i := range min(count, n) {
		picked = append(picked, n-1-i, i*n/min(count, n))
	}
	slices.Sort(picked)
	return slices.Compact(picked)
}

func (s *survey) sampled() bool { return len(s.states) < s.Size.M*s.Size.N }

func (s *survey) cell(index int) cell {
	return cell{s.rows[index/len(s.columns)], s.columns[index%len(s.columns)]}
}

func (s *survey) want(index int) float64 { return s.Alpha*s.sum[index] + s.beta*s.old[index] }

// measure reads C, and judges it by whichever beta makes the most of it right.
func (s *survey) measure(ctx context.Context, o *operands, betas []float64) (err error) {
	s.got, s.old = nil, nil
	for _, row := range s.rows {
		values, err := o.placed.ReadOutput(row, 0, s.Size.N)
		if err != nil {
			return err
		}
		for _, column := range s.columns {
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
	if len(s.region(problem.Unwritten).indices)*50 < len(s.region(problem.Wrong).indices) {
		for _, i := range s.region(problem.Unwritten).indices {
			s.states[i] = problem.Wrong
		}
	}
	return nil
}

func (s *survey) multiply(ctx context.Context) ([]float64, error) {
	sum := mat.NewDense(len(s.rows), len(s.columns), nil)
	var part mat.Dense
	chunk := min(surveyChunk, max(1, surveyCells/max(len(s.rows), len(s.columns))))
	for first := 0; first < s.Size.K && ctx.Err() == nil; first += chunk {
		depth := min(chunk, s.Size.K-first)
		a, b := mat.NewDense(len(s.rows), depth, nil), mat.NewDense(depth, len(s.columns), nil)
		a.Apply(func(i, k int, _ float64) float64 { return s.At(A, s.rows[i], first+k) }, a)
		b.Apply(func(k, j int, _ float64) float64 { return s.At(B, first+k, s.columns[j]) }, b)
		part.Mul(a, b)
		sum.Add(sum, &part)
	}
	return sum.RawMatrix().Data, ctx.Err()
}

// judge sets each element's state, and counts those that are right.
func (s *survey) judge(beta float64) (right int) {
	s.beta, s.states = beta, make([]problem.State, len(s.got))
	// Random elements are below 1, and their products average a quarter.
	slack := s.tolerance() * math.Abs(s.Alpha) * float64(s.Size.K) / 4
	for i, got := range s.got {
		switch {
		case math.Abs(got-s.want(i)) <= slack:
			s.states[i] = problem.Right
			right++
		case got == s.old[i]:
			s.states[i] = problem.Unwritten
		case notFinite(got):
			s.states[i] = problem.NotFinite
		default:
			s.states[i] = problem.Wrong
		}
	}
	return right
}

// The most marks on a map. A terminal's cells are twice as tall as they are wide.
const mapRows, mapColumns = 16, 32

func (s *survey) draw() *problem.Map {
	m := &problem.Map{RowsPerMark: arith.Ceil(s.Size.M, mapRows), ColumnsPerMark: arith.Ceil(s.Size.N, mapColumns), Sampled: s.sampled()}
	width := arith.Ceil(s.Size.N, m.ColumnsPerMark)
	marks := slices.Repeat([]byte{byte(problem.Right)}, width*arith.Ceil(s.Size.M, m.RowsPerMark))
	for i, state := range s.states {
		if at := s.cell(i); state != problem.Right {
			marks[at.row/m.RowsPerMark*width+at.column/m.ColumnsPerMark] = byte(state)
		}
	}
	for row := range slices.Chunk(marks, width) {
		m.Rows = append(m.Rows, string(row))
	}
	return m
}
