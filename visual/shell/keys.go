package shell

import (
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// Key is declared once: it is what the key does, its entry in the help line and
// in the overlay, and what a click on that entry does.
type Key struct {
	binding key.Binding
	do      func(index int) tea.Cmd // index is that of the pressed key in the binding
	detail  string
	minor   bool
	paired  bool
}

// Bind gives keys, named as tea.KeyPressMsg.String names them, one action. The
// help line shows "label verb".
func Bind(label, verb string, do func() tea.Cmd, keys ...string) Key {
	return Choose(label, verb, func(int) tea.Cmd { return do() }, keys...)
}

// Choose is Bind for keys that pick among things, such as the digits: the
// action is told which of them was pressed.
func Choose(label, verb string, do func(index int) tea.Cmd, keys ...string) Key {
	return Key{binding: key.NewBinding(key.WithKeys(keys...), key.WithHelp(label, verb)), do: do, detail: verb}
}

// Pair is Bind for opposites. The keys alternate between those that go back,
// for which the action gets -1, and those that go on, for which it gets 1.
func Pair(label, verb string, do func(delta int) tea.Cmd, keys ...string) Key {
	pair := Choose(label, verb, func(index int) tea.Cmd { return do(index%2*2 - 1) }, keys...)
	pair.paired = true
	return pair
}

// Explain gives the overlay a longer text than the verb.
func (k Key) Explain(detail string) Key {
	k.detail = detail
	return k
}

// Minor keeps the key out of the help line: only the overlay lists it.
func (k Key) Minor() Key {
	k.minor = true
	return k
}

// When switches the key off, and hides it, unless the condition holds.
func (k Key) When(enabled bool) Key {
	k.binding.SetEnabled(enabled)
	return k
}

// Names lists the keys that trigger the action.
func (k Key) Names() []string { return k.binding.Keys() }

const helpGap = 2

func (k Key) entry() canvas.Line {
	help := k.binding.Help()
	return canvas.Line{(canvas.Accent | canvas.Bold).Text(help.Key), canvas.Muted.Text(" " + help.Desc)}
}

// drawHelpLine lists the shell's own keys on the right, and on the left as many
// of the screen's as fit, in their order.
func drawHelpLine(c canvas.Canvas, keys, own []Key) {
	for _, k := range slices.Backward(own) {
		if !k.minor {
			x := c.W - k.entry().Width()
			drawEntry(c, x, k)
			c = c.Sub(0, 0, x-helpGap, 1)
		}
	}
	x := 0
	for _, k := range keys {
		if !k.minor && x+k.entry().Width() <= c.W {
			x = drawEntry(c, x, k) + helpGap
		}
	}
}

func drawEntry(c canvas.Canvas, x int, k Key) int {
	end := c.Spans(x, 0, k.entry()...)
	c.Sub(x, 0, end-x, 1).OnClick(func(column, _ int) tea.Cmd {
		if k.paired && column > 0 {
			return k.do(1)
		}
		return k.do(0)
	})
	return end
}

// drawOverlay lists every key over the screen, in two columns if one is too long.
func drawOverlay(c canvas.Canvas, keys []Key) {
	labelWidth, detailWidth := 0, 0
	for _, k := range keys {
		labelWidth = max(labelWidth, canvas.Width(k.binding.Help().Key))
		detailWidth = max(detailWidth, canvas.Width(k.detail))
	}
	columns := (len(keys)-1)/(c.H-4) + 1
	rows := arith.Ceil(len(keys), columns)
	inside := widget.Dialog(c, columns*(labelWidth+detailWidth+2*helpGap)-helpGap, rows, "Keys")
	for i, k := range keys {
		row := inside.Columns(columns, helpGap)[i/rows].Row(i % rows)
		row.Fit(0, 0, k.entry()[0])
		row.Fit(labelWidth+helpGap, 0, canvas.Plain.Text(k.detail))
	}
}
