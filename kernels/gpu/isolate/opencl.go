//go:build linux && cgo

package isolate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/opencl"
)

// A driver that crashes is as good as none, and callers carry on as they would without one.
var errDriverCrashed = fmt.Errorf("%w that works, since its driver crashed", opencl.ErrNoOpenCL)

// OpenCL is opencl.Open in a child process, which ends when the device is closed, or with the context.
func OpenCL[T host.Real](ctx context.Context, kinds opencl.Kinds) (opencl.Device[T], error) {
	child, err := start(ctx, openCLService[T](), errDriverCrashed)
	if err != nil {
		return nil, fmt.Errorf("starting a process for OpenCL: %w", err)
	}
	r := &remoteOpenCL[T]{process: child}
	r.ask = func(method string, args, reply any) error { return child.call(ctx, method, args, reply) }
	if err := r.ask("Open", kinds, &r.info); err != nil {
		return nil, errors.Join(err, child.Close())
	}
	return r, nil
}

func openCLService[T host.Real]() string { return fmt.Sprint("OpenCL-", host.Element[T]()) }

// The calls' arguments and replies.
type (
	openedOpenCL = struct {
		Name string
		GPU  bool
	}
	// chunk is the window's worth of A, B or C that starts at an offset.
	chunk = struct{ Matrix, OffsetBytes int }
	// shapes is a product whose matrices have lengths in place of their data.
	shapes[T host.Real] = struct {
		Product host.Product[T]
		Lengths [3]int
	}
)

const matrixC = 2

func matrices[T host.Real](p *host.Product[T]) [3]*host.Matrix[T] {
	return [3]*host.Matrix[T]{&p.A, &p.B, &p.C}
}

type remoteOpenCL[T host.Real] struct {
	*process
	ask     func(method string, args, reply any) error // once the context has ended, it gives the reason
	info    openedOpenCL
	product host.Product[T]
}

func (r *remoteOpenCL[T]) Name() string { return r.info.Name }

func (r *remoteOpenCL[T]) IsGPU() bool { return r.info.GPU }

func (r *remoteOpenCL[T]) Upload(p host.Product[T]) error {
	r.product = p
	empty := shapes[T]{Product: p}
	for i, m := range matrices(&empty.Product) {
		empty.Lengths[i], m.Data = len(m.Data), nil
	}
	if err := r.ask("Shape", empty, new(nothing)); err != nil {
		return err
	}
	for i, m := range matrices(&p) {
		at := chunk{Matrix: i}
		for part := range slices.Chunk(host.Bytes(m.Data), windowBytes) {
			copy(r.window, part)
			if err := r.ask("Write", at, new(nothing)); err != nil {
				return err
			}
			at.OffsetBytes += windowBytes
		}
	}
	return r.ask("Upload", nothing{}, new(nothing))
}

func (r *remoteOpenCL[T]) Launch(kernel string) (took time.Duration, err error) {
	err = r.ask("Launch", kernel, &took)
	return took, err
}

func (r *remoteOpenCL[T]) Download() error {
	if err := r.ask("Download", nothing{}, new(nothing)); err != nil {
		return err
	}
	at := chunk{Matrix: matrixC}
	for part := range slices.Chunk(host.Bytes(r.product.C.Data), windowBytes) {
		if err := r.ask("Read", at, new(nothing)); err != nil {
			return err
		}
		copy(part, r.window)
		at.OffsetBytes += windowBytes
	}
	return nil
}

func (r *remoteOpenCL[T]) Close() { _ = r.process.Close() } // only the window's unmapping can fail

// openCLServer passes each call on to the driver, with its own copy of the matrices.
type openCLServer[T host.Real] struct {
	device  opencl.Device[T]
	product host.Product[T]
	window  []byte
}

func (s *openCLServer[T]) Open(kinds opencl.Kinds, reply *openedOpenCL) (err error) {
	if s.device, err = opencl.Open[T](kinds); err == nil {
		*reply = openedOpenCL{s.device.Name(), s.device.IsGPU()}
	}
	return encodeError(err)
}

func (s *openCLServer[T]) Shape(empty shapes[T], _ *nothing) error {
	s.product = empty.Product
	for i, m := range matrices(&s.product) {
		m.Data = make([]T, empty.Lengths[i])
	}
	return nil
}

func (s *openCLServer[T]) from(at chunk) []byte {
	return host.Bytes(matrices(&s.product)[at.Matrix].Data)[at.OffsetBytes:]
}

func (s *openCLServer[T]) Write(to chunk, _ *nothing) error {
	copy(s.from(to), s.window)
	return nil
}

func (s *openCLServer[T]) Read(at chunk, _ *nothing) error {
	copy(s.window, s.from(at))
	return nil
}

func (s *openCLServer[T]) Upload(_ nothing, _ *nothing) error {
	return encodeError(s.device.Upload(s.product))
}

func (s *openCLServer[T]) Launch(kernel string, took *time.Duration) (err error) {
	*took, err = s.device.Launch(kernel)
	return encodeError(err)
}

func (s *openCLServer[T]) Download(_ nothing, _ *nothing) error {
	return encodeError(s.device.Download())
}
