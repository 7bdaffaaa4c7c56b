package gemm

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"warpstep/kernels/problem"
)

// indexing is one way in which a kernel might find an element of a matrix.
type indexing struct {
	matrix     problem.Role
	transposed bool
	side       problem.Role // the size that serves as the stride
	stride     int
}

// indexings lists the right way first, then the wrong ones that differ from it.
func (q inquiry) indexings(matrix problem.Role) []indexing {
	sides := map[problem.Role][]problem.Role{A: {K, M, N}, B: {N, K, M}, C: {N, M, K}}[matrix] // columns, rows, the other
	var list []indexing
	for _, transposed := range []bool{false, true} {
		for _, side := range sides {
			way := indexing{matrix, transposed, side, q.Size.Side(side)}
			if !slices.ContainsFunc(list, func(other indexing) bool { return other.transposed == transposed && other.stride == way.stride }) {
				list = append(list, way)
			}
		}
		sides[0], sides[1] = sides[1], sides[0]
	}
	return list
}

func (x indexing) String() string {
	names := map[problem.Role][2]string{A: {"row", "k"}, B: {"k", "col"}, C: {"row", "col"}}[x.matrix]
	if x.transposed {
		names[0], names[1] = names[1], names[0]
	}
	return fmt.Sprintf("%s[%s * %s + %s]", x.matrix, names[0], x.side, names[1])
}

// fetch is what a kernel that indexes this way gets for an element, or false outside the matrix.
func (q inquiry) fetch(x indexing, row, column int) (float64, bool) {
	if x.transposed {
		row, column = column, row
	}
	rows, columns := q.Size.Shape(x.matrix)
	index := row*x.stride + column
	if index >= rows*columns {
		return 0, false
	}
	return q.At(x.matrix, index/columns, index%columns), true
}

func (q inquiry) strides() cause     { return q.layout(0) }
func (q inquiry) columnMajor() cause { return q.layout(len(Matrices)) }
func (q inquiry) transposes() cause  { return cmp.Or(q.layout(1), q.layout(2)) }

// layout looks for matrices that are indexed with the wrong stride, with so many of them transposed.
func (q inquiry) layout(transposed int) cause {
	as, bs, cs := q.indexings(A), q.indexings(B), q.indexings(C)
	for _, c := range cs {
		for _, b := range bs {
			for _, a := range as {
				seen := []indexing{a, b, c}
				count := len(slices.DeleteFunc(slices.Clone(seen), func(x indexing) bool { return !x.transposed }))
				if count == transposed && q.all(func(w witness) bool { return q.indexed(w, a, b, c) }) {
					return describeLayout(seen, []indexing{as[0], bs[0], cs[0]})
				}
			}
		}
	}
	return cause{}
}

// indexed reports whether a kernel that indexes in these ways gives the witness its value.
func (q inquiry) indexed(w witness, a, b, c indexing) bool {
	index := w.row*q.Size.N + w.column
	row, column := index/c.stride, index%c.stride
	if c.transposed {
		row, column = column, row
	}
	var sum, magnitude float64
	for k := range q.Size.K {
		left, inA := q.fetch(a, row, k)
		right, inB := q.fetch(b, k, column)
		if !inA || !inB {
			return false
		}
		sum, magnitude = sum+left*right, magnitude+math.Abs(left*right)
	}
	return q.near(q.summed(w), sum, magnitude)
}

// near compares a sum with one whose terms have this total magnitude. A mistake
// can make that too large for the kernel to add them exactly.
func (q inquiry) near(got, sum, magnitude float64) bool {
	if magnitude > q.exact.limit/4 {
		return math.Abs(sum-got) <= math.Ldexp(magnitude*float64(q.Size.K), -q.Signature.Element(C).Precision())
	}
	return sum == got
}

func describeLayout(seen, right []indexing) cause {
	if !slices.ContainsFunc(seen, func(x indexing) bool { return !x.transposed }) {
		return cause{"The kernel treats all three matrices as column-major, which at a square size gives B·A.",
			"Matrices here are row-major. If column-major is meant, swap A with B and M with N in --args."}
	}
	var faults, fixes []string
	for i, x := range seen {
		switch {
		case x == right[i]:
			continue
		case x.transposed:
			faults = append(faults, fmt.Sprintf("%s is transposed, as by %v", x.matrix, x))
		default:
			faults = append(faults, fmt.Sprintf("%s is indexed with the wrong stride, as by %v", x.matrix, x))
		}
		fixes = append(fixes, right[i].String())
	}
	return cause{strings.Join(faults, ", and ") + ".",
		"In a row-major matrix, the row is multiplied by the number of columns: " + strings.Join(fixes, " and ") + "."}
}
