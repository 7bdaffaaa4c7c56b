package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"warpstep/kernels/hetero"
	"warpstep/kernels/hetero/opencl"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// kernelPair are two built-in kernels, the earlier generation first.
type kernelPair [2]string

func timePair(ctx context.Context, m Machine, names kernelPair) (*run.Benchmark, error) {
	size, err := m.DefaultSize(ctx, lookUp(names[0]))
	if err != nil {
		return nil, err
	}
	return bench(ctx, m, gemm.SizeOf(size), lookUp(names[0]), lookUp(names[1]))
}

// bench gives a speed for each target, or an error.
func bench(ctx context.Context, m Machine, size gemm.Size, targets ...*target.Target) (*run.Benchmark, error) {
	b, err := m.Bench(ctx, targets, []problem.Size{size.Generic()}, nil)
	if err != nil {
		return nil, err
	}
	if len(b.Results) < len(targets) {
		return nil, errors.New("this card cannot run the kernel")
	}
	for _, speed := range b.Results {
		if !speed.Verified {
			return nil, fmt.Errorf("%s gave a wrong result: %s", speed.Kernel, speed.Mistake)
		}
	}
	return b, nil
}

// speeds sets two kernels' speeds beside each other.
type speeds struct {
	results []launch.Speed
	origin  widget.Origin
	whyNone canvas.Line // for having no results
}

const speedRows = 3

func (l *runner) speeds(names kernelPair) speeds {
	switch timed := l.pairSpeeds.timed(names); {
	case timed.ready:
		return speeds{results: timed.value.Results, origin: widget.Origin{Label: "measured on this " + l.card(), Measured: true}}
	case timed.err != nil:
		return speeds{whyNone: failure("Timing", timed.err)}
	case l.card() != "":
		return speeds{whyNone: canvas.Line{canvas.Muted.Textf("Verifying and timing %s and %s…", names[0], names[1])}}
	}
	if s, found := l.openCLSpeeds(names); found {
		return s
	}
	s := speeds{origin: widget.Origin{Label: "recorded on " + widget.ShortCard(l.recorded.Device) + ", " + l.recorded.Date}}
	for _, name := range names {
		speed, found := l.recorded.Find(name, widget.RecordedSize)
		if !found {
			return speeds{whyNone: canvas.Line{canvas.Muted.Text("Timing needs a GPU.")}}
		}
		s.results = append(s.results, speed)
	}
	return s
}

func (s speeds) draw(c canvas.Canvas) {
	if s.results == nil {
		body := widget.Section(c, "Speed")
		widget.Lines(body, canvas.Wrap(body.W, s.whyNone...))
		return
	}
	const nameWidth, speedWidth = 11, 22
	body := widget.Section(c, "Speed at "+widget.Size(s.results[0].Size), s.origin.Span())
	fastest := max(s.results[0].TFLOPS, s.results[1].TFLOPS)
	scale, unit := 1.0, " TFLOP/s"
	if fastest < 1 {
		scale, unit = 1e3, " GFLOP/s"
	}
	for y, speed := range s.results {
		row, style := body.Row(y), canvas.Bad
		if speed.TFLOPS == fastest {
			style = canvas.Good
		}
		row.Fit(0, 0, canvas.Bold.Text(speed.Kernel))
		x := nameWidth + widget.Bar(row.Sub(nameWidth, 0, row.W-nameWidth-speedWidth, 1), style, speed.TFLOPS/fastest)
		x = row.Fit(x+1, 0, canvas.Bold.Text(brief(scale*speed.TFLOPS)), canvas.Muted.Text(unit))
		if y > 0 {
			row.Fit(x+1, 0, (style|canvas.Bold).Textf("%.1f×", speed.TFLOPS/s.results[0].TFLOPS))
		}
	}
}

// OpenCL times the first kernels where there is no CUDA, as hetero.OpenCLOnGPU does.
// A CPU will not do: coalescing gains nothing there, which would undercut the lecture.
type OpenCL func(context.Context, hetero.Options) (*hetero.Chart, error)

// openCLSpeeds finds none while they are being timed, so that the recorded ones show meanwhile.
func (l *runner) openCLSpeeds(names kernelPair) (s speeds, found bool) {
	if l.openCL == nil || names != lockstepKernels {
		return s, false
	}
	timed := l.inOpenCL.get(names)
	if timed.err != nil && !errors.Is(timed.err, opencl.ErrNoOpenCL) {
		return speeds{whyNone: failure("Timing in OpenCL", timed.err)}, true
	}
	return timed.value, timed.ready
}

func (l *runner) timeInOpenCL(ctx context.Context, _ Machine, names kernelPair) (s speeds, err error) {
	chart, err := l.openCL(ctx, hetero.Options{})
	if err != nil {
		return s, err
	}
	if chart.Wrong() {
		return s, errors.New(chart.Mistake)
	}
	s.origin = widget.Origin{Label: "measured in OpenCL, on this GPU", Measured: true}
	for _, p := range chart.Results {
		if slices.Contains(names[:], p.Kernel) {
			s.results = append(s.results, launch.Speed{Kernel: p.Kernel, Size: p.Size.Generic(), TFLOPS: p.GFLOPS / 1e3})
		}
	}
	return s, nil
}
