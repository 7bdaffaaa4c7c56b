package pattern

import (
	"fmt"
	"testing"

	"warpstep/kernels/internal/devicetest"
	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

func BenchmarkBandwidth(b *testing.B) {
	meter, err := NewMeter(devicetest.GPU(b))
	if err != nil {
		b.Fatal(err)
	}
	for _, space := range []ptx.Space{ptx.Global, ptx.Shared} {
		for _, op := range []access.Op{access.Load, access.Store} {
			for _, c := range []struct{ width, stride int }{{1, 1}, {4, 0}, {4, 1}, {4, 2}, {4, 4}, {4, 8}, {4, 16}, {4, 32}, {4, 33}, {8, 1}, {16, 1}} {
				b.Run(fmt.Sprintf("%v/%v/width=%d/stride=%d", space, op, c.width, c.stride), func(b *testing.B) {
					var bandwidth float64
					for b.Loop() {
						if bandwidth, err = meter.Bandwidth(b.Context(), strided(space, op, c.width, c.stride, 0)); err != nil {
							b.Fatal(err)
						}
					}
					b.ReportMetric(bandwidth, "GB/s")
				})
			}
		}
	}
}
