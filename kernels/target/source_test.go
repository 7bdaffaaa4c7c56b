package target

import (
	"slices"
	"testing"

	"warpstep/sim/device"
)

func TestSharedArraysAreReadFromDeclarations(t *testing.T) {
	sources := []Source{{Text: `#define TILE 16
constexpr int PAD = 1;
__shared__ __align__(16) __half As[2][TILE][TILE + PAD], flat[8], Bs [4] [8];
__shared__ volatile unsigned int counts[2][3];
// __shared__ float unused[2][2];
__shared__ Unknown things[2][2];
__shared__ float4 twice[2][8];
__shared__ float4 twice[8][2];`}}
	want := []device.Buffer{
		{Name: "As", Bytes: 1088, ElementBytes: 2, Outer: "[2][16]", Columns: 17},
		{Name: "Bs", Bytes: 64, ElementBytes: 2, Outer: "[4]", Columns: 8},
		{Name: "counts", Bytes: 24, ElementBytes: 4, Outer: "[2]", Columns: 3},
	}
	if got := SharedArrays(sources, Constants(sources, nil, nil)); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestPTXOfKeepsOnlyTheNamedKernels(t *testing.T) {
	const head, helper, tail = ".version 8.4\n", "\n.func f()\n{\n}\n", "\n.file 1 \"k.cu\"\n"
	entry := func(name string) string { return ".visible .entry " + name + "(\n)\n{\n\t{\n\t" + name + ";\n\t}\n}" }
	target := &Target{PTX: head + entry("gemm") + helper + entry("gemm_2") + tail}
	for _, c := range []struct {
		kernels []string
		want    string
	}{
		{nil, head + helper + tail},
		{[]string{"gemm"}, head + entry("gemm") + helper + tail},
		{[]string{"gemm_2"}, head + helper + entry("gemm_2") + tail},
		{[]string{"gemm", "gemm_2"}, target.PTX},
	} {
		if got := target.PTXOf(c.kernels...); got != c.want {
			t.Errorf("%v: got %q, want %q", c.kernels, got, c.want)
		}
	}
}
