package watch

import (
	"testing"

	"warpstep/sim/ptx"
)

func TestAFindingShowsItsCallStack(t *testing.T) {
	stack := &ptx.Stack{{File: "include/gemm.h", Line: 62}, {File: "k.cu", Line: 5}, {File: "k.cu", Line: 20}}
	got := describeCalls(ptx.Position{File: "k.cu", Line: 5, Stack: stack}, "k.cu")
	if want := ", inside line 62 of gemm.h, called from line 20"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
