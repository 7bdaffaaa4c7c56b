package gpu

import (
	"testing"
	"time"
)

func TestTiming(t *testing.T) {
	var timing Timing
	for _, sample := range []time.Duration{900, 110, 100, 90, 10} {
		timing = timing.with(sample)
	}
	if timing.Median() != 100 || timing.Spread() != 0.2 {
		t.Errorf("%v has median %v and spread %v", timing, timing.Median(), timing.Spread())
	}
	if even := timing[:4].Median(); even != 95 {
		t.Errorf("the median of %v is %v", timing[:4], even)
	}
}
