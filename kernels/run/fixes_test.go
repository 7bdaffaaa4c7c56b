package run

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run/load"
)

func TestEachSuggestedFixGivesARightResult(t *testing.T) {
	const faulty = "testdata/fixes.cu"
	text, err := os.ReadFile(faulty)
	must(t, err)
	var edited strings.Builder
	for line := range strings.Lines(string(text)) {
		if code, edit, found := strings.Cut(line, "// fix: "); found {
			old, fixed, _ := strings.Cut(strings.TrimSpace(edit), " =>")
			line = strings.Replace(code, old, fixed, 1) + "\n"
		}
		edited.WriteString(line)
	}
	fixed := filepath.Join(t.TempDir(), "fixed.cu")
	must(t, os.WriteFile(fixed, []byte(edited.String()), 0o600))

	m, size := openOn(t, launch.Sim), gemm.Size{M: 70, N: 36, K: 40}
	for _, section := range strings.Split(string(text), "\n// suggests: ")[1:] {
		suggestion, code, _ := strings.Cut(section, "\n")
		_, code, _ = strings.Cut(code, "__global__ void ")
		kernel, _, _ := strings.Cut(code, "(")
		t.Run(kernel, func(t *testing.T) {
			before := runOn(t, m, loadFile(t, load.Request{Path: faulty, Kernel: kernel}), size)
			if before.Verdict != launch.Fail || !strings.Contains(before.Findings[0].Fix, suggestion) {
				t.Errorf("want %q, got %s with %+v", suggestion, before.Verdict, before.Findings)
			}
			if after := runOn(t, m, loadFile(t, load.Request{Path: fixed, Kernel: kernel}), size); after.Verdict != launch.Pass {
				t.Errorf("after the fix: %s with %+v", after.Verdict, after.Findings)
			}
		})
	}
}
