//go:build linux && cgo

package isolate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

type remote struct {
	*process
	info  opened
	limit time.Duration
}

// Open starts a child process and opens the GPU in it. The child ends when the
// device is closed, or with the context.
//
// A launch that takes longer than the limit, counting included, gets a finding.
// After that, a fault or a cancelled call, every call gives gpu.ErrLost, and the
// caller opens another device.
func Open(ctx context.Context, limit time.Duration) (gpu.Device, error) {
	child, err := start(ctx, gpuService, gpu.ErrLost)
	if err != nil {
		return nil, fmt.Errorf("starting a process for the GPU: %w", err)
	}
	r := &remote{process: child, limit: limit}
	if err := r.call(ctx, "Open", nothing{}, &r.info); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *remote) Properties() device.Properties { return r.info.Properties }

func (r *remote) Driver() gpu.Version { return r.info.Driver }

func (r *remote) Alloc(buffer device.Buffer) (at device.Ptr, err error) {
	err = r.ask("Alloc", buffer, &at)
	return at, err
}

func (r *remote) Free(at device.Ptr) error { return r.release("Free", at) }

func (r *remote) Write(dst device.Ptr, src []byte) error {
	for part := range slices.Chunk(src, windowBytes) {
		copy(r.window, part)
		if err := r.ask("Write", span{At: dst, Bytes: len(part)}, new(nothing)); err != nil {
			return err
		}
		dst += windowBytes
	}
	return nil
}

func (r *remote) Read(dst []byte, src device.Ptr) error {
	for part := range slices.Chunk(dst, windowBytes) {
		if err := r.ask("Read", span{At: src, Bytes: len(part)}, new(nothing)); err != nil {
			return err
		}
		copy(part, r.window)
		src += windowBytes
	}
	return nil
}

func (r *remote) Fill(dst device.Ptr, value byte, bytes int) error {
	return r.ask("Fill", span{dst, bytes, value}, new(nothing))
}

func (r *remote) EncodeTensorMap(m device.TensorMap) (encoded []byte, err error) {
	err = r.ask("EncodeTensorMap", m, &encoded)
	return encoded, err
}

func (r *remote) CUBLAS() (version gpu.Version, err error) {
	err = r.ask("CUBLAS", nothing{}, &version)
	return version, err
}

func (r *remote) Multiply(ctx context.Context, product gpu.GEMM) error {
	return r.call(ctx, "Multiply", product, new(nothing))
}

var errTooLong = errors.New("a kernel was stopped on the GPU for running too long")

func (r *remote) Time(ctx context.Context, schedule gpu.Schedule, jobs ...gpu.Job) (timings []gpu.Timing, err error) {
	asked := contest{Schedule: schedule, Jobs: make([]job, len(jobs))}
	for i, given := range jobs {
		asked.Jobs[i].CUBLAS = given.CUBLAS
		for _, call := range given.Steps {
			loaded, ok := call.Module.(*module)
			if !ok || loaded.remote != r {
				return nil, gpu.ErrForeignModule
			}
			asked.Jobs[i].Steps = append(asked.Jobs[i].Steps, newStep(loaded.index, call.Launch))
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, schedule.Longest(time.Duration(len(jobs))*r.limit), errTooLong)
	defer cancel()
	err = r.call(ctx, "Time", asked, &timings)
	return timings, err
}

type module struct {
	*remote
	index int
}

func (r *remote) Load(ptx string) (device.Module, error) {
	m := &module{remote: r}
	if err := r.ask("Load", ptx, &m.index); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *module) Symbol(name string) (device.Ptr, int, error) {
	var found span
	err := m.ask("Symbol", symbol{m.index, name}, &found)
	return found.At, found.Bytes, err
}

func (m *module) Close() error { return m.release("Unload", m.index) }

func (m *module) Launch(ctx context.Context, launch device.Launch) (*device.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, m.limit, errTooLong)
	defer cancel()
	result := new(device.Result)
	switch err := m.call(ctx, "Launch", newStep(m.index, launch), result); {
	case errors.Is(err, errTooLong):
		return &device.Result{Stopped: true, Findings: []finding.Finding{{
			Kind:    finding.Limit,
			Message: fmt.Sprintf("The kernel was still running on the GPU after %v, and was stopped.", m.limit),
			Fix:     "Run it in the simulator (--on sim), which names a loop that never ends; or use a smaller size.",
		}}}, nil
	case err != nil:
		return nil, err
	}
	if launch.Progress != nil && !result.Stopped {
		launch.Progress(launch.Grid.Count(), launch.Grid.Count())
	}
	shareSites(result)
	return result, nil
}

// shareSites makes each site one object again: encoding gave every use a copy.
func shareSites(result *device.Result) {
	sites := map[int]*access.Site{}
	share := func(site **access.Site) {
		if sites[(*site).Index] == nil {
			sites[(*site).Index] = *site
		}
		*site = sites[(*site).Index]
	}
	if result.Profile != nil {
		for i := range result.Profile.Tallies {
			share(&result.Profile.Tallies[i].Site)
		}
	}
	if result.Trace != nil {
		for _, warp := range result.Trace.Warps {
			for i := range warp.Accesses {
				share(&warp.Accesses[i].Site)
			}
		}
	}
}

// newStep leaves out the facts about the source: only the simulator asks for them, and they cannot be encoded.
func newStep(module int, launch device.Launch) step {
	launch.Facts = nil
	return step{module, launch}
}
