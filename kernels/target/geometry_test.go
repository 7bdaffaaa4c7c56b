package target

import (
	"reflect"
	"strings"
	"testing"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

func planned(text string) (Launch, error) {
	plan, err := PlanFromComment(gemm.Problem, "k", Source{"k.cu", text})
	if err != nil {
		return Launch{}, err
	}
	launches, err := plan(problem.SizeOf(100, 33, 7), card.H100().Properties)
	return launches[0], err
}

func TestLaunchCommentAsPeopleTypeIt(t *testing.T) {
	want := Launch{Kernel: "k", Grid: device.Dim3{X: 2, Y: 4, Z: 1}, Block: device.Dim3{X: 32, Y: 32, Z: 1}, SharedBytes: 128}
	for _, text := range []string{
		"// launch: grid(ceil(N, 32), ceil(M, 32)) block(32, 32) shared(128)",
		"#include <x>\r\n  //Launch : Block (32,32), Grid((N+31)/32, (M+31)/32, 1); shared(32 * sizeof(float)) // why\r\n",
		"//\u00a0launch:\u00a0grid(2,\u202f4) block(32, 32) shared(128)",
		"// launch: as below\n/// launch: grid(2, 4) block(32, 32) shared(SMs - 4)",
		"// launch: grid(ceil(N, 32),  // columns\n//              ceil(M, 32))\n//         block(32, 32)\n// shared(128)\n// block (x, y) owns a tile",
		"/* A kernel.\n * launch:\n *   grid(2, 4)\n *   block(32, 32) shared(128) */",
		"auto s = R\"(\n// launch: grid(1) block(1)\n)\"; /* launch: grid(2, 4) block(32, 32) shared(128) */",
	} {
		if got, err := planned(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
}

func TestBadLaunchComments(t *testing.T) {
	for text, want := range map[string]string{
		"\n// launch: grid(1) blok(32)":     "k.cu:2: expected grid",
		"// launch: grid(ceil(N, 32) block": "never closed",
		"// launch: grid(1) grid(32)":       "stands twice",
		"// launch: block(1) grid(" + strings.Repeat("(", 1e5) + strings.Repeat(")", 1e5+1): "at most 1000 characters",
		"// launch: grid(1,1,1,1) block(32)":                                                "at most 3",
		"// launch: grid(TILE) block(32)":                                                   `unknown name "TILE"`,
		"// launch: grid(1) block(N - M)":                                                   "-67 is not from 0",
	} {
		if _, err := planned(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}
