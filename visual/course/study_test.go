package course

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/charmbracelet/x/exp/golden"

	"warpstep/kernels/hetero"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/lessons"
	"warpstep/lessons/panels"
	"warpstep/lessons/study"
	"warpstep/visual/internal/screentest"
)

// inventedStudy gives fixed results, which outlive a new recording. A cluster has no times, so it really runs.
func inventedStudy(ctx context.Context, kind study.Kind, o study.Options) (*study.Result, error) {
	if kind == study.Cluster {
		return study.Run(ctx, kind, o)
	}
	o.Progress(launch.Progress{Stage: "timing " + string(kind)})
	r := &study.Result{Verified: "A product went through the simulator, and gave the exact result.", Where: o.Card.Name}
	if o.Card.Simulated {
		r.Where, r.Recording = "", &hetero.Setting{Device: "NVIDIA Fake", Date: "2001-02-03"}
		r.Notes = []string{"Copies are not predicted, so the times are recorded ones."}
	}
	add := func(family hetero.Family, kernel string, side int, gflops float64, recorded bool) {
		point := hetero.Point{Family: family, Kernel: kernel, Size: gemm.Cube(side), Speed: hetero.Speed{GFLOPS: gflops}}
		r.Points = append(r.Points, study.Point{Point: point, Recorded: recorded && o.Card.Simulated})
	}
	switch kind {
	case study.CPU:
		r.Where, r.Notes, r.Chart = "CPU", nil, &hetero.Chart{Setting: hetero.Setting{Threads: 8}}
		for i, side := range []int{64, 128, 256, 512} {
			for version, name := range []string{"i-j-k", "i-k-j", "blocked", "vector", "threads"} {
				add(hetero.OnCPU, name, side, []float64{2.5 - 0.5*float64(i), 3, 3.1, 70 + 20*float64(i), float64(int(60) << i)}[version], false)
			}
			add(hetero.OnCUDA, "pipelined", side, float64(side*side)/16, true)
		}
	case study.OpenCL:
		r.Where, r.Notes = "CPU", nil
		add(hetero.OnCPU, "i-k-j", 256, 3, false)
		add(hetero.OnCPU, "threads", 256, 240, false)
		for _, series := range []struct {
			family   hetero.Family
			side     int
			speeds   []float64
			recorded bool
		}{{hetero.OnOpenCL, 256, []float64{5, 5.1, 6}, false}, {hetero.OnOpenCL, 1024, []float64{500, 6000, 7000}, true}, {hetero.OnCUDA, 1024, []float64{500, 6100, 9000}, true}} {
			for i, name := range []string{"naive", "coalesced", "tiled"} {
				add(series.family, name, series.side, series.speeds[i], series.recorded)
			}
		}
	case study.Hybrid:
		r.Sharings = [2]*hetero.Sharing{inventedSharing("pipelined", 2), inventedSharing("coalesced", 22)}
	default:
		r.Streamings = [2]*hetero.Streaming{inventedStreaming("gemm", 32, 2), inventedStreaming("nbody", 220, 0.1)}
	}
	return r, nil
}

// inventedSharing has a CPU that takes 60 ms alone, and copies that take 5.
func inventedSharing(kernel string, kernelMs float64) *hetero.Sharing {
	size := gemm.Cube(4096)
	megaflops := 2e-6 * float64(size.MultiplyAdds())
	r := &hetero.Sharing{
		Kernel: kernel, Size: size, CPUGFLOPS: megaflops / 60, GPUGFLOPS: megaflops / kernelMs,
		TransferMilliseconds: 5, RatioShare: 60 / (60 + kernelMs),
	}
	for _, percent := range []float64{0, 10, 20, 30, 40, 50, 60, 65, 70, 75, 80, 85, 88, 90, 92, 95, 100} {
		share := percent / 100
		model := hetero.Sides{CPUMilliseconds: 60 * (1 - share), GPUMilliseconds: min(percent, 1) + (kernelMs+4)*share}
		split := hetero.Split{GPUShare: share, Predicted: model, Measured: model}
		split.Measured.CPUMilliseconds *= 1.05
		split.Milliseconds = max(split.Measured.CPUMilliseconds, model.GPUMilliseconds)
		if r.Sweep, r.GPUAlone = append(r.Sweep, split), split; percent == 0 || split.Milliseconds < r.Best.Milliseconds {
			r.Best, r.Predicted, r.Default = split, split, split
		}
	}
	return r
}

// inventedStreaming has slices that take 5 ms to compute, and four of which make a tile.
func inventedStreaming(work string, slices int, copyMs float64) *hetero.Streaming {
	r := &hetero.Streaming{Work: work, Size: hetero.Nest{Size: gemm.Cube(8192)}, Slices: slices, ProblemBytes: 768 << 20, Bottleneck: "compute"}
	for i := range r.Passes {
		pass := &r.Passes[i]
		pass.DeviceBytes = (i + 1) * 120 << 20
		ends := make([][5]float64, slices+2) // of each stage, after two slices that never were
		for slice := range slices {
			now, ready := &ends[slice+2], 0.0
			for stage, took := range []float64{copyMs, copyMs * 1.5, 5, copyMs * 2, copyMs * 3} {
				if stage > 2 && slice%4 != 3 {
					break
				}
				start := max(ready, ends[slice+1][stage])
				if stage < 2 { // the next stage must be done with the buffer
					start = max(start, ends[slice+1-i][stage+1])
				}
				ready, now[stage] = start+took, start+took
				pass.Timeline = append(pass.Timeline, pipeline.Span{Stage: pipeline.Stages[stage], Slice: slice, Buffer: slice % (i + 1), Start: start, End: ready})
			}
			pass.Milliseconds = max(pass.Milliseconds, ready)
		}
	}
	return r
}

func stepKey(s *Screen, step lessons.Step) string {
	for i, have := range s.selected.Steps {
		if have == step {
			return fmt.Sprint(i + 1)
		}
	}
	return ""
}

// TestStudies holds each one's answer, Watch and Run at the smallest size. TestPictures has their Ideas.
func TestStudies(t *testing.T) {
	var screens strings.Builder
	for _, kind := range study.Kinds {
		s := at(t, options(t), string(kind))
		d := screentest.New(t, s).Press("enter", "2", "b", "enter")
		screens.WriteString(d.Text())
		if key := stepKey(s, lessons.Watch); key != "" {
			screens.WriteString(d.Press(key, "right", "right").Text())
		}
		screens.WriteString(d.Press(stepKey(s, lessons.Run)).Text())
	}
	golden.RequireEqual(t, screens.String())
}

func TestStudyIsNotRunFromTheMap(t *testing.T) {
	o := options(t)
	o.RunStudy = func(context.Context, study.Kind, study.Options) (*study.Result, error) { panic("the map ran a study") }
	screentest.New(t, at(t, o, "hybrid")).Resize(200, 50).Shows("Q = 3", "warpstep bench hybrid")
}

func TestStudyShowsProgressAndCanBeCancelled(t *testing.T) {
	d := screentest.New(t, at(t, options(t), "hybrid")).Hold().Press("enter").Shows("Q = 3")
	d.Press("5").Shows("esc cancel").Press("esc").Release().Shows("cancelled").Lacks("✓ Right")
	d.Press("r").Shows("✓ Right", "recorded: Fake, 2001-02-03", "The CPU adds little").Lacks("measured")
	d.Press("tab", "esc").Shows("○○○○●")
}

func TestStudyOnAGPU(t *testing.T) {
	o, _ := withGPU(t, options(t))
	inLesson(t, o, "out-of-core").Press("5").Shows("Pretend · measured", "measured on this machine", "multiplies the product's speed").Lacks("recorded").
		Press("space").Shows("An N-body step in 220 slices")
}

func TestStudyThatFails(t *testing.T) {
	o := options(t)
	o.RunStudy = func(context.Context, study.Kind, study.Options) (*study.Result, error) {
		return nil, errors.New("wrong result from threads")
	}
	d := inLesson(t, o, "hybrid")
	for _, key := range []string{"2", "4", "5"} {
		d.Press(key).Shows("wrong result from threads")
	}
	d.Press("enter", "esc").Lacks("○○○○●")
}

func TestOnlyRunStartsMPI(t *testing.T) {
	o, starts, failure := options(t), 0, errors.New("there is no mpirun")
	o.MPI = func(ctx context.Context, size problem.Size, ranks int, _ launch.On) (*panels.Exchange, error) {
		starts++
		e, err := panels.Simulated(ctx, gemm.SizeOf(size), ranks)
		if err == nil {
			e.Origin = "Some MPI"
		}
		return e, errors.Join(err, failure)
	}
	d := inLesson(t, o, "cluster").Press("2", "3", "4").Shows("simulated ranks")
	if starts != 0 {
		t.Errorf("reading started MPI %d times", starts)
	}
	d.Press("5").Shows("✓ Right", "MPI was not used:", "there is no mpirun", "simulated ranks")
	failure = nil
	d.Press("r").Shows("Some MPI").Lacks("not used")
	screentest.New(t, at(t, o, "cluster")).Hold().Press("enter", "5").Release().Press("1", "5").Shows("Some MPI")
}
