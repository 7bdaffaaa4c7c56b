//go:build linux && cgo

package isolate_test

import (
	"errors"
	"testing"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/gpu/isolate"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

const realKernels = header + `
.global .align 8 .b8 cells[256];
.visible .entry wild() { .reg .b64 %at; mov.u64 %at, 256; st.global.u32 [%at], 1; ret; }
.visible .entry askew() {
	.reg .b32 %x; .reg .b64 %at;
	mov.u32 %x, %ntid.x;
	mov.u64 %at, cells;
	mad.wide.u32 %at, %x, 1, %at;
	st.global.u32 [%at], 1;
	ret;
}
.visible .entry spin() { // for 20 s, in case the test fails to stop it
	.reg .pred %p; .reg .b64 %now, %end;
	mov.u64 %end, %globaltimer;
	add.u64 %end, %end, 20000000000;
$again:
	mov.u64 %now, %globaltimer;
	setp.lt.u64 %p, %now, %end;
	@%p bra $again;
	ret;
}
.visible .entry sound() { st.global.u32 [cells+4], 1; ret; }
`

func openReal(tb testing.TB, limit time.Duration) gpu.Device {
	tb.Helper()
	dev, err := isolate.Open(tb.Context(), limit)
	if errors.Is(err, gpu.ErrNoGPU) {
		tb.Skip(err)
	}
	must(dev, err)
	tb.Cleanup(func() { must(0, dev.Close()) })
	return dev
}

func TestGPUOutlivesBadKernels(t *testing.T) {
	for _, c := range []struct {
		kernel string
		count  bool
		kind   finding.Kind
	}{{"wild", false, finding.OutOfBounds}, {"askew", true, finding.Misaligned}, {"spin", false, finding.Limit}} {
		t.Run(c.kernel, func(t *testing.T) {
			launch := launchOf(c.kernel)
			launch.Count = c.count
			result := must(must(openReal(t, time.Second).Load(ptx.NewCode(realKernels))).Launch(t.Context(), launch))
			if !result.Stopped || result.Findings[0].Kind != c.kind {
				t.Errorf("got %+v, want a finding of kind %s", result, c.kind)
			}
		})
	}
	launch := launchOf("sound")
	launch.Trace = &device.Window{Steps: 5}
	trace := must(must(openReal(t, time.Minute).Load(ptx.NewCode(realKernels))).Launch(t.Context(), launch)).Trace
	if a := trace.Warps[0].Accesses; len(a) != 1 || a[0].Addr[0] != trace.Arrays[0].Base+4 {
		t.Errorf("got %+v", trace)
	}
}

func BenchmarkCopy(b *testing.B) {
	dev, contents := openReal(b, time.Minute), make([]byte, 256<<20)
	at := must(dev.Alloc(device.Buffer{Bytes: len(contents)}))
	must(0, dev.Read(contents, at)) // so that its pages exist
	b.SetBytes(2 * int64(len(contents)))
	for b.Loop() {
		must(0, errors.Join(dev.Write(at, contents), dev.Read(contents, at)))
	}
}
