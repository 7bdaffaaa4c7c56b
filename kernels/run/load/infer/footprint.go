package infer

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

// footprint is the elements that one block reads of A and B, and writes of C.
// In a product they have a shape that no race or wrong value disturbs: some rows
// of A, some columns of B, and the part of C where those cross.
type footprint struct {
	a, b, c []uint // in rising order
	loads   int    // elements of A and B, with repeats
}

func footprintOf(trace *access.Trace) footprint {
	var a, b, c bitset.BitSet
	matrices, loads := map[problem.Role]*bitset.BitSet{gemm.A: &a, gemm.B: &b, gemm.C: &c}, 0
	for _, warp := range trace.Warps {
		for i := range warp.Accesses {
			made := &warp.Accesses[i]
			if made.Space != ptx.Global || made.Mask == 0 {
				continue
			}
			array := trace.ArrayAt(made.Space, made.Addr[made.Mask.First()])
			if array == nil || array.Columns == 0 {
				continue
			}
			if touched, load := matrices[problem.Role(array.Name)], made.Site.Op == access.Load; touched != nil && load != (touched == &c) {
				if elements := addAccess(touched, array, made); load {
					loads += elements
				}
			}
		}
	}
	members := func(s *bitset.BitSet) []uint { return slices.Collect(s.EachSet()) }
	return footprint{members(&a), members(&b), members(&c), loads}
}

// addAccess adds the elements that an access touches, and counts them with repeats.
func addAccess(s *bitset.BitSet, array *access.Array, a *access.Access) int {
	count := max(1, a.Site.Width/array.ElementBytes)
	for lane := range a.Mask.Lanes() {
		for i := 0; i < count && array.Holds(a.Space, a.Addr[lane]); i++ {
			s.Set(uint(int(a.Addr[lane]-array.Base)/array.ElementBytes + i))
		}
	}
	return count * a.Mask.Count()
}

// fit is how well a footprint has a product's shape. Each part is from 0 to 1.
type fit struct {
	inner, rows, columns float64 // A's columns are B's rows; A's rows are C's; B's columns are C's
	depthA, depthB       float64 // all of K is read
	solid                float64 // C's part is a rectangle, as is usual but not needed
	byColumns            bool
}

func (f fit) score() float64 { return (f.inner + f.rows + f.columns + (f.depthA+f.depthB)/2) / 4 }

// fit is the better of the row-major and the column-major fit. A kernel of the
// second kind is then told so by the verdict.
func (f footprint) fit(size gemm.Size) fit {
	rowMajor, columnMajor := fitOf(f.a, f.b, f.c, size.N, size.K), fitOf(f.b, f.a, f.c, size.M, size.K)
	if columnMajor.score() == 1 {
		columnMajor.byColumns = rowMajor.score() < 1
		return columnMajor
	}
	return rowMajor
}

func fitOf(a, b, c []uint, width, depth int) fit {
	aRows, aColumns := split(a, depth)
	bRows, bColumns := split(b, width)
	cRows, cColumns := split(c, width)
	everyK := bitset.New(uint(depth)).SetAll()
	return fit{
		inner: overlap(aColumns, bRows), rows: overlap(aRows, cRows), columns: overlap(bColumns, cColumns),
		depthA: overlap(aColumns, everyK), depthB: overlap(bRows, everyK),
		solid: float64(len(c)) / float64(max(1, cRows.Count()*cColumns.Count())),
	}
}

// multiplies reports whether the footprint is that of a product, if perhaps a
// faulty one: terms may be missing, or one of the inputs indexed wrongly.
func (f footprint) multiplies(size gemm.Size) bool {
	if elementwise := slices.Equal(f.a, f.b) && f.loads <= 2*(len(f.a)+len(f.b)); elementwise {
		return false
	}
	fit := f.fit(size)
	if min(fit.inner, fit.rows, fit.columns) > 0.9 {
		return true
	}
	deep := 2*min(len(f.a), len(f.b)) >= min(size.K, 64) // a filter's few weights are no matrix
	return deep && max(min(fit.depthA, fit.rows), min(fit.depthB, fit.columns), min(fit.depthA, fit.depthB)) >= 0.5
}

func split(elements []uint, width int) (rows, columns *bitset.BitSet) {
	rows, columns = bitset.New(0), bitset.New(0)
	for _, element := range elements {
		rows.Set(element / uint(width))
		columns.Set(element % uint(width))
	}
	return rows, columns
}

// overlap is the share of the members of either set that are in both.
func overlap(a, b *bitset.BitSet) float64 {
	return float64(a.IntersectionCardinality(b)) / float64(max(1, a.UnionCardinality(b)))
}
