// Package devicetest runs one test on both devices, and checks our declarations
// against the headers of the libraries that they stand for.
package devicetest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

// CUDAHeaders gives the -I flags for the toolkit of the nvcc on PATH, or skips the test.
func CUDAHeaders(tb testing.TB) []string {
	tb.Helper()
	nvcc, err := exec.LookPath("nvcc")
	if err != nil {
		tb.Skip("nvcc is not installed")
	}
	toolkit := filepath.Dir(filepath.Dir(nvcc))
	folders, _ := filepath.Glob(filepath.Join(toolkit, "targets", "*", "include"))
	flags := []string{"-I" + filepath.Join(toolkit, "include")}
	for _, folder := range folders {
		flags = append(flags, "-I"+folder)
	}
	return flags
}

// CUBLASHeaders adds the folder that CUBLAS_INCLUDE names, since cuBLAS is a package apart.
func CUBLASHeaders(tb testing.TB) []string {
	tb.Helper()
	folder := os.Getenv("CUBLAS_INCLUDE")
	if folder == "" {
		tb.Skip("cuBLAS's headers are not installed: CUBLAS_INCLUDE names no folder")
	}
	return append(CUDAHeaders(tb), "-I"+folder)
}

// Compiles fails the test unless the system's compiler accepts the text, in "c" or "c++".
func Compiles(tb testing.TB, language, text string, flags ...string) {
	tb.Helper()
	cc := exec.CommandContext(tb.Context(), "cc", append(flags, "-w", "-fsyntax-only", "-I.", "-x", language, "-")...)
	cc.Stdin = strings.NewReader(text)
	if output, err := cc.CombinedOutput(); err != nil {
		tb.Errorf("%v\n%s", err, output)
	}
}
