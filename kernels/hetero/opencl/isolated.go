//go:build linux && cgo

package opencl

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"warpstep/kernels/gpu/isolate"
	"warpstep/kernels/hetero/host"
	"warpstep/sim/device"
)

// services has one for each element type, by its name in C.
var services = map[string]*isolate.Service{"float": register[float32](), "double": register[float64]()}

func register[T host.Real]() *isolate.Service {
	return isolate.Register(isolate.Service{
		Name:      fmt.Sprint("OpenCL-", host.Element[T]()),
		NewServer: func(window []byte) any { return &server[T]{window: window} },
		Sentinels: []error{ErrNoOpenCL, device.ErrOutOfMemory},
		// A driver that crashes is as good as none, and callers carry on as they would without one.
		ErrLost: fmt.Errorf("%w that works, since its driver crashed", ErrNoOpenCL),
	})
}

// Open finds a device, and builds the kernels for it. Some drivers abort where they should report
// an error, so it does that in a child process, which ends when the device is closed, or with the context.
func Open[T host.Real](ctx context.Context, kinds Kinds) (Device[T], error) {
	child, err := services[host.Element[T]().String()].Start(ctx)
	if err != nil {
		return nil, fmt.Errorf("starting a process for OpenCL: %w", err)
	}
	r := &remote[T]{child: child}
	r.call = func(method string, args, reply any) error { return child.Call(ctx, method, args, reply) }
	if err := r.call("Open", kinds, &r.info); err != nil {
		return nil, errors.Join(err, child.Close())
	}
	return r, nil
}

// The calls' arguments and replies. They are aliases because net/rpc takes no
// named type that is unexported.
type (
	nothing = struct{}
	opened  = struct {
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

type remote[T host.Real] struct {
	child   *isolate.Process
	call    func(method string, args, reply any) error // once the context has ended, it gives the reason
	info    opened
	product host.Product[T]
}

func (r *remote[T]) Name() string { return r.info.Name }

func (r *remote[T]) IsGPU() bool { return r.info.GPU }

func (r *remote[T]) Upload(p host.Product[T]) error {
	r.product = p
	empty := shapes[T]{Product: p}
	for i, m := range matrices(&empty.Product) {
		empty.Lengths[i], m.Data = len(m.Data), nil
	}
	if err := r.call("Shape", empty, new(nothing)); err != nil {
		return err
	}
	for i, m := range matrices(&p) {
		at := chunk{Matrix: i}
		for part := range slices.Chunk(host.Bytes(m.Data), isolate.WindowBytes) {
			copy(r.child.Window, part)
			if err := r.call("Write", at, new(nothing)); err != nil {
				return err
			}
			at.OffsetBytes += isolate.WindowBytes
		}
	}
	return r.call("Upload", nothing{}, new(nothing))
}

func (r *remote[T]) Launch(kernel string) (took time.Duration, err error) {
	err = r.call("Launch", kernel, &took)
	return took, err
}

func (r *remote[T]) Download() error {
	if err := r.call("Download", nothing{}, new(nothing)); err != nil {
		return err
	}
	at := chunk{Matrix: matrixC}
	for part := range slices.Chunk(host.Bytes(r.product.C.Data), isolate.WindowBytes) {
		if err := r.call("Read", at, new(nothing)); err != nil {
			return err
		}
		copy(part, r.child.Window)
		at.OffsetBytes += isolate.WindowBytes
	}
	return nil
}

func (r *remote[T]) Close() { _ = r.child.Close() } // only the window's unmapping can fail

// server passes each call on to the driver, with its own copy of the matrices.
type server[T host.Real] struct {
	device  Device[T]
	product host.Product[T]
	window  []byte
}

func (s *server[T]) Open(kinds Kinds, reply *opened) (err error) {
	if s.device, err = openQueue[T](kinds); err == nil {
		*reply = opened{s.device.Name(), s.device.IsGPU()}
	}
	return isolate.EncodeError(err)
}

func (s *server[T]) Shape(empty shapes[T], _ *nothing) error {
	s.product = empty.Product
	for i, m := range matrices(&s.product) {
		m.Data = make([]T, empty.Lengths[i])
	}
	return nil
}

func (s *server[T]) from(at chunk) []byte {
	return host.Bytes(matrices(&s.product)[at.Matrix].Data)[at.OffsetBytes:]
}

func (s *server[T]) Write(to chunk, _ *nothing) error {
	copy(s.from(to), s.window)
	return nil
}

func (s *server[T]) Read(at chunk, _ *nothing) error {
	copy(s.window, s.from(at))
	return nil
}

func (s *server[T]) Upload(_ nothing, _ *nothing) error {
	return isolate.EncodeError(s.device.Upload(s.product))
}

func (s *server[T]) Launch(kernel string, took *time.Duration) (err error) {
	*took, err = s.device.Launch(kernel)
	return isolate.EncodeError(err)
}

func (s *server[T]) Download(_ nothing, _ *nothing) error {
	return isolate.EncodeError(s.device.Download())
}
