package main

import (
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"warpstep/kernels/gpu/gputest"
	"warpstep/kernels/gpu/isolate"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/grade"
)

func TestMain(m *testing.M) {
	isolate.Main()
	grade.Main()
	testscript.Main(m, map[string]func(){"warpstep": main})
}

// slow leaves a test out of the quick tier.
func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it takes seconds")
	}
}

// needCompiler skips a test where there is none. Compiling is slow.
func needCompiler(t *testing.T) {
	t.Helper()
	slow(t)
	if _, err := toolchain.Choice("").Find(t.Context()); err != nil {
		t.Skip(err)
	}
}

// scripts runs a folder of scripts, in which the only GPU is a fake one that env brings.
func scripts(t *testing.T, dir string, env ...string) {
	t.Helper()
	cache := t.TempDir()
	testscript.Run(t, testscript.Params{
		Dir: dir,
		Setup: func(e *testscript.Env) error {
			for _, setting := range append([]string{"CUDA_VISIBLE_DEVICES=-1", "XDG_CACHE_HOME=" + cache}, env...) {
				name, value, _ := strings.Cut(setting, "=")
				e.Setenv(name, value)
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs a command and requires a status: "exits 2 warpstep run".
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

func TestBuiltins(t *testing.T) { scripts(t, "testdata/builtins") }

func TestFiles(t *testing.T) {
	needCompiler(t)
	scripts(t, "testdata/files")
}

func TestOldDriver(t *testing.T) {
	scripts(t, "testdata/old-driver", gputest.Env(t, gputest.OldDriver)...)
}

func TestSmallCard(t *testing.T) {
	scripts(t, "testdata/small-card", gputest.Env(t, gputest.Working)...)
}

func TestCodeForALaterCard(t *testing.T) {
	eachCompiler(t, func(t *testing.T, _ []string) { //nolint:thelper // it is the test
		scripts(t, "testdata/later-card", append(gputest.Env(t, gputest.Working), toolchain.ChoiceVariable+"="+os.Getenv(toolchain.ChoiceVariable))...)
	})
}
