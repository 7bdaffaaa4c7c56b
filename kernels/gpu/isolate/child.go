//go:build linux && cgo

package isolate

import (
	"context"
	"errors"
	"io"
	"log"
	"net/rpc"
	"os"

	"warpstep/kernels/gpu"
	"warpstep/sim/device"
)

var mainCalled bool

// Main must be the first call in a program, or a TestMain, that uses Open or OpenCL. In the
// child process it serves the parent and never returns.
func Main() {
	mainCalled = true
	if os.Getenv(childVariable) == "" {
		return
	}
	// Standard input ends when the parent does, however it dies.
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	window, err := mapWindow(os.NewFile(windowFD, "window"))
	if err == nil {
		err = errors.Join(rpc.RegisterName(gpuService, &server{window: window}),
			rpc.RegisterName(openCLService[float32](), &openCLServer[float32]{window: window}),
			rpc.RegisterName(openCLService[float64](), &openCLServer[float64]{window: window}))
	}
	if err != nil {
		log.Fatal(err)
	}
	rpc.ServeConn(os.NewFile(socketFD, "socket"))
	os.Exit(0)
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
	return encodeError(err)
}

func (s *server) Alloc(buffer device.Buffer, at *device.Ptr) (err error) {
	*at, err = s.device.Alloc(buffer)
	return encodeError(err)
}

func (s *server) Free(at device.Ptr, _ *nothing) error { return encodeError(s.device.Free(at)) }

func (s *server) Write(to span, _ *nothing) error {
	return encodeError(s.device.Write(to.At, s.window[:to.Bytes]))
}

func (s *server) Read(from span, _ *nothing) error {
	return encodeError(s.device.Read(s.window[:from.Bytes], from.At))
}

func (s *server) Fill(to span, _ *nothing) error {
	return encodeError(s.device.Fill(to.At, to.Value, to.Bytes))
}

func (s *server) EncodeTensorMap(m device.TensorMap, encoded *[]byte) (err error) {
	*encoded, err = s.device.EncodeTensorMap(m)
	return encodeError(err)
}

func (s *server) Load(ptx string, index *int) error {
	loaded, err := s.device.Load(ptx)
	*index, s.modules = len(s.modules), append(s.modules, loaded)
	return encodeError(err)
}

func (s *server) Unload(index int, _ *nothing) error { return encodeError(s.modules[index].Close()) }

func (s *server) Symbol(wanted symbol, found *span) (err error) {
	found.At, found.Bytes, err = s.modules[wanted.Module].Symbol(wanted.Name)
	return encodeError(err)
}

func (s *server) Launch(call step, reply *device.Result) error {
	result, err := s.modules[call.Module].Launch(context.Background(), call.Launch)
	if err == nil {
		*reply = *result
	}
	return encodeError(err)
}

func (s *server) CUBLAS(_ nothing, version *gpu.Version) (err error) {
	*version, err = s.device.CUBLAS()
	return encodeError(err)
}

func (s *server) Multiply(product gpu.GEMM, _ *nothing) error {
	return encodeError(s.device.Multiply(context.Background(), product))
}

func (s *server) Time(asked contest, timings *[]gpu.Timing) (err error) {
	jobs := make([]gpu.Job, len(asked.Jobs))
	for i, sent := range asked.Jobs {
		jobs[i].CUBLAS = sent.CUBLAS
		for _, call := range sent.Steps {
			jobs[i].Steps = append(jobs[i].Steps, gpu.Step{Module: s.modules[call.Module], Launch: call.Launch})
		}
	}
	*timings, err = s.device.Time(context.Background(), asked.Schedule, jobs...)
	return encodeError(err)
}
