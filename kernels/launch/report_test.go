package launch

import (
	"testing"

	"warpstep/kernels/target"
)

func TestARightResultWithoutChecksIsNoPass(t *testing.T) {
	for unchecked, want := range map[bool]Verdict{false: Pass, true: Unknown} {
		r := Report{Target: new(target.Target), Unchecked: unchecked}
		if r.Conclude(true); r.Verdict != want {
			t.Errorf("unchecked is %v: got %s", unchecked, r.Verdict)
		}
	}
}
