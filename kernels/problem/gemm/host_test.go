package gemm

import (
	"math"
	"testing"

	"warpstep/kernels/problem"
	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

// host lets a test play the kernel: it holds the uploaded matrices as float64.
type host struct {
	Size
	alpha, beta float64
	a, b, c     []float64
}

// each sets every element of C.
func (h *host) each(value func(row, column int, old float64) float64) {
	for i, old := range h.c {
		h.c[i] = value(i/h.N, i%h.N, old)
	}
}

// sum is a kernel that adds up its terms exactly.
func (h *host) sum(term func(row, column, k int) float64) {
	h.each(func(row, column int, old float64) float64 {
		sum := 0.0
		for k := range h.K {
			sum += term(row, column, k)
		}
		return h.alpha*sum + h.beta*old
	})
}

func (h *host) term(row, column, k int) float64 { return h.a[row*h.K+k] * h.b[k*h.N+column] }

func (h *host) right() { h.sum(h.term) }

// spoil is a right kernel, except where it stores what wrong returns.
func (h *host) spoil(wrong func(row, column int, right, old float64) float64) {
	old := append([]float64(nil), h.c...)
	h.right()
	h.each(func(row, column int, right float64) float64 { return wrong(row, column, right, old[row*h.N+column]) })
}

// accumulate is a kernel that visits k in the given order, and keeps so many bits after each addition.
func (h *host) accumulate(order []int, bits int, round func(float64) float64) {
	h.each(func(row, column int, old float64) float64 {
		sum := 0.0
		for _, k := range order {
			sum = shorten(sum+h.term(row, column, k), bits, round)
		}
		return shorten(h.alpha*sum+h.beta*old, bits, math.RoundToEven)
	})
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func exact(size Size, signature problem.Signature) *inputs {
	return Problem.Instance(size.Generic(), signature, problem.Exact, 1).Inputs.(*inputs)
}

func upload(tb testing.TB, p *inputs) (*problem.Operands, device.Device) {
	tb.Helper()
	d := sim.New(card.H100())
	tb.Cleanup(func() { must(tb, d.Close()) })
	o, err := (&problem.Instance{Problem: Problem, Size: p.Size.Generic(), Signature: p.Signature, Inputs: p}).Place(d)
	must(tb, err)
	must(tb, o.Upload(tb.Context()))
	return o, d
}

// judge uploads the problem, lets the kernel work on it, and verifies what that leaves.
func judge(t *testing.T, p *inputs, kernel func(*host)) *problem.Outcome {
	t.Helper()
	o, d := upload(t, p)
	h := &host{Size: p.Size, alpha: p.Alpha, beta: p.Beta}
	matrices := map[problem.Role]*[]float64{A: &h.a, B: &h.b, C: &h.c}
	for _, a := range o.Arrays {
		data := make([]byte, a.Buffer().Bytes)
		must(t, d.Read(data, a.At))
		*matrices[a.Role] = make([]float64, a.Rows*a.Columns)
		a.Element.Decode(*matrices[a.Role], data)
	}
	kernel(h)
	for _, a := range o.Arrays {
		data := make([]byte, a.Buffer().Bytes)
		a.Element.Encode(data, *matrices[a.Role])
		must(t, d.Write(a.At, data))
	}
	outcome, err := o.Verify(t.Context())
	must(t, err)
	return outcome
}

// bare is a signature with no alpha or beta.
func bare(input, output problem.Element) problem.Signature {
	return problem.Plain(problem.Arg{Role: A, Element: input, Pointer: true}, problem.Arg{Role: B, Element: input, Pointer: true}, problem.Arg{Role: C, Element: output, Pointer: true}, problem.Arg{Role: N, Element: problem.Int})
}

// scaled is the course's signature with one type throughout.
func scaled(element problem.Element) problem.Signature {
	args := Course(problem.Float).Args
	for i := 3; i < len(args); i++ {
		args[i].Element = element
	}
	return problem.Plain(args...)
}
