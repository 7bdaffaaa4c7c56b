package target

import (
	"testing"

	"warpstep/sim/ptx"
)

func TestPTXOfKeepsOnlyTheNamedKernels(t *testing.T) {
	const head, helper, tail = ".version 8.4\n", "\n.func f()\n{\n}\n", "\n.file 1 \"k.cu\"\n"
	entry := func(name string) string { return ".visible .entry " + name + "(\n)\n{\n\t{\n\t" + name + ";\n}\n}" }
	target := &Target{PTX: ptx.NewCode(head + entry("gemm") + helper + entry("gemm_2") + tail)}
	for _, c := range []struct {
		kernels []string
		want    string
	}{
		{nil, head + helper + tail},
		{[]string{"gemm"}, head + entry("gemm") + helper + tail},
		{[]string{"gemm_2"}, head + helper + entry("gemm_2") + tail},
		{[]string{"gemm", "gemm_2"}, target.PTX.Text},
	} {
		if got := target.PTXOf(c.kernels...); got != c.want {
			t.Errorf("%v: got %q, want %q", c.kernels, got, c.want)
		}
	}
}
