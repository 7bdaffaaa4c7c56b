package pipeline

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/gpu/stream"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

// metered is a device that counts its memory.
type metered struct {
	stream.Device
	allocatedBytes, pinned int
}

func (m *metered) Alloc(b device.Buffer) (device.Ptr, error) {
	m.allocatedBytes += b.Bytes
	return m.Device.Alloc(b)
}

func (m *metered) Pin(bytes int) ([]byte, error) { m.pinned++; return m.Device.Pin(bytes) }

func (m *metered) Unpin(data []byte) error { m.pinned--; return m.Device.Unpin(data) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func product(t *testing.T, size Extent) (*host.Problem[float32], Work) {
	t.Helper()
	p, err := host.NewProblem[float32](t.Context(), gemm.Size(size), 5, host.Pageable)
	check(t, err)
	kernel, _ := builtin.Lookup("warp-tiled")
	return p, GEMM[float32]{p.Product, kernel}
}

// The simulator does all work as late as it may, so each wait in a flow is needed to pass.
func TestTwoDevices(t *testing.T) {
	size := Extent{M: 45, N: 71, K: 38}
	for _, slice := range []Extent{{M: 16, N: 25, K: 13}, {M: 16, N: 25, K: 38}, {M: 45, N: 36, K: 7}} {
		if testing.Short() && slice.K != 13 {
			continue
		}
		for buffers := 1; buffers <= 2; buffers++ {
			t.Run(fmt.Sprint(slice, "/", buffers), func(t *testing.T) { twoDevices(t, Plan{size, slice}, buffers) })
		}
	}
}

func twoDevices(t *testing.T, plan Plan, buffers int) {
	t.Helper()
	problem, work := product(t, plan.Size)
	devices := [2]metered{{Device: stream.Simulate(t.Context(), card.H100())}, {Device: stream.Simulate(t.Context(), card.H100())}}
	p, err := Open(work, plan, buffers, &devices[0], &devices[1])
	check(t, err)
	var timeline *Timeline
	for range 2 {
		check(t, problem.Verify(t.Context(), "the pipeline", func() (err error) { timeline, err = p.Run(t.Context()); return err }))
	}
	check(t, p.Close())
	var computed [2]int
	for _, s := range timeline.Spans {
		if s.Stage == Compute {
			computed[s.Device]++
		}
	}
	if computed[0]+computed[1] != plan.Slices() || computed[0]-computed[1] > plan.slicesPerTile() {
		t.Errorf("the devices computed %v of %d slices", computed, plan.Slices())
	}
	for _, d := range devices {
		if want := plan.DeviceBytes(work, buffers); d.allocatedBytes != want || d.pinned != 0 {
			t.Errorf("a device allocated %d bytes, not %d, and left %d buffers pinned", d.allocatedBytes, want, d.pinned)
		}
	}
}

func cube(n int) Extent { return Extent{n, n, n} }

func shape(size Extent) Work { return GEMM[float32]{Product: host.Shape[float32](gemm.Size(size))} }

func TestChoiceKeepsToTheBudget(t *testing.T) {
	for _, size := range []Extent{cube(1), {M: 1, N: 5003, K: 7}, {M: 3, N: 2, K: 1 << 20}, {M: 1001, N: 997, K: 1013}} {
		for _, budget := range []int{50_000, 1 << 20, 3<<20 + 1} {
			plan, err := Choose(shape(size), budget, 3, card.H100().Properties)
			check(t, err)
			var covered int64
			for number := range plan.Slices() {
				covered += plan.At(number).Size.Iterations()
			}
			if bytes := plan.DeviceBytes(shape(size), 2); bytes > budget || covered != size.Iterations() {
				t.Errorf("%v takes %d bytes of %d, and covers %d multiply-adds", plan, bytes, budget, covered)
			}
		}
	}
	if plan, err := Choose(shape(cube(4096)), 4096, 1, card.H100().Properties); err == nil {
		t.Errorf("%v was chosen for a hopeless budget", plan)
	}
}

func TestChoiceMovesLittle(t *testing.T) {
	w := shape(cube(16384))
	plan, err := Choose(w, 1<<30, 1, card.H100().Properties)
	check(t, err)
	if uploaded, downloaded := plan.Traffic(w); uploaded > 5<<30 || downloaded != 1<<30 || plan.Slice.K < 1024 || plan.Slice.K%128 != 0 {
		t.Errorf("%v moves %d bytes up and %d down", plan, uploaded, downloaded)
	}
}

// stray is work whose kernel writes outside the pipeline's memory.
type stray struct{ Work }

func (s stray) Kernel(d device.Device, slice Slice, input, output device.Ptr) (device.Launch, error) {
	return s.Work.Kernel(d, slice, input, output+1<<20)
}

func TestAFailureEndsTheRun(t *testing.T) {
	_, work := product(t, cube(32))
	run := func(ctx context.Context, w Work) error {
		p, err := Open(w, Plan{w.Size(), cube(8)}, 2, stream.Simulate(t.Context(), card.H100()), stream.Simulate(t.Context(), card.H100()))
		check(t, err)
		_, err = p.Run(ctx)
		return errors.Join(err, p.Close())
	}
	if _, faulted := errors.AsType[*stream.KernelError](run(t.Context(), stray{work})); !faulted {
		t.Error("a stray store went unreported")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := run(ctx, work); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave %v", err)
	}
}

func TestBottleneck(t *testing.T) {
	timeline := Timeline{Spans: []Span{{Stage: Compute, End: 5}, {Stage: Upload, End: 3}, {Stage: Upload, Start: 4, End: 7}}}
	if stage := timeline.Bottleneck(); stage != Upload {
		t.Errorf("the bottleneck is %s", stage)
	}
}
