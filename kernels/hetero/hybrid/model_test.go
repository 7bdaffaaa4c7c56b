package hybrid

import (
	"testing"
	"time"
)

// machine gives the times of a CPU and a GPU that keep to their lines.
func machine(columns int, cpu, gpu Line) func(int) (Times, error) {
	return func(gpuColumns int) (Times, error) {
		t := Times{CPU: cpu.At(columns - gpuColumns)}
		if gpuColumns > 0 {
			t.UploadA = time.Duration(gpu.FixedSeconds * float64(time.Second))
			t.Kernel = gpu.At(gpuColumns) - t.UploadA
		}
		t.Total = max(t.CPU, t.GPU())
		return t, nil
	}
}

func TestPredictedShare(t *testing.T) {
	for _, c := range []struct {
		name          string
		columns, want int
		cpu, gpu      Line
	}{
		{"Q/(Q+1) for Q = 3", 4096, 3072, Line{0, 3e-6}, Line{0, 1e-6}},
		{"uploading A moves it", 4096, 2560, Line{0, 3e-6}, Line{2048e-6, 1e-6}},
		{"the CPU cannot start in time", 4096, 4096, Line{5e-3, 1e-6}, Line{0, 1e-6}},
		{"nor can the GPU", 1000, 0, Line{0, 1e-6}, Line{5e-3, 1e-6}},
		{"one column", 1, 1, Line{0, 2e-6}, Line{0, 1e-6}},
	} {
		model, _, err := Calibrate(c.columns, machine(c.columns, c.cpu, c.gpu))
		if err != nil || model.Best() != c.want {
			t.Errorf("%s: %+v gives the GPU %d columns, want %d (%v)", c.name, model, model.Best(), c.want, err)
		}
	}
}
