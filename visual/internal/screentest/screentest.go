// Package screentest drives a screen as a user would, without a terminal and
// without waiting: commands run at once, and timers when the test says so.
package screentest

import (
	"fmt"
	"hash/crc32"
	"image/color"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/golden"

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

// Slow skips a test under -short.
func Slow(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip("it is slow, or needs a compiler")
	}
}

// Monkey sends random keys, clicks, turns of the wheel and resizes, and lets
// work finish at random moments. The same seed sends the same events. Keys to
// avoid are those with effects outside the screen.
func (d *Driver) Monkey(seed uint64, events int, avoid ...string) {
	if testing.Short() {
		events /= 20
	}
	random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // repeatable on purpose
	for range events {
		x, y := random.IntN(d.width), random.IntN(d.height)
		switch dice := random.IntN(100); {
		case dice < 60:
			names := d.keyNames(avoid)
			d.Press(names[random.IntN(len(names))])
		case dice < 75:
			d.Click(x, y)
		case dice < 80:
			d.Send(tea.MouseWheelMsg{X: x, Y: y, Button: tea.MouseWheelUp + tea.MouseButton(random.IntN(2))})
		case dice < 81:
			d.Resize(1+random.IntN(shell.MinWidth), 1+random.IntN(shell.MinHeight))
		case dice < 88:
			d.Resize(shell.MinWidth+random.IntN(1+random.IntN(200)), shell.MinHeight+random.IntN(1+random.IntN(60)))
		case dice < 90:
			d.Hold()
		default:
			d.Release().Tick()
		}
	}
	d.Release()
}

func (d *Driver) keyNames(avoid []string) []string {
	names := []string{"enter", "esc", "backspace", "space", "7", "*", "é"}
	for _, key := range d.model.Keys() {
		names = append(names, key.Names()...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(avoid, name) })
}

// BenchmarkKeys times a key press at 200×50 in full colour, taking the keys in
// turn: the update, the frame, and the terminal renderer's parse, diff and output.
func BenchmarkKeys(b *testing.B, screen shell.Screen, keys ...string) {
	b.Helper()
	const width, height = 200, 50
	d := New(b, screen).Resize(width, height).Send(tea.BackgroundColorMsg{Color: color.Black})
	cells := uv.NewScreenBuffer(width, height)
	renderer := uv.NewTerminalRenderer(io.Discard, []string{"TERM=xterm-256color", "COLORTERM=truecolor"})
	for i := 0; b.Loop(); i++ {
		_, cmd := d.model.Update(keyNamed(b, keys[i%len(keys)]))
		cells.Clear()
		uv.NewStyledString(d.model.View().Content).Draw(cells, cells.Bounds())
		renderer.Render(cells.RenderBuffer)
		if err := renderer.Flush(); err != nil {
			b.Fatal(err)
		}
		d.run(cmd)
	}
}

// Sizes are the terminals that golden views hold.
var Sizes = [][2]int{{80, 24}, {120, 40}, {200, 50}}

var themes = []struct {
	name string
	make func() *canvas.Theme
}{{"dark", canvas.Dark}, {"light", canvas.Light}, {"mono", canvas.Monochrome}}

// Golden compares the screen's text and its looks, at each of the Sizes, with the
// file in testdata that is named after the test. `go test -update` rewrites the file.
func (d *Driver) Golden() {
	d.tb.Helper()
	var views strings.Builder
	d.atEachSize(func() { fmt.Fprintf(&views, "== %s\n%s", d.looks(d.tb.Name()), d.Text()) })
	golden.RequireEqual(d.tb, views.String())
}

func (d *Driver) atEachSize(do func()) {
	defer d.Resize(d.width, d.height)
	for _, size := range Sizes {
		d.Resize(size[0], size[1])
		do()
	}
}

// looks has a checksum of what the terminal is sent in each theme. If WARPSTEP_PICTURES
// names a folder, it also saves each there as SVG, for a person to look at.
func (d *Driver) looks(name string) string {
	d.tb.Helper()
	words := []string{fmt.Sprintf("%d×%d", d.width, d.height)}
	for _, theme := range themes {
		words = append(words, fmt.Sprintf("%s %08x", theme.name, crc32.ChecksumIEEE([]byte(d.frame.ANSI(theme.make())))))
		if folder := os.Getenv("WARPSTEP_PICTURES"); folder != "" {
			file := fmt.Sprintf("%s-%d-%s.svg", strings.ReplaceAll(name, "/", "-"), d.width, theme.name)
			if err := os.WriteFile(filepath.Join(folder, file), []byte(d.frame.SVG(theme.make())), 0o600); err != nil {
				d.tb.Fatal(err)
			}
		}
	}
	return strings.Join(words, " ")
}

// Album holds more screens than their text could be kept for: a line of checksums for each.
type Album struct{ lines strings.Builder }

// Add takes the screen as it is.
func (a *Album) Add(d *Driver, name string) {
	d.tb.Helper()
	fmt.Fprintln(&a.lines, name, d.looks(name))
}

// AddSizes takes the screen at each of the Sizes.
func (a *Album) AddSizes(d *Driver, name string) {
	d.tb.Helper()
	d.atEachSize(func() { a.Add(d, name) })
}

// Golden is Driver.Golden for the album.
func (a *Album) Golden(tb testing.TB) {
	tb.Helper()
	golden.RequireEqual(tb, a.lines.String())
}

// Fills fails the test if a large screen leaves more than a quarter of its rows blank in one stretch.
func (d *Driver) Fills() *Driver {
	d.tb.Helper()
	if d.height > Sizes[0][1] && strings.Contains(d.frame.ANSI(canvas.Dark()), strings.Repeat("\n", d.height/4+2)) {
		d.tb.Errorf("much of the screen is blank:\n%s", d.frame)
	}
	return d
}
