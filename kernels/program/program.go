// Package program runs a whole CUDA program. Its host code runs natively in a
// child process, linked to a stand-in for CUDA that forwards each call to this
// package, where a device.Device does the work. So the same executable runs on
// the simulator or on a GPU, and the host's mistakes become findings too.
package program

import (
	"context"
	"embed"
	"errors"
	"io"
	"strings"

	"warpstep/sim/card"

	"warpstep/kernels/gpu"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/kernels/toolchain"
	"warpstep/sim"
	"warpstep/sim/device"
)

//go:embed runtime
var runtimeFiles embed.FS

// runtimeSource is the stand-in as one file. Each part uses those before it.
func runtimeSource() string {
	var source strings.Builder
	for _, part := range []string{"channel", "watch", "heap", "libraries", "errors", "memory", "streams", "device", "kernels", "cublas"} {
		text, _ := runtimeFiles.ReadFile("runtime/" + part + ".cpp") // no program would link without one
		source.Write(text)
	}
	return source.String()
}

// Build compiles files and links them to the stand-in. A program that is at fault
// gives a *load.RejectedError. The request's own Runtime, if any, is an Extension's.
func Build(ctx context.Context, compiler *toolchain.Compiler, req toolchain.ProgramRequest) (*load.Program, error) {
	req.Runtime = runtimeSource() + req.Runtime
	return load.Files(ctx, compiler, req)
}

// Options say how to run a program. A stream that is nil is the null device.
type Options struct {
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Sample runs only a few blocks of each launch, so the results are not the program's.
	Sample bool
	// Keep chooses the launches to keep Snapshots of.
	Keep Keep
	// Progress hears of launches while they run, and gets a zero value before the
	// program goes on, when it may print.
	Progress func(run.Progress)

	Extension Extension
}

// Run runs the program to its end, on a device that has nothing else in it. Beside
// a GPU, the checks run in a simulator. A mistake in the program is a finding in
// the report; an error means that we could not judge.
func Run(ctx context.Context, p *load.Program, on device.Device, options Options) (*Report, error) {
	s, err := newSession(ctx, p, on, options)
	defer s.close()
	if err != nil {
		return nil, err
	}
	child, err := start(ctx, p, options)
	if err != nil {
		return nil, err
	}
	s.host = child.channel
	s.serve()
	ending, err := child.wait()
	if err == nil && errors.Is(context.Cause(ctx), ErrStopped) {
		s.halted = true
		r := s.conclude(ending)
		r.Verified = ErrStopped.Error()
		return r, nil
	}
	if err := errors.Join(ctx.Err(), s.err, err); err != nil {
		return nil, err
	}
	return s.conclude(ending), nil
}

// RunOn is Run on a machine's device. Under Auto, a program that the card or its
// driver is too old for runs in the simulator, and a note says so.
func RunOn(ctx context.Context, p *load.Program, m *run.Machine, on run.On, options Options) (r *Report, err error) {
	err = m.Use(func(d device.Device) (err error) {
		r, err = Run(ctx, p, d, options)
		return err
	})
	if why := err; on == run.Auto && (errors.Is(why, gpu.ErrOldDriver) || errors.Is(why, gpu.ErrWrongCard)) { // the host code has not begun
		simulator := sim.New(card.H100())
		defer simulator.Close()
		if r, err = Run(ctx, p, simulator, options); err == nil {
			r.Notes = append(r.Notes, run.RanInSimulator(why))
		}
	} else if why := m.NoGPU(); err == nil && why != nil && !errors.Is(why, run.ErrNoGPU) {
		r.Notes = append(r.Notes, run.RanInSimulator(why))
	}
	return r, err
}
