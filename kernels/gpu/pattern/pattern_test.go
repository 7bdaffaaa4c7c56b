package pattern

import (
	"testing"

	"warpstep/kernels/internal/devicetest"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

func strided(space ptx.Space, op access.Op, width, stride, first int) Pattern {
	p := Pattern{Space: space, Op: op, Width: width, Mask: access.AllLanes}
	for lane := range p.Offsets {
		p.Offsets[lane] = uint64((first + lane*stride) * width)
	}
	return p
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKernelMakesTheRequestsThatItIsCreditedWith(t *testing.T) {
	partial := strided(ptx.Global, access.Load, 8, 3, 0)
	partial.Mask = 0x0ff0_00f1
	devicetest.Each(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		const memoryBytes = 1 << 20
		module, err := dev.Load(ptx.NewCode(kernelPTX))
		check(t, err)
		memory, err := dev.Alloc(device.Buffer{Name: "memory", Bytes: memoryBytes})
		check(t, err)
		check(t, dev.Fill(memory, 0, memoryBytes))
		for _, p := range []Pattern{
			partial,
			strided(ptx.Global, access.Load, 4, 1, 1),
			strided(ptx.Global, access.Load, 1, 1, 0),
			strided(ptx.Global, access.Store, 16, 4096, 0),
			strided(ptx.Shared, access.Load, 4, 33, 0),
			strided(ptx.Shared, access.Load, 8, 1024, 0),
			strided(ptx.Shared, access.Load, 2, 8, 5),
		} {
			launch, requests := p.launch(device.Properties{SMs: 1, MaxThreadsPerSM: 256}, memory, memoryBytes)
			launch.Count = true
			result, err := module.Launch(t.Context(), launch)
			check(t, err)
			one := access.Access{Site: &access.Site{Op: p.Op, Width: p.Width}, Space: p.Space, Mask: p.Mask, Addr: p.Offsets}
			got := result.Profile.Total(p.Space, p.Op)
			if len(result.Findings) > 0 || got.Requests != int64(requests) || got.Cost != int64(requests*one.Cost().Actual) {
				t.Errorf("%+v: got %+v and %v, want %d requests that each cost %d", p, got, result.Findings, requests, one.Cost().Actual)
			}
		}
	})
}

func TestIllegalPatterns(t *testing.T) {
	misaligned, idle := strided(ptx.Global, access.Load, 4, 1, 0), strided(ptx.Global, access.Load, 4, 1, 0)
	misaligned.Offsets[3]++
	idle.Mask = 0
	for _, p := range []Pattern{misaligned, idle, strided(ptx.Global, access.Load, 3, 1, 0), strided(ptx.Local, access.Load, 4, 1, 0)} {
		if p.check() == nil {
			t.Errorf("%+v was accepted", p)
		}
	}
}
