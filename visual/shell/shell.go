// Package shell runs a screen under Bubble Tea. It owns what all screens share:
// the terminal, the theme, keys and their help, the mouse, and background work.
package shell

import (
	"context"
	"errors"
	"image/color"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"

	"warpstep/visual/internal/canvas"
)

// The smallest terminal that screens are laid out for.
const (
	MinWidth  = 80
	MinHeight = 24
)

// Screen is what the shell runs. One screen embeds another by calling its methods.
type Screen interface {
	// Init starts the screen's first work, if it has any.
	Init() tea.Cmd
	// Keys lists what keys do at present, the most useful first. Of two that
	// share a key, the first wins.
	Keys() []Key
	// Draw gets all of the terminal but the help line. It only formats.
	Draw(canvas.Canvas)
}

// TextReceiver is a screen that sometimes takes text. It is offered each key press
// and paste before Keys are.
type TextReceiver interface {
	Type(tea.Msg) (cmd tea.Cmd, taken bool)
}

// Model adapts a Screen to Bubble Tea.
type Model struct {
	// Tick is tea.Tick, except in tests, which do not wait.
	Tick func(time.Duration, func(time.Time) tea.Msg) tea.Cmd

	session       Session
	screen        Screen
	frame         canvas.Buffer
	width, height int
	showsHelp     bool

	theme      *canvas.Theme
	profile    colorprofile.Profile
	background color.Color

	ctx  context.Context //nolint:containedctx // Update has no parameter for it
	jobs sync.RWMutex    // each running job holds it for reading
}

// NewModel wraps a screen. Its work is cancelled when the context ends.
func NewModel(ctx context.Context, screen Screen) *Model {
	return &Model{Tick: tea.Tick, screen: screen, ctx: ctx, theme: canvas.Monochrome()}
}

// Init asks for the background colour, but nothing waits for the answer.
func (m *Model) Init() tea.Cmd { return tea.Batch(tea.RequestBackgroundColor, m.screen.Init()) }

// Update handles a message.
func (m *Model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.ColorProfileMsg:
		m.profile = msg.Profile
		m.theme = canvas.NewTheme(m.profile, m.background)
	case tea.BackgroundColorMsg:
		m.background = msg.Color
		m.theme = canvas.NewTheme(m.profile, m.background)
	case tea.KeyPressMsg:
		return m, m.press(msg)
	case tea.PasteMsg:
		cmd, _ := m.offer(msg)
		return m, cmd
	case tea.MouseMsg:
		return m, m.point(msg)
	case apply:
		return m, msg()
	case timer:
		return m, m.Tick(msg.delay, func(time.Time) tea.Msg { return msg.then })
	case foreground:
		// The program gets the terminal itself, not the shell's reader of it.
		msg.cmd.Stdin, msg.cmd.Stdout, msg.cmd.Stderr = m.session.Input, m.session.Output, m.session.Output
		msg.cmd.Env = m.session.Environ
		return m, tea.ExecProcess(msg.cmd, func(err error) tea.Msg { return apply(func() tea.Cmd { return msg.then(err) }) })
	case background:
		return m, func() tea.Msg { return m.perform(msg) }
	}
	return m, nil
}

func (m *Model) perform(work background) tea.Msg {
	m.jobs.RLock()
	defer m.jobs.RUnlock()
	return work(m.ctx)
}

// wait returns when the running jobs have. The context must have ended, so that no more start.
func (m *Model) wait() {
	m.jobs.Lock()
	defer m.jobs.Unlock()
}

func (m *Model) offer(msg tea.Msg) (cmd tea.Cmd, taken bool) {
	if receiver, ok := m.screen.(TextReceiver); ok {
		return receiver.Type(msg)
	}
	return nil, false
}

func (m *Model) press(msg tea.KeyPressMsg) tea.Cmd {
	switch name := msg.String(); {
	case name == "ctrl+c":
		return tea.Quit
	case name == "ctrl+z":
		return tea.Suspend
	case m.showsHelp:
		return m.toggleHelp()
	}
	if cmd, taken := m.offer(msg); taken {
		return cmd
	}
	for _, k := range m.Keys() {
		if index := slices.Index(k.Names(), msg.String()); index >= 0 {
			return k.do(index)
		}
	}
	return nil
}

func (m *Model) point(msg tea.MouseMsg) tea.Cmd {
	mouse := msg.Mouse()
	_, clicked := msg.(tea.MouseClickMsg)
	switch {
	case m.showsHelp && clicked:
		return m.toggleHelp()
	case m.showsHelp:
		return nil
	case clicked && mouse.Button == tea.MouseLeft:
		return m.frame.Click(mouse.X, mouse.Y)
	case mouse.Button == tea.MouseWheelUp:
		return m.frame.Wheel(mouse.X, mouse.Y, -1)
	case mouse.Button == tea.MouseWheelDown:
		return m.frame.Wheel(mouse.X, mouse.Y, 1)
	}
	return nil
}

func (m *Model) toggleHelp() tea.Cmd {
	m.showsHelp = !m.showsHelp
	return nil
}

// Keys lists the keys that are switched on: the screen's, then the shell's own.
func (m *Model) Keys() []Key {
	keys, own := m.keys()
	return append(keys, own...)
}

func (m *Model) keys() (screen, own []Key) {
	screen = slices.DeleteFunc(slices.Clone(m.screen.Keys()), func(k Key) bool { return !k.binding.Enabled() })
	own = []Key{
		Bind("?", "help", m.toggleHelp, "?").Explain("this list; a key closes it"),
		Bind("q", "quit", func() tea.Cmd { return tea.Quit }, "q"),
	}
	return screen, slices.DeleteFunc(own, func(ours Key) bool {
		return slices.ContainsFunc(screen, func(k Key) bool { return slices.Contains(k.Names(), ours.Names()[0]) })
	})
}

// Frame draws the screen as it now is.
func (m *Model) Frame() *canvas.Buffer {
	c := m.frame.Reset(m.width, m.height)
	if c.W < MinWidth || c.H < MinHeight {
		drawTooSmall(c)
		return &m.frame
	}
	body, help := c.SplitBottom(1, 0)
	m.screen.Draw(body)
	keys, own := m.keys()
	drawHelpLine(help.Inset(1, 0), keys, own)
	if m.showsHelp {
		drawOverlay(c, append(keys, own...))
	}
	return &m.frame
}

func drawTooSmall(c canvas.Canvas) {
	lines := canvas.Wrap(c.W, canvas.Bold.Textf("warpstep needs %d×%d.\n", MinWidth, MinHeight),
		canvas.Plain.Textf("This terminal is %d×%d: enlarge it, or press q to quit.", c.W, c.H))
	lines = lines[:min(len(lines), c.H)]
	for i, line := range lines {
		c.Centre((c.H-len(lines))/2+i, line.Shortened(c.W)...)
	}
}

// View encodes the frame.
func (m *Model) View() tea.View {
	view := tea.NewView(m.Frame().ANSI(m.theme))
	view.AltScreen = true
	view.MouseMode = tea.MouseModeCellMotion
	return view
}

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
