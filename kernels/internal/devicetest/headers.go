package devicetest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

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
