package gemm

import (
	"fmt"
	"math"
	"slices"

	"warpstep/kernels/problem"
)

// cause is an explanation that reproduces the wrong values.
type cause struct{ sentence, fix string }

// witness is a wrong element, with the terms of its sum.
type witness struct {
	cell
	got, sum, old float64
	a, b          []float64
}

// witnesses picks wrong elements from all over the region.
func (r region) witnesses() []witness {
	count := min(len(r.indices), 12, 2+1<<20/r.Size.K)
	picked := make([]witness, count)
	for n := range picked {
		first, end := n*len(r.indices)/count, (n+1)*len(r.indices)/count
		i := r.indices[first+int(r.rowKey(problem.Other, n)%uint64(end-first))]
		w := witness{cell: r.cell(i), got: r.got[i], sum: r.sum[i], old: r.old[i]}
		for k := range r.Size.K {
			w.a, w.b = append(w.a, r.At(A, w.row, k)), append(w.b, r.At(B, k, w.column))
		}
		picked[n] = w
	}
	return picked
}

// inquiry tests explanations against the witnesses.
type inquiry struct {
	*inputs
	witnesses []witness
	beta      float64
}

func (r region) cause() (found cause, slip bool) {
	if r.exact == nil {
		return cause{}, false
	}
	witnesses := r.witnesses()
	for _, test := range []struct {
		find func(inquiry) cause
		slip bool
	}{
		{inquiry.scaling, false}, {inquiry.strides, true}, {inquiry.columnMajor, true}, {inquiry.transposes, false},
		{inquiry.terms, true}, {inquiry.tiles, true}, {inquiry.precision, true},
	} {
		for _, beta := range r.betas() {
			if found := test.find(inquiry{r.inputs, witnesses, beta}); found != (cause{}) {
				return found, test.slip
			}
		}
	}
	return cause{}, false
}

func (q inquiry) all(holds func(witness) bool) bool {
	return !slices.ContainsFunc(q.witnesses, func(w witness) bool { return !holds(w) })
}

// summed is the sum that would have given the witness its value.
func (q inquiry) summed(w witness) float64 { return (w.got - q.beta*w.old) / q.Alpha }

// adds reports whether the witnesses' sums are made of the given terms.
func (q inquiry) adds(term func(k int, a, b float64) float64) bool {
	return q.all(func(w witness) bool {
		sum := 0.0
		for k := range w.a {
			sum += term(k, w.a[k], w.b[k])
		}
		return sum == q.summed(w)
	})
}

// scaling looks for C = p·A·B + r·C with the wrong p or r.
func (q inquiry) scaling() cause {
	fits := func(p, r float64) bool { return q.all(func(w witness) bool { return w.got == p*w.sum+r*w.old }) }
	alpha, beta := q.Alpha, q.beta
	fix := "Store alpha * sum + beta * C[row * N + col], once, after the loop over K."
	if !q.Signature.Has(Beta) {
		fix = "Start each sum at zero, and let one thread store it, once, after the loop over K."
	}
	for _, known := range []struct {
		p, r     float64
		sentence string
	}{
		{alpha, 0, "The kernel ignores beta: it overwrites C with the product."},
		{alpha, 1, "The kernel ignores beta: it adds the product to C as it was."},
		{1, beta, "The kernel ignores alpha."},
		{1, 0, "The kernel ignores alpha and beta: it computes C = A·B."},
		{1, 1, "The kernel ignores alpha and beta: it computes C += A·B."},
		{beta, alpha, "The kernel has alpha and beta the wrong way round."},
		{alpha, alpha * beta, "The kernel multiplies beta·C by alpha too."},
		{0, beta, "The product is missing: the sum is zero when it is stored."},
		{0, 0, "The kernel stores zeros."},
	} {
		if fits(known.p, known.r) {
			return cause{known.sentence, fix}
		}
	}
	// Any two witnesses give p and r, and the others confirm them.
	u, v := q.witnesses[0], q.witnesses[len(q.witnesses)-1]
	determinant := u.sum*v.old - v.sum*u.old
	tidy := func(x float64) float64 { return math.Round(x*1024)/1024 + 0 }
	p, r := tidy((u.got*v.old-v.got*u.old)/determinant), tidy((u.sum*v.got-v.sum*u.got)/determinant)
	if len(q.witnesses) > 2 && fits(p, r) {
		return cause{fmt.Sprintf("The kernel computes %v·A·B %+v·C instead of %v·A·B %+v·C.", p, r, alpha, beta), fix}
	}
	return cause{}
}

// terms looks for sums that leave out some k.
func (q inquiry) terms() cause {
	depth := q.Size.K
	heads := make(map[cell][]float64) // the sums of the first 0, 1, … K terms
	for _, w := range q.witnesses {
		head := make([]float64, depth+1)
		for k := range depth {
			head[k+1] = head[k] + w.a[k]*w.b[k]
		}
		heads[w.cell] = head
	}
	lacks := func(from, to int) bool {
		return q.all(func(w witness) bool { return q.summed(w) == w.sum-(heads[w.cell][to]-heads[w.cell][from]) })
	}
	for k := 1; k < depth; k++ {
		switch {
		case lacks(k, depth):
			return cause{fmt.Sprintf("Terms are dropped: the sums stop after %d of K's %d, which leaves a remainder of %d.", k, depth, depth-k),
				"Let the loop reach k = K - 1. A count of tiles must round up, with zeros for what the last tile lacks."}
		case lacks(0, k):
			return cause{fmt.Sprintf("Terms are dropped: the sums hold only those from k = %d on.", k),
				"Start at k = 0, set the sum to zero once, before the loop, and add to it with +=."}
		case lacks(k, k+1):
			return cause{fmt.Sprintf("One term is dropped from the sums: that of k = %d.", k), "Check the loop's bounds and the conditions inside it."}
		}
	}
	return q.periodicTerms()
}

// periodicTerms looks for sums that take only the start of every tile of K.
func (q inquiry) periodicTerms() cause {
	for period := 2; period <= min(64, q.Size.K); period *= 2 {
		for taken := 1; taken < period; taken++ {
			if q.adds(func(k int, a, b float64) float64 {
				if k%period >= taken {
					return 0
				}
				return a * b
			}) {
				return cause{fmt.Sprintf("Terms are dropped: the sums take only %d of every %d.", taken, period),
					"The inner loop must cover the whole step by which the outer loop advances."}
			}
		}
	}
	return cause{}
}

// precision looks for inputs or sums that went through a narrower type.
func (q inquiry) precision() cause {
	fix := fmt.Sprintf("Keep the inputs as %v and the sum as %v throughout.", q.Signature.Element(A), q.Signature.Element(C))
	roundings := []func(float64) float64{math.RoundToEven, math.Round, math.Trunc}
	for _, narrow := range []struct {
		bits       int
		name, hint string
	}{{8, "bfloat16", ""}, {11, "half (or TF32)", " Tensor Cores round floats to TF32, so multiply without them."}, {24, "float", ""}} {
		for _, round := range roundings {
			cut := func(value float64) float64 { return shorten(value, narrow.bits, round) }
			if q.adds(func(_ int, a, b float64) float64 { return cut(a) * cut(b) }) {
				return cause{"Precision is lost: A and B are rounded to " + narrow.name + ".", fix + narrow.hint}
			}
			if q.adds(func(_ int, a, b float64) float64 { return cut(a * b) }) {
				return cause{"Precision is lost: each product is rounded to " + narrow.name + ".", "Convert both factors to the sum's type before multiplying them."}
			}
		}
		if narrow.bits < q.Signature.Element(C).Precision() && q.all(func(w witness) bool {
			sum := q.summed(w)
			short := sum == shorten(sum, narrow.bits, math.Trunc) || w.got == shorten(w.got, narrow.bits, math.Trunc)
			return short && math.Abs(sum-w.sum) <= math.Ldexp(q.exact.limit, 2-narrow.bits)
		}) {
			return cause{"Precision is lost: the sums have no more bits than a " + narrow.name + ".", fix}
		}
	}
	if !q.integer(A, B, C) && q.all(func(w witness) bool {
		sum := q.summed(w)
		return sum == math.Trunc(sum) && math.Abs(sum-w.sum) <= float64(q.Size.K) // each term loses less than 1
	}) {
		return cause{"Precision is lost: the sums are whole numbers, as if kept in an int.", fix}
	}
	return cause{}
}

// shorten keeps a value's leading bits.
func shorten(value float64, bits int, round func(float64) float64) float64 {
	fraction, exponent := math.Frexp(value)
	return math.Ldexp(round(math.Ldexp(fraction, bits)), exponent-bits)
}
