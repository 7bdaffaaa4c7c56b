package screentest

import (
	"image/color"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"warpstep/visual/shell"
)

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
