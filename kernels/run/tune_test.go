package run

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"warpstep/kernels/builtin"
	"warpstep/kernels/gpu"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run/tuning"
	"warpstep/kernels/toolchain"
	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// scriptedCard computes in the simulator. A job takes 1000 µs, unless its kernel is listed.
type scriptedCard struct {
	device.Device
	microseconds map[string]int
}

func (c scriptedCard) Properties() device.Properties          { return card.H100().Properties }
func (scriptedCard) Driver() gpu.Version                      { return gpu.Version{} }
func (scriptedCard) CUBLAS() (gpu.Version, error)             { return gpu.Version{}, gpu.ErrNoCUBLAS }
func (scriptedCard) Multiply(context.Context, gpu.GEMM) error { return gpu.ErrNoCUBLAS }

func (c scriptedCard) Time(_ context.Context, _ gpu.Schedule, jobs ...gpu.Job) (timings []gpu.Timing, err error) {
	for _, job := range jobs {
		took, listed := c.microseconds[job.Steps[0].Launch.Kernel]
		if !listed {
			took = 1000
		}
		timings = append(timings, gpu.Timing{time.Duration(took) * time.Microsecond})
	}
	return timings, nil
}

func scripted(t *testing.T, microseconds map[string]int) *Machine {
	t.Helper()
	m, err := machineOn(launch.OpenWith(launch.GPU, card.H100(), func() (gpu.Device, error) { return scriptedCard{sim.New(card.H100()), microseconds}, nil }))
	must(t, err)
	t.Cleanup(func() { must(t, m.Close()) })
	m.winners = tuning.Store{Folder: t.TempDir()}
	return m
}

var (
	pipelined, _ = builtin.Find("pipelined")
	tunedSize    = problem.SizeOf(40, 36, 16)
)

func TestAWrongCandidateCannotWin(t *testing.T) {
	m := scripted(t, map[string]int{"gemm_64x256x16": 10, "gemm_64x128x16": 500})
	candidates := tuning.Embedded(pipelined, tunedSize, m.Properties())
	wrong := candidates[slices.IndexFunc(candidates, func(c tuning.Candidate) bool { return c.Variant == "64x256x16" })]
	wrong.PTX = ptx.NewCode(strings.ReplaceAll(wrong.PTX.Text, "fma.rn.f32", "fma.rn.sat.f32"))
	told := 0
	search, err := m.Tune(t.Context(), candidates, tunedSize, func(s launch.Speed) {
		if told++; s.Verified == (s.Variant == wrong.Variant) || s.Verified != (s.TFLOPS > 0) {
			t.Errorf("%+v", s)
		}
	})
	must(t, err)
	if told != len(candidates) || search.Winner.Variant != "64x128x16" || search.Final[0].Variant != candidates[0].Variant {
		t.Errorf("%d trials, and %+v", told, search)
	}
}

func TestNoiseDoesNotUnseatTheDefault(t *testing.T) {
	m := scripted(t, map[string]int{"gemm_64x256x16": 998})
	candidates := tuning.Embedded(pipelined, tunedSize, m.Properties())
	search, err := m.Tune(t.Context(), candidates, tunedSize, func(launch.Speed) {})
	if err != nil || search.Winner.Variant != candidates[0].Variant {
		t.Errorf("%+v, %v", search, err)
	}
	if _, err := openOn(t, launch.Sim).Tune(t.Context(), candidates, tunedSize, nil); !errors.Is(err, launch.ErrNoGPU) {
		t.Errorf("the simulator gave %v", err)
	}
}

func TestAWinnerIsUsedAndNamed(t *testing.T) {
	m := scripted(t, nil)
	card := m.Properties().Name
	must(t, m.winners.Save(pipelined, tuning.Winner{Card: card, Size: tunedSize, Variant: "64x256x16", Date: "2000-01-02"}))
	r := runOn(t, m, lookUp("pipelined"), gemm.SizeOf(tunedSize))
	if r.Launches[0].Kernel != "gemm_64x256x16" || !r.Speed.Tuned || !strings.Contains(r.Notes[0], "'warpstep tune' chose on 2000-01-02") {
		t.Errorf("%+v", r)
	}
	if r := runOn(t, m, lookUp("pipelined").With("32x32x32"), gemm.SizeOf(tunedSize)); r.Speed.Variant != "32x32x32" || r.Speed.Tuned {
		t.Errorf("a variant that was asked for gave %+v", r.Speed)
	}
	must(t, os.WriteFile(m.winners.Path(card, "pipelined", tunedSize), []byte("{"), 0o600))
	if r := runOn(t, m, lookUp("pipelined"), gemm.SizeOf(tunedSize)); r.Verdict != launch.Pass || r.Speed.Tuned || !strings.Contains(r.Notes[1], "damaged") {
		t.Errorf("%+v", r)
	}
}

func TestACompiledWinnerNeedsNoCompilerLater(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	compiler, err := toolchain.Choice("").Find(t.Context())
	if err != nil {
		t.Skip(err)
	}
	m := scripted(t, nil)
	for _, name := range []string{"pipelined", "mma"} {
		g, _ := builtin.Find(name)
		build, err := tuning.Build(t.Context(), *compiler, g, g.OtherTiles(tunedSize, m.Properties())[0])
		must(t, err)
		variant := g.TargetWith(build).Variants(tunedSize, m.Properties())[0].Name
		must(t, m.winners.Save(g, tuning.Winner{Card: m.Properties().Name, Size: tunedSize, Variant: variant, Date: "today", Build: &build}))
		r := runOn(t, m, lookUp(name), gemm.SizeOf(tunedSize))
		if r.Verdict != launch.Pass || r.Speed.Variant != variant || r.Compiler != compiler.String() || r.Launches[0].Lines[0].File != name+".cu" {
			t.Errorf("%+v", r)
		}
	}
}

func TestMeans(t *testing.T) {
	b := Benchmark{Results: []Result{
		{Speed: launch.Speed{Kernel: "right", TFLOPS: 4, CublasTFLOPS: 16, Verified: true}},
		{Speed: launch.Speed{Kernel: "wrong", TFLOPS: 4, CublasTFLOPS: 16, Verified: true}},
		{Speed: launch.Speed{Kernel: "right", TFLOPS: 16, CublasTFLOPS: 16, Verified: true}},
		{Speed: launch.Speed{Kernel: "wrong"}},
	}}
	b.average("right")
	b.average("wrong")
	if !slices.Equal(b.Means, []Mean{{Kernel: "right", Sizes: 2, TFLOPS: 8, Ratio: 0.5}}) {
		t.Errorf("%+v", b.Means)
	}
}
