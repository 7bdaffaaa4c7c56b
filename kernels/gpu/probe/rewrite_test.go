package probe

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"unsafe"

	"warpstep/sim/ptx"
)

//go:generate nvcc -ptx -arch=sm_80 -o testdata/styles.ptx testdata/styles.cu

func TestLayoutsMatchTheRuntime(t *testing.T) {
	for _, want := range []string{
		fmt.Sprintf(`%s\[%d\]`, controlSymbol, unsafe.Sizeof(control{})),
		fmt.Sprintf(`%%step, %d, %%records`, recordBytes),
		fmt.Sprintf(`%%queue, %d, %%queues`, unsafe.Sizeof(queue{})),
	} {
		if !regexp.MustCompile(want).MatchString(runtimePTX) {
			t.Errorf("runtime.ptx lacks %s", want)
		}
	}
}

func TestProbedKernelsAssemble(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs ptxas")
	}
	if _, err := exec.LookPath("ptxas"); err != nil {
		t.Skip("ptxas is not installed")
	}
	for _, c := range []struct {
		file, kernel string
		threads      int
	}{
		{"testdata/styles.ptx", "guarded", 32},
		{"testdata/styles.ptx", "generic", 32},
		{"testdata/styles.ptx", "dynamic", 32},
		{"testdata/styles.ptx", "async_copy", 32},
		{"testdata/styles.ptx", "full_block", 1024},
		{"testdata/styles.ptx", "all_registers", 256},
		{"../../builtin/gemm/ptx/wmma.ptx", "gemm", 256},
		{"../../internal/hardware/testdata/unrolled_loops.ptx", "_Z4gemmiiifPKfS0_fPf", 256},
		{"../../builtin/gemm/ptx/split-fp32.ptx", "gemm_128x128", 384},
	} {
		t.Run(c.kernel, func(t *testing.T) {
			folder := t.TempDir()
			path := filepath.Join(folder, "probed.ptx")
			if err := os.WriteFile(path, []byte(probedText(t, c.file, c.kernel, c.threads)), 0o600); err != nil {
				t.Fatal(err)
			}
			report, err := exec.CommandContext(t.Context(), "ptxas", "-v", "-arch=sm_90a", "-e", c.kernel, "-o", filepath.Join(folder, "cubin"), path).CombinedOutput()
			used := regexp.MustCompile(`Used (\d+) registers`).FindSubmatch(report)
			if err != nil || used == nil {
				t.Fatalf("%v\n%s", err, report)
			}
			if registers, _ := strconv.Atoi(string(used[1])); registers*c.threads > 65536 {
				t.Errorf("%d threads cannot have %d registers each", c.threads, registers)
			}
		})
	}
}

func probedText(t *testing.T, file, name string, threads int) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	module, err := ptx.Parse(string(text))
	if err != nil {
		t.Fatal(err)
	}
	_, probed, err := instrument(module, copyKey{name, threads})
	if err != nil {
		t.Fatal(err)
	}
	return probed
}
