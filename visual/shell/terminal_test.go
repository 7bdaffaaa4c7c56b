//go:build unix

package shell_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/creack/pty"

	"warpstep/visual/shell"
)

const childVariable = "WARPSTEP_SHELL_CHILD"

// fragile panics on request, and has a job that ends only when it is cancelled.
type fragile struct{ counter }

func (s *fragile) Init() tea.Cmd {
	return s.job.Start(func(ctx context.Context, _ shell.Report) (int, error) { <-ctx.Done(); return 0, ctx.Err() },
		func(int, error) tea.Cmd { return nil })
}

func (s *fragile) Keys() []shell.Key {
	return []shell.Key{
		shell.Bind("p", "panic", func() tea.Cmd { panic("in a key") }, "p"),
		shell.Bind("e", "exec", func() tea.Cmd {
			return shell.Exec(exec.Command("sh", "-c", `echo "$GREETING?"; read name; echo "$GREETING, $name"`), func(error) tea.Cmd { return s.add(42) })
		}, "e"),
		shell.Bind("j", "panic later", func() tea.Cmd {
			return s.job.Start(func(context.Context, shell.Report) (int, error) { panic("in a job") }, nil)
		}, "j"),
	}
}

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) == "" {
		os.Exit(m.Run())
	}
	if shell.Run(context.Background(), shell.Session{Input: os.Stdin, Output: os.Stdout, Environ: os.Environ()}, new(fragile)) != nil {
		os.Exit(2)
	}
}

// The terminal here never answers a query, so the first frame cannot be waiting for one.
func TestTerminalIsRestored(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a process for each ending")
	}
	for name, ending := range map[string]struct {
		keys   string
		signal syscall.Signal
		status int
	}{
		"q": {keys: "q"}, "ctrl+c": {keys: "\x03"}, "panic": {keys: "p", status: 2}, "panic in a job": {keys: "j", status: 2},
		"SIGINT": {signal: syscall.SIGINT}, "SIGTERM": {signal: syscall.SIGTERM},
		"SIGHUP": {signal: syscall.SIGHUP}, "SIGQUIT": {signal: syscall.SIGQUIT},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			terminal, device, err := pty.Open()
			must(t, err)
			defer func() { _ = terminal.Close() }()
			must(t, pty.Setsize(terminal, &pty.Winsize{Cols: 80, Rows: 24}))
			before, err := term.GetState(device.Fd())
			must(t, err)
			child := exec.CommandContext(t.Context(), os.Args[0])
			child.Env = append(os.Environ(), childVariable+"=1", "TERM=xterm-256color")
			child.Stdin, child.Stdout, child.Stderr = device, device, device
			must(t, child.Start())

			readUntil(t, terminal, "quit")
			_, err = io.WriteString(terminal, ending.keys)
			must(t, err)
			if ending.signal != 0 {
				must(t, child.Process.Signal(ending.signal))
			}
			readUntil(t, terminal, ansi.ResetModeAltScreenSaveCursor, ansi.ResetModeMouseButtonEvent, ansi.ShowCursor)
			go func() { _, _ = io.Copy(io.Discard, terminal) }()
			_ = child.Wait()
			after, err := term.GetState(device.Fd())
			must(t, errors.Join(err, device.Close()))
			if status := child.ProcessState.ExitCode(); *after != *before || status != ending.status {
				t.Errorf("status %d, terminal %v; want %d, %v", status, after, ending.status, before)
			}
		})
	}
}

// openTerminal gives the user's end of a pseudo-terminal, and a session on the other end.
func openTerminal(t *testing.T, environ ...string) (*os.File, shell.Session) {
	t.Helper()
	terminal, device, err := pty.Open()
	must(t, err)
	t.Cleanup(func() { _, _ = terminal.Close(), device.Close() })
	must(t, pty.Setsize(terminal, &pty.Winsize{Cols: 80, Rows: 24}))
	return terminal, shell.Session{Input: device, Output: device, Environ: environ}
}

func TestScreenUsesOnlyItsSession(t *testing.T) {
	t.Setenv("TERM", "dumb")
	terminal, session := openTerminal(t, "TERM=xterm-256color", "GREETING=hello")
	ended := make(chan error)
	go func() { ended <- shell.Run(t.Context(), session, new(fragile)) }()
	for _, step := range [][2]string{{"", "quit"}, {"e", "hello?"}, {"you\n", "hello, you"}, {"", "at 42"}, {"q", ansi.ResetModeAltScreenSaveCursor}} {
		_, err := io.WriteString(terminal, step[0])
		must(t, err)
		readUntil(t, terminal, step[1])
	}
	must(t, <-ended)
}

func TestNoTerminal(t *testing.T) {
	_, dumb := openTerminal(t, "TERM=dumb")
	file, err := os.Open(os.DevNull)
	must(t, err)
	defer file.Close()
	for _, session := range []shell.Session{dumb, {Input: file, Output: dumb.Output}, {Input: dumb.Input, Output: file}} {
		if err := shell.Run(t.Context(), session, new(counter)); !errors.Is(err, shell.ErrNoTerminal) {
			t.Errorf("got %v", err)
		}
	}
}

func readUntil(t *testing.T, terminal io.Reader, texts ...string) {
	t.Helper()
	var seen bytes.Buffer
	for _, text := range texts {
		for !strings.Contains(seen.String(), text) {
			_, err := io.CopyN(&seen, terminal, 1)
			must(t, err)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
