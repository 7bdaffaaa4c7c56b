package microbench

import (
	"fmt"
	"testing"

	"warpstep/kernels/internal/devicetest"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

func TestProbesStayInTheirMemory(t *testing.T) {
	d, properties := devicetest.Simulator(t), card.H100().Properties
	module, err := d.Load(ptx.NewCode(kernelsPTX))
	if err != nil {
		t.Fatal(err)
	}
	derive(properties, func(p probe) float64 {
		memory, err := d.Alloc(device.Buffer{Name: "memory", Bytes: max(4, p.bytes)})
		if err != nil || p.bytes > memoryBytes(properties) || d.Fill(memory, 0, p.bytes) != nil {
			t.Fatal(p, err)
		}
		p.steps = min(p.steps, 128)
		l := p.launch(memory)
		l.Sample = []int{p.blocks - 1}
		result, err := module.Launch(t.Context(), l)
		if err != nil || result.Stopped || finding.Any(result.Findings, finding.OutOfBounds) || finding.Any(result.Findings, finding.Misaligned) || d.Free(memory) != nil {
			t.Fatal(p, err, result)
		}
		return 1
	})
}

func TestTheH200sProfileFollowsFromItsTimes(t *testing.T) {
	saved := card.MeasuredH200()
	timing := derive(saved.Properties, func(p probe) float64 {
		return saved.Microseconds[p.String()]
	})
	if got, want := fmt.Sprintf("%.6g", timing), fmt.Sprintf("%.6g", saved.Timing); got != want || timing.Check() != nil {
		t.Errorf("the times give %s (%v), and the profile has %s", got, timing.Check(), want)
	}
}
