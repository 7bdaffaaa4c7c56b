package demo

import (
	"context"
	"errors"
	"slices"

	"warpstep/kernels/hetero"
	"warpstep/kernels/hetero/opencl"
	"warpstep/kernels/run"
	"warpstep/visual/internal/widget"
)

// OpenCL times the first kernels where there is no CUDA, as hetero.OpenCLOnGPU does.
// A CPU will not do: coalescing gains nothing there, which would undercut the lecture.
type OpenCL func(context.Context, hetero.Options) (*hetero.Chart, error)

// openCLSpeeds finds none while they are being timed, so that the recorded ones show meanwhile.
func (l *lab) openCLSpeeds(names rivals) (s speeds, found bool) {
	if l.openCL == nil || names != walkers {
		return s, false
	}
	timed := l.inOpenCL.get(names)
	if timed.err != nil && !errors.Is(timed.err, opencl.ErrNoOpenCL) {
		return speeds{excuse: failure("Timing in OpenCL", timed.err)}, true
	}
	return timed.value, timed.ready
}

func (l *lab) timeInOpenCL(ctx context.Context, _ Machine, names rivals) (s speeds, err error) {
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
			s.results = append(s.results, run.Speed{Kernel: p.Kernel, Size: p.Size, TFLOPS: p.GFLOPS / 1e3})
		}
	}
	return s, nil
}
