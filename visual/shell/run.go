package shell

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"
)

// ErrNoTerminal is the answer to a pipe or a file in the terminal's place.
var ErrNoTerminal = errors.New("this screen needs a terminal for its input and output; `warpstep run` prints plain text")

// Session is the terminal that a screen runs in.
type Session struct {
	Input, Output *os.File
	Environ       []string // as os.Environ gives it; TERM, COLORTERM and NO_COLOR choose the colours
}

// Check lets a command refuse before it does slow work for a screen.
func (s Session) Check() error {
	if !term.IsTerminal(s.Input.Fd()) || !term.IsTerminal(s.Output.Fd()) || slices.Contains(s.Environ, "TERM=dumb") {
		return ErrNoTerminal
	}
	return nil
}

// Run shows the screen until the user quits, the terminal goes, a signal comes or the context ends.
// When it returns the terminal is restored, even after a panic, and the screen's
// jobs have ended, so that what they used can be closed.
func Run(ctx context.Context, session Session, screen Screen) error {
	if err := session.Check(); err != nil {
		return err
	}
	// Bubble Tea itself catches SIGINT and SIGTERM.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGQUIT)
	model := NewModel(ctx, screen)
	model.session = session
	_, err := tea.NewProgram(model, tea.WithContext(ctx), tea.WithFPS(120),
		tea.WithInput(keyboard{session.Input, stop}), tea.WithOutput(session.Output),
		tea.WithEnvironment(append([]string{}, session.Environ...)), // nil would mean the process's
	).Run()
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		err = nil
	}
	// A terminal that closes sends SIGHUP more than once, and the caller may still have to save.
	signal.Ignore(syscall.SIGHUP)
	stop()
	model.wait()
	return err
}

// keyboard tells when the terminal has gone, after which Bubble Tea would wait for ever.
type keyboard struct {
	*os.File
	gone func()
}

func (k keyboard) Read(p []byte) (int, error) {
	n, err := k.File.Read(p)
	if err != nil {
		k.gone()
	}
	return n, err
}
