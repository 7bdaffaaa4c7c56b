package main

import (
	"archive/zip"
	"errors"
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"warpstep/lessons/grading/sandbox"
)

// TestGrading's scripts can make and unpack archives: "zip DIR ZIP", "unzip ZIP DIR".
func TestGrading(t *testing.T) {
	needCompiler(t)
	if _, err := sandbox.Mechanisms(); err != nil {
		t.Skip(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/grading",
		Setup: func(e *testscript.Env) error {
			e.Setenv("NVCC_PREPEND_FLAGS", os.Getenv("NVCC_PREPEND_FLAGS"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits,
			"zip": func(ts *testscript.TestScript, _ bool, args []string) {
				file, err := os.Create(ts.MkAbs(args[1]))
				ts.Check(err)
				w := zip.NewWriter(file)
				ts.Check(errors.Join(w.AddFS(os.DirFS(ts.MkAbs(args[0]))), w.Close(), file.Close()))
			},
			"unzip": func(ts *testscript.TestScript, _ bool, args []string) {
				archive, err := zip.OpenReader(ts.MkAbs(args[0]))
				ts.Check(err)
				ts.Check(errors.Join(os.CopyFS(ts.MkAbs(args[1]), archive), archive.Close()))
			},
		},
	})
}
