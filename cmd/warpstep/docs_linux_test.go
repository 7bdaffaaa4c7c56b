package main

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"

	"warpstep/kernels/launch"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/toolchain"
)

// lacks are what a command says when this machine lacks something. The last is a C library
// as old as the grading platforms', without which the test's own program cannot be packaged.
var lacks = []string{launch.ErrNoGPU.Error(), toolchain.ErrNoCompiler.Error(), mpi.ErrNoMPI.Error(), "will not run on"}

// TestDocsCommands types each page's commands, in order, into a terminal in a copy of testdata/docs.
func TestDocsCommands(t *testing.T) {
	slow(t)
	cache := t.TempDir()
	for _, p := range manualPages(t) {
		t.Run(filepath.Base(p.path), func(t *testing.T) {
			t.Parallel()
			dir := sampleFolder(t)
			env := append(os.Environ(), "HOME="+dir, "XDG_CACHE_HOME="+cache, "XDG_CONFIG_HOME=", "XDG_STATE_HOME=", "TERM=xterm")
			for _, line := range p.commands {
				line = strings.Replace(line, "go run ./cmd/warpstep", "warpstep", 1)
				switch words := strings.Fields(line); words[0] {
				case "make", "go": // they build the program, or run these tests
				case "cd":
					dir = filepath.Join(dir, words[1])
				case "warpstep", "mkdir", "cp":
					name, _, _ := strings.Cut(line, " #")
					t.Run(strings.TrimSpace(name), func(t *testing.T) { typeCommand(t, dir, env, line) })
				default:
					t.Errorf("%s: this cannot be tried, so it belongs in a text block", line)
				}
			}
		})
	}
}

func sampleFolder(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/docs")); err != nil {
		t.Fatal(err)
	}
	zipFolder(t, filepath.Join(dir, "submissions"))
	return dir
}

// zipFolder keeps the archive's files readable in the repository.
func zipFolder(t *testing.T, folder string) {
	t.Helper()
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	if err := errors.Join(w.AddFS(os.DirFS(folder)), w.Close(), os.WriteFile(folder+".zip", archive.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
}

// typeCommand leaves a screen as soon as it has opened. The comment may end in "exits 1".
func typeCommand(t *testing.T, dir string, env []string, line string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+line)
	cmd.Dir, cmd.Env = dir, env
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var shown []byte
	for chunk, opened := make([]byte, 1<<16), false; err == nil; {
		var n int
		n, err = terminal.Read(chunk)
		if shown = append(shown, chunk[:n]...); !opened && bytes.Contains(shown, []byte(ansi.SetModeAltScreenSaveCursor)) {
			opened = true
			_, err = terminal.WriteString("q")
		}
	}
	err = cmd.Wait()
	for _, lack := range lacks {
		if err != nil && bytes.Contains(shown, []byte(lack)) {
			t.Skip(lack)
		}
	}
	want := exitOK
	if strings.HasSuffix(line, "exits 1") {
		want = exitFault
	}
	if cmd.ProcessState.ExitCode() != want {
		t.Errorf("it ended with %v:\n%s", cmd.ProcessState, ansi.Strip(string(shown)))
	}
}
