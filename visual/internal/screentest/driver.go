// Package screentest drives a screen as a user would, without a terminal and
// without waiting: commands run at once, and timers when the test says so.
package screentest

import (
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"warpstep/visual/internal/canvas"
	"warpstep/visual/shell"
)

// Driver holds a running screen. Every frame that it draws must be unclipped.
type Driver struct {
	Quit bool // the screen asked to quit

	tb            testing.TB
	model         *shell.Model
	frame         *canvas.Buffer
	width, height int
	timers, held  []tea.Cmd
	holding       bool
}

// New starts the screen at 80×24, and runs its first work to the end.
func New(tb testing.TB, screen shell.Screen) *Driver {
	tb.Helper()
	return Held(tb, screen).Release()
}

// Held is New with the first work held back.
func Held(tb testing.TB, screen shell.Screen) *Driver {
	tb.Helper()
	d := &Driver{tb: tb, model: shell.NewModel(tb.Context(), screen), holding: true}
	d.model.Tick = func(_ time.Duration, fire func(time.Time) tea.Msg) tea.Cmd {
		d.timers = append(d.timers, func() tea.Msg { return fire(time.Time{}) })
		return nil
	}
	d.run(d.model.Init())
	return d.Resize(shell.MinWidth, shell.MinHeight).Send(tea.ColorProfileMsg{Profile: colorprofile.TrueColor})
}

// Hold keeps commands from running, to show the screen while it waits for them.
func (d *Driver) Hold() *Driver {
	d.holding = true
	return d
}

// Release runs the commands that were held back.
func (d *Driver) Release() *Driver {
	held := d.held
	d.held, d.holding = nil, false
	d.run(held...)
	return d
}

// Until runs held commands one by one, and no more than it takes to show the text.
func (d *Driver) Until(text string) *Driver {
	d.tb.Helper()
	for len(d.held) > 0 && !strings.Contains(d.Text(), text) {
		next, later := d.held[0], d.held[1:]
		d.held = nil
		d.deliver(next())
		d.held = append(d.held, later...)
	}
	return d.Shows(text)
}

// Tick fires the timers that are waiting, and reports whether there were any.
func (d *Driver) Tick() bool {
	timers := d.timers
	d.timers = nil
	d.run(timers...)
	return len(timers) > 0
}

func (d *Driver) run(cmds ...tea.Cmd) {
	for _, cmd := range cmds {
		switch {
		case cmd == nil:
		case d.holding:
			d.held = append(d.held, cmd)
		default:
			d.deliver(cmd())
		}
	}
}

func (d *Driver) deliver(msg tea.Msg) {
	switch msg := msg.(type) {
	case nil:
	case tea.BatchMsg:
		d.run(msg...)
	case tea.QuitMsg:
		d.Quit = true
	default:
		d.Send(msg)
	}
}

// Send delivers a message, draws, and runs whatever follows from it.
func (d *Driver) Send(msg tea.Msg) *Driver {
	_, cmd := d.model.Update(msg)
	if d.frame = d.model.Frame(); len(d.frame.Clipped) > 0 {
		d.tb.Fatalf("clipped at %d×%d: %q\n%s", d.width, d.height, d.frame.Clipped, d.frame)
	}
	d.run(cmd)
	return d
}

// Resize changes the terminal's size.
func (d *Driver) Resize(width, height int) *Driver {
	d.width, d.height = width, height
	return d.Send(tea.WindowSizeMsg{Width: width, Height: height})
}

// Press presses keys, named as in shell.Bind: "w", "right", "shift+tab".
func (d *Driver) Press(names ...string) *Driver {
	for _, name := range names {
		d.Send(keyNamed(d.tb, name))
	}
	return d
}

// Type presses a key for each character.
func (d *Driver) Type(text string) *Driver {
	for _, r := range text {
		d.Send(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
	return d
}

func keyNamed(tb testing.TB, name string) tea.KeyPressMsg {
	tb.Helper()
	if r, size := utf8.DecodeRuneInString(name); size == len(name) {
		return tea.KeyPressMsg{Code: r, Text: name}
	}
	last, _ := utf8.DecodeLastRuneInString(name)
	for _, code := range []rune{
		tea.KeyUp, tea.KeyDown, tea.KeyLeft, tea.KeyRight, tea.KeyHome, tea.KeyEnd, tea.KeyPgUp, tea.KeyPgDown,
		tea.KeyEnter, tea.KeyEscape, tea.KeyTab, tea.KeySpace, tea.KeyBackspace, tea.KeyDelete, last,
	} {
		for _, mod := range []tea.KeyMod{0, tea.ModShift, tea.ModCtrl, tea.ModAlt} {
			if press := (tea.KeyPressMsg{Code: code, Mod: mod}); press.String() == name {
				return press
			}
		}
	}
	tb.Fatalf("no key is named %q", name)
	return tea.KeyPressMsg{}
}

// Click clicks a cell.
func (d *Driver) Click(x, y int) *Driver {
	return d.Send(tea.MouseClickMsg{X: x, Y: y, Button: tea.MouseLeft})
}

// Find gives the cell at which the text first starts.
func (d *Driver) Find(text string) (x, y int) {
	d.tb.Helper()
	for y, row := range strings.Split(d.Text(), "\n") {
		if before, _, found := strings.Cut(row, text); found {
			return ansi.StringWidth(before), y
		}
	}
	d.tb.Fatalf("the screen lacks %q:\n%s", text, d.frame)
	return 0, 0
}

// ClickOn clicks where the text first starts.
func (d *Driver) ClickOn(text string) *Driver {
	d.tb.Helper()
	return d.Click(d.Find(text))
}

// Text is what the screen shows.
func (d *Driver) Text() string { return d.frame.String() }

// Shows fails the test unless the screen holds each text.
func (d *Driver) Shows(texts ...string) *Driver {
	d.tb.Helper()
	for _, text := range texts {
		d.Find(text)
	}
	return d
}

// Lacks fails the test if the screen holds the text.
func (d *Driver) Lacks(text string) *Driver {
	d.tb.Helper()
	if strings.Contains(d.Text(), text) {
		d.tb.Fatalf("the screen shows %q:\n%s", text, d.frame)
	}
	return d
}
