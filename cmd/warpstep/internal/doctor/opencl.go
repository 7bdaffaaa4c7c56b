package doctor

import (
	"context"
	"errors"
	"time"

	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/opencl"
)

// tryOpenCL runs a kernel, since a driver may finish building one only at its first launch.
func tryOpenCL(ctx context.Context) Check {
	const name = "OpenCL kernels"
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("the driver did not answer within a minute"))
	defer cancel()
	device, err := opencl.Open[float32](ctx, opencl.AnyDevice)
	if err != nil {
		return Check{Name: name, Detail: err.Error()}
	}
	defer device.Close()
	one := host.Dense([]float32{1}, 1, 1)
	if err = device.Upload(host.Product[float32]{A: one, B: one, C: one}); err == nil {
		_, err = device.Launch(opencl.Kernels[0])
	}
	if err != nil {
		return Check{Name: name, Detail: err.Error()}
	}
	return Check{name, true, "on " + device.Name()}
}
