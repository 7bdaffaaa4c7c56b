package hetero

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/gpu/isolate"
	"warpstep/kernels/gpu/stream"
	"warpstep/kernels/hetero/opencl"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

func TestMain(m *testing.M) {
	isolate.Main()
	m.Run()
}

var awkward = []gemm.Size{{M: 37, N: 67, K: 41}}

func verified[R interface{ Wrong() bool }](t *testing.T, execute func(context.Context, Options) (R, error), o Options) R {
	t.Helper()
	result, err := execute(t.Context(), o)
	if errors.Is(err, opencl.ErrNoOpenCL) {
		t.Skip(err)
	} else if err != nil || result.Wrong() {
		t.Fatalf("%v\n%+v", err, result)
	}
	return result
}

// With a GPU, these run on it.
func TestEachRunInEachPrecision(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs OpenCL")
	}
	for _, precision := range []Precision{FP32, FP64} {
		o := Options{Sizes: awkward, Bodies: 301, Precision: precision, Padding: 3, Threads: 3}
		t.Run(string(precision), func(t *testing.T) {
			verified(t, Hybrid, o)
			for _, r := range []*Streaming{verified(t, OutOfCore, o), verified(t, NBody, o)} {
				if r.Passes[1].DeviceBytes > r.BudgetBytes || r.Slices < 2 {
					t.Errorf("%d slices take %d bytes of %d", r.Slices, r.Passes[1].DeviceBytes, r.BudgetBytes)
				}
			}
			for _, point := range slices.Concat(verified(t, CPU, o).Results, verified(t, OpenCL, o).Results) {
				if point.Milliseconds <= 0 {
					t.Errorf("%+v has no time", point)
				}
			}
		})
	}
}

func TestOpenCLOnGPURefusesACPU(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs OpenCL")
	}
	o := Options{Sizes: awkward}
	onGPU := verified(t, OpenCL, o).OpenCLOnGPU
	if _, err := OpenCLOnGPU(t.Context(), o); onGPU && err != nil || !onGPU && !errors.Is(err, opencl.ErrNoOpenCL) {
		t.Errorf("got %v, where the device's being a GPU is %v", err, onGPU)
	}
}

func TestTheSimulatorGivesNoTimes(t *testing.T) {
	o := Options{On: launch.Sim, Sizes: awkward, Bodies: 99, Compare: true}
	for _, result := range []interface{ Wrong() bool }{verified(t, Hybrid, o), verified(t, OutOfCore, o), verified(t, NBody, o)} {
		text, err := json.Marshal(result)
		if err != nil || regexp.MustCompile(`seconds|flops|spread|timeline|bottleneck|hidden|sweep`).Match(text) {
			t.Errorf("%v: %s", err, text)
		}
	}
}

func TestTheSimulatorTellsHowFarItIs(t *testing.T) {
	var mutex sync.Mutex
	var percents []int
	o := Options{On: launch.Sim, Sizes: []gemm.Size{{M: 99, N: 131, K: 41}}, Kernel: "coalesced", Progress: func(p launch.Progress) {
		mutex.Lock()
		defer mutex.Unlock()
		if p.Total > 0 && strings.Contains(p.Stage, "in the simulator") {
			percents = append(percents, 100*p.Done/p.Total)
		}
	}}
	check := func() {
		t.Helper()
		if slices.Sort(percents); len(percents) < 10 || percents[0] > 10 || percents[len(percents)/2] > 70 || slices.Max(percents) < 99 {
			t.Errorf("it showed %v", percents)
		}
		percents = nil
	}
	verified(t, Hybrid, o)
	check()
	o.Devices = 2
	verified(t, OutOfCore, o)
	check()
}

// fakeCard is a simulator that claims to be a card, so that it gets timed.
type fakeCard struct {
	stream.Device
	spoil bool // its kernels do nothing
}

func (p fakeCard) Properties() device.Properties { return card.H100().Properties }

func (p fakeCard) NewStream() stream.Stream {
	if p.spoil {
		return idle{p.Device.NewStream()}
	}
	return p.Device.NewStream()
}

type idle struct{ stream.Stream }

func (idle) Launch(device.Module, device.Launch) {}

func useFakeCard(t *testing.T, spoil bool) {
	t.Helper()
	openCard = func(int) (stream.Device, error) {
		return fakeCard{stream.Simulate(t.Context(), card.H100()), spoil}, nil
	}
	near := nearSchedule
	nearSchedule.Budget = time.Nanosecond
	t.Cleanup(func() { openCard, nearSchedule = gpu.OpenStreaming, near })
}

func TestTimedRunsEndVerified(t *testing.T) {
	if testing.Short() {
		t.Skip("it times many runs")
	}
	useFakeCard(t, false)
	o := Options{Sizes: awkward, Kernel: "Smem_Tiled", Compare: true}
	h := verified(t, Hybrid, o)
	if len(h.Sweep) < 11 || h.Sweep[0].GPUColumns != 0 || h.GPUAlone != h.Sweep[len(h.Sweep)-1] || h.GPUAlone.Measured.CPUMilliseconds != 0 {
		t.Errorf("%+v", h)
	}
	r := verified(t, OutOfCore, o)
	for _, pass := range r.Passes {
		computed := slices.DeleteFunc(pass.Timeline, func(s pipeline.Span) bool { return s.Stage != pipeline.Compute })
		if len(computed) != r.Slices || pass.Milliseconds <= 0 {
			t.Errorf("%d of %d slices are in a timeline of %v ms", len(computed), r.Slices, pass.Milliseconds)
		}
	}
}

func TestAWrongResultIsAVerdict(t *testing.T) {
	useFakeCard(t, true)
	o := Options{Sizes: awkward, Bodies: 50}
	h, hybridErr := Hybrid(t.Context(), o)
	g, gemmErr := OutOfCore(t.Context(), o)
	n, nbodyErr := NBody(t.Context(), o)
	if err := errors.Join(hybridErr, gemmErr, nbodyErr); err != nil {
		t.Fatal(err)
	}
	for _, s := range []Setting{h.Setting, g.Setting, n.Setting} {
		if s.Verified || !strings.HasPrefix(s.Mistake, "wrong result") {
			t.Errorf("%+v", s)
		}
	}
}
