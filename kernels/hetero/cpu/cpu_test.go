package cpu

import (
	"errors"
	"math"
	"slices"
	"testing"

	"warpstep/kernels/hetero/host"
	"warpstep/kernels/problem/gemm"
)

// They cross each edge: of a tile, a block's depth and width, and a task.
var sizes = []gemm.Size{{M: 1, N: 1, K: 1}, {M: 24, N: 64, K: 256}, {M: 13, N: 531, K: 259}, {M: 347, N: 67, K: 191}}

func everyVersion[T host.Real]() []Version[T] {
	versions := Versions[T](3)
	for _, kernel := range microKernels[T]() {
		versions = append(versions, Version[T]{Name: kernel.name, Multiply: func(p host.Product[T]) { vector(p, kernel) }})
	}
	return versions
}

func newProblem[T host.Real](tb testing.TB, size gemm.Size, padding int) *host.Problem[T] {
	tb.Helper()
	p, err := host.NewProblem[T](tb.Context(), size, padding, host.Pageable)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func TestVersionsAreExact(t *testing.T) {
	t.Run("fp32", versionsAreExact[float32])
	t.Run("fp64", versionsAreExact[float64])
}

func versionsAreExact[T host.Real](t *testing.T) {
	t.Helper()
	for i, size := range sizes {
		p := newProblem[T](t, size, i%2*3)
		for _, version := range everyVersion[T]() {
			if err := p.Verify(t.Context(), version.Name, func() error { version.Multiply(p.Product); return nil }); err != nil {
				t.Errorf("%v: %v", size, err)
			}
		}
	}
}

func TestZeroBetaDoesNotReadC(t *testing.T) {
	p := newProblem[float32](t, gemm.Size{M: 25, N: 70, K: 300}, 0).Product
	clear(p.C.Data)
	IJK(p)
	want := slices.Clone(p.C.Data)
	p.Beta = 0
	for _, version := range everyVersion[float32]() {
		for i := range p.C.Data {
			p.C.Data[i] = float32(math.NaN())
		}
		if version.Multiply(p); !slices.Equal(p.C.Data, want) {
			t.Errorf("%s lets the old C into its result", version.Name)
		}
	}
}

func TestVerifyCatchesMistakes(t *testing.T) {
	for name, spoil := range map[string]func(host.Product[float32]){
		"one element":    func(p host.Product[float32]) { IKJ(p); p.C.Row(7)[5]++ },
		"ignored lda":    func(p host.Product[float32]) { p.A.Stride = p.A.Columns; IKJ(p) },
		"past row's end": func(p host.Product[float32]) { IKJ(p); p.C.Data[p.C.Columns] = 0 },
	} {
		p := newProblem[float32](t, gemm.Size{M: 9, N: 10, K: 11}, 2)
		if err := p.Verify(t.Context(), name, func() error { spoil(p.Product); return nil }); !errors.Is(err, host.ErrWrong) {
			t.Errorf("%s gave %v", name, err)
		}
	}
}

func BenchmarkMicroKernels(b *testing.B) {
	size := gemm.Cube(1024)
	p := newProblem[float32](b, size, 0)
	for _, kernel := range microKernels[float32]() {
		b.Run(kernel.name, func(b *testing.B) {
			for b.Loop() {
				vector(p.Product, kernel)
			}
			b.ReportMetric(2e-9*float64(size.MultiplyAdds())*float64(b.N)/b.Elapsed().Seconds(), "GFLOP/s")
		})
	}
}
