// Package devicetest runs one test on both devices, and checks our declarations
// against the headers of the libraries that they stand for.
package devicetest

import (
	"errors"
	"testing"

	"warpstep/kernels/gpu"
	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

// Each runs the test on the simulator, and then on the GPU.
func Each(t *testing.T, test func(*testing.T, device.Device)) {
	t.Helper()
	t.Run("sim", func(t *testing.T) { test(t, Simulator(t)) })
	t.Run("gpu", func(t *testing.T) { test(t, GPU(t)) })
}

// Simulator returns one that is closed when the test ends.
func Simulator(tb testing.TB) device.Device {
	tb.Helper()
	dev := sim.New(card.H100())
	closeAfter(tb, dev)
	return dev
}

// GPU opens the GPU in this process until the test ends, so its kernels must not
// fault. It skips the test if there is no GPU, and fails it if one cannot be used.
func GPU(tb testing.TB) gpu.Device {
	tb.Helper()
	dev, err := gpu.Open()
	if errors.Is(err, gpu.ErrNoGPU) {
		tb.Skip(err)
	} else if err != nil {
		tb.Fatal(err)
	}
	closeAfter(tb, dev)
	return dev
}

func closeAfter(tb testing.TB, dev device.Device) {
	tb.Helper()
	tb.Cleanup(func() {
		if err := dev.Close(); err != nil {
			tb.Error(err)
		}
	})
}
