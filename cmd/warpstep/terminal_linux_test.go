package main

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
)

// sitting is the real program in an emulated terminal of 80×24.
type sitting struct {
	t        *testing.T
	cmd      *exec.Cmd
	terminal *os.File
	screen   *vt.Emulator
	stderr   strings.Builder
}

// terminalKind is how a terminal falls short. The zero value does not.
type terminalKind struct {
	mute     bool // it never answers a query
	detached bool // it sends no SIGHUP when it goes
}

const (
	keyEnter, keyRight, keyPageDown = "\r", "\x1b[C", "\x1b[6~"
	hangLimit                       = 10 * time.Minute
)

// sit starts a line of shell in a folder, which is also the user's home.
func sit(t *testing.T, kind terminalKind, dir, line string) *sitting {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	s := &sitting{t: t, cmd: exec.CommandContext(ctx, "sh", "-c", line), screen: vt.NewEmulator(80, 24)}
	s.cmd.Dir, s.cmd.Stderr = dir, &s.stderr
	s.cmd.Env = append(os.Environ(), "HOME="+dir, "XDG_STATE_HOME=", "TERM=xterm-256color", "CUDA_VISIBLE_DEVICES=-1", "VISUAL=")
	var err error
	s.terminal, err = pty.StartWithAttrs(s.cmd, &pty.Winsize{Cols: 80, Rows: 24}, &syscall.SysProcAttr{Setsid: true, Setctty: !kind.detached})
	if err != nil {
		t.Fatal(err)
	}
	answers := io.Writer(s.terminal)
	if kind.mute {
		answers = io.Discard
	}
	go func() { _, _ = io.Copy(answers, s.screen) }()
	t.Cleanup(func() {
		cancel()
		s.terminal.Close()
		s.screen.Close()
		_ = s.cmd.Wait()
	})
	return s
}

// await reads until the screen shows each text in turn.
func (s *sitting) await(texts ...string) *sitting {
	s.t.Helper()
	chunk := make([]byte, 1<<16)
	for _, text := range texts {
		for !strings.Contains(s.screen.String(), text) {
			n, err := s.terminal.Read(chunk)
			if err != nil {
				s.t.Fatalf("%q never came:\n%s", text, s.screen)
			}
			_, _ = s.screen.Write(chunk[:n])
		}
	}
	return s
}

// press sends keys, and awaits the texts.
func (s *sitting) press(keys string, texts ...string) *sitting {
	s.t.Helper()
	if _, err := s.terminal.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
	return s.await(texts...)
}

func (s *sitting) quit() (status int, stderr string) {
	s.t.Helper()
	s.press("q")
	_, _ = io.Copy(io.Discard, s.terminal)
	return s.end()
}

func (s *sitting) end() (status int, stderr string) {
	_ = s.cmd.Wait()
	return s.cmd.ProcessState.ExitCode(), s.stderr.String()
}
