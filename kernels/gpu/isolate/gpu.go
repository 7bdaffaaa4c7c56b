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
	"warpstep/sim/ptx"
)

var gpuService = Register(Service{
	Name:      "GPU",
	NewServer: func(window []byte) any { return &server{window: window} },
	Sentinels: []error{gpu.ErrNoGPU, gpu.ErrOldDriver, gpu.ErrWrongCard, gpu.ErrBadPTX, gpu.ErrNoCUBLAS, gpu.ErrLost, device.ErrOutOfMemory},
	ErrLost:   gpu.ErrLost,
})

// The calls' arguments and replies. They are aliases because net/rpc takes no
// named type that is unexported.
type (
	nothing = struct{}
	opened  = struct {
		Properties device.Properties
		Driver     gpu.Version
	}
	span = struct {
		At    device.Ptr
		Bytes int
		Value byte // to fill it with
	}
	symbol = struct {
		Module int
		Name   string
	}
	step = struct {
		Module int
		Launch device.Launch
	}
	job = struct {
		Steps  []step
		CUBLAS *gpu.GEMM
	}
	timeRequest = struct {
		Schedule gpu.Schedule
		Jobs     []job
	}
)

// remote is the client: a gpu.Device whose every method is a call to the server.
type remote struct {
	*Process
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
	child, err := gpuService.Start(ctx)
	if err != nil {
		return nil, fmt.Errorf("starting a process for the GPU: %w", err)
	}
	r := &remote{Process: child, limit: limit}
	if err := r.Call(ctx, "Open", nothing{}, &r.info); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

// call is for the methods that take no context. Only the device's own cancels them.
func (r *remote) call(method string, args, reply any) error {
	return r.Call(context.Background(), method, args, reply)
}

// release frees something in the child. One that has ended holds nothing.
func (r *remote) release(method string, what any) error {
	if err := r.call(method, what, new(nothing)); r.life.Err() == nil {
		return err
	}
	return nil
}

func (r *remote) Properties() device.Properties { return r.info.Properties }

func (r *remote) Driver() gpu.Version { return r.info.Driver }

func (r *remote) Alloc(buffer device.Buffer) (at device.Ptr, err error) {
	err = r.call("Alloc", buffer, &at)
	return at, err
}

func (r *remote) Free(at device.Ptr) error { return r.release("Free", at) }

func (r *remote) Write(dst device.Ptr, src []byte) error {
	for part := range slices.Chunk(src, WindowBytes) {
		copy(r.Window, part)
		if err := r.call("Write", span{At: dst, Bytes: len(part)}, new(nothing)); err != nil {
			return err
		}
		dst += WindowBytes
	}
	return nil
}

func (r *remote) Read(dst []byte, src device.Ptr) error {
	for part := range slices.Chunk(dst, WindowBytes) {
		if err := r.call("Read", span{At: src, Bytes: len(part)}, new(nothing)); err != nil {
			return err
		}
		copy(part, r.Window)
		src += WindowBytes
	}
	return nil
}

func (r *remote) Fill(dst device.Ptr, value byte, bytes int) error {
	return r.call("Fill", span{dst, bytes, value}, new(nothing))
}

func (r *remote) EncodeTensorMap(m device.TensorMap) (encoded []byte, err error) {
	err = r.call("EncodeTensorMap", m, &encoded)
	return encoded, err
}

func (r *remote) CUBLAS() (version gpu.Version, err error) {
	err = r.call("CUBLAS", nothing{}, &version)
	return version, err
}

func (r *remote) Multiply(ctx context.Context, product gpu.GEMM) error {
	return r.Call(ctx, "Multiply", product, new(nothing))
}

var errTooLong = errors.New("a kernel was stopped on the GPU for running too long")

func (r *remote) Time(ctx context.Context, schedule gpu.Schedule, jobs ...gpu.Job) (timings []gpu.Timing, err error) {
	request := timeRequest{Schedule: schedule, Jobs: make([]job, len(jobs))}
	for i, given := range jobs {
		request.Jobs[i].CUBLAS = given.CUBLAS
		for _, call := range given.Steps {
			loaded, ok := call.Module.(*module)
			if !ok || loaded.remote != r {
				return nil, gpu.ErrForeignModule
			}
			request.Jobs[i].Steps = append(request.Jobs[i].Steps, newStep(loaded.index, call.Launch))
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, schedule.Longest(time.Duration(len(jobs))*r.limit), errTooLong)
	defer cancel()
	err = r.Call(ctx, "Time", request, &timings)
	return timings, err
}

type module struct {
	*remote
	index int
}

func (r *remote) Load(code *ptx.Code) (device.Module, error) {
	m := &module{remote: r}
	if err := r.call("Load", code.Text, &m.index); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *module) Symbol(name string) (device.Ptr, int, error) {
	var found span
	err := m.call("Symbol", symbol{m.index, name}, &found)
	return found.At, found.Bytes, err
}

func (m *module) Close() error { return m.release("Unload", m.index) }

func (m *module) Launch(ctx context.Context, launch device.Launch) (*device.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, m.limit, errTooLong)
	defer cancel()
	result := new(device.Result)
	switch err := m.Call(ctx, "Launch", newStep(m.index, launch), result); {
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

// server passes each call on to the GPU. The parent makes one at a time, and
// cancels it by ending the process.
type server struct {
	device  gpu.Device
	modules []device.Module
	window  []byte
}

func (s *server) Open(_ nothing, reply *opened) (err error) {
	if s.device, err = gpu.Open(); err == nil {
		*reply = opened{s.device.Properties(), s.device.Driver()}
	}
	return EncodeError(err)
}

func (s *server) Alloc(buffer device.Buffer, at *device.Ptr) (err error) {
	*at, err = s.device.Alloc(buffer)
	return EncodeError(err)
}

func (s *server) Free(at device.Ptr, _ *nothing) error { return EncodeError(s.device.Free(at)) }

func (s *server) Write(to span, _ *nothing) error {
	return EncodeError(s.device.Write(to.At, s.window[:to.Bytes]))
}

func (s *server) Read(from span, _ *nothing) error {
	return EncodeError(s.device.Read(s.window[:from.Bytes], from.At))
}

func (s *server) Fill(to span, _ *nothing) error {
	return EncodeError(s.device.Fill(to.At, to.Value, to.Bytes))
}

func (s *server) EncodeTensorMap(m device.TensorMap, encoded *[]byte) (err error) {
	*encoded, err = s.device.EncodeTensorMap(m)
	return EncodeError(err)
}

func (s *server) Load(text string, index *int) error {
	loaded, err := s.device.Load(ptx.NewCode(text))
	*index, s.modules = len(s.modules), append(s.modules, loaded)
	return EncodeError(err)
}

func (s *server) Unload(index int, _ *nothing) error { return EncodeError(s.modules[index].Close()) }

func (s *server) Symbol(wanted symbol, found *span) (err error) {
	found.At, found.Bytes, err = s.modules[wanted.Module].Symbol(wanted.Name)
	return EncodeError(err)
}

func (s *server) Launch(call step, reply *device.Result) error {
	result, err := s.modules[call.Module].Launch(context.Background(), call.Launch)
	if err == nil {
		*reply = *result
	}
	return EncodeError(err)
}

func (s *server) CUBLAS(_ nothing, version *gpu.Version) (err error) {
	*version, err = s.device.CUBLAS()
	return EncodeError(err)
}

func (s *server) Multiply(product gpu.GEMM, _ *nothing) error {
	return EncodeError(s.device.Multiply(context.Background(), product))
}

func (s *server) Time(request timeRequest, timings *[]gpu.Timing) (err error) {
	jobs := make([]gpu.Job, len(request.Jobs))
	for i, sent := range request.Jobs {
		jobs[i].CUBLAS = sent.CUBLAS
		for _, call := range sent.Steps {
			jobs[i].Steps = append(jobs[i].Steps, gpu.Step{Module: s.modules[call.Module], Launch: call.Launch})
		}
	}
	*timings, err = s.device.Time(context.Background(), request.Schedule, jobs...)
	return EncodeError(err)
}
