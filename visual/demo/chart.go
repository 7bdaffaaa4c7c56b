package demo

import (
	"cmp"
	"math"
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// chart has a bar for each stop of the selected knob.
type chart struct {
	what, origin string
	at           setup
	bars         []bar
}

type bar struct {
	value   float64 // 0 until it is known
	style   canvas.Style
	illegal bool
	outlier bool // it is of another kind, and may run off the scale rather than flatten the rest
}

// sweep makes a chart by trying each stop.
func sweep(what, origin string, at setup, try func(settings) bar) chart {
	swept := chart{what: what, origin: origin, at: at}
	for _, value := range at.knob.stops {
		swept.bars = append(swept.bars, try(at.turned(at.knob.setting, value)))
	}
	return swept
}

// charts are one of counts and, with a GPU, one of speeds.
type charts []chart

// draw puts them side by side, or one over the other. Short of room for either, it keeps to the first.
func (all charts) draw(c canvas.Canvas) {
	const minRows = 6
	switch count := len(all); {
	case c.W/count-columnGap >= len(all[0].bars) && (c.W > 6*c.H || c.H < count*minRows):
		for i, column := range c.Columns(count, columnGap) {
			all[i].draw(column)
		}
	case c.H >= count*minRows:
		for i, one := range all {
			one.draw(c.Sub(0, i*c.H/count, c.W, c.H/count))
		}
	default:
		all[0].draw(c)
	}
}

func (ch chart) draw(c canvas.Canvas) {
	const widestPitch = 14
	body := widget.Section(c, ch.what+" by "+ch.at.knob.name, canvas.Muted.Text(ch.origin))
	pitch := min(body.W/len(ch.bars), widestPitch)
	if pitch == 0 || body.H < 3 {
		return
	}
	body = body.From((body.W-pitch*len(ch.bars))/2, 0)
	thickness := max(pitch-1-pitch/6, 1)
	tallest := ch.tallest()
	tops := make([]int, len(ch.bars))
	for stop, b := range ch.bars {
		column := body.Sub(stop*pitch, 0, pitch, body.H)
		tops[stop] = b.draw(column.Sub(0, 0, thickness, body.H-1), tallest, stop == ch.current())
		column.OnClick(func(int, int) tea.Cmd { return ch.at.pickStop(stop) })
	}
	ch.label(labels{body, pitch, thickness, make([]bool, body.W*body.H)}, tops)
}

func (ch chart) tallest() float64 {
	var ordinary, all float64
	for _, b := range ch.bars {
		if all = max(all, b.value); !b.outlier {
			ordinary = max(ordinary, b.value)
		}
	}
	return cmp.Or(ordinary, all)
}

// current is the stop that the knob stands at, or -1 for a typed index.
func (ch chart) current() int {
	if ch.at.knob.overridden(ch.at.settings) {
		return -1
	}
	return ch.at.knob.stop(ch.at.settings)
}

// label names the current bar and gives its value, and the others' as far as there is room.
func (ch chart) label(l labels, tops []int) {
	k, current := ch.at.knob, ch.current()
	roomy := !slices.ContainsFunc(ch.bars, func(b bar) bool { return len(brief(b.value)) > l.pitch*2/3 })
	put := func(stop int, style canvas.Style) {
		l.put(stop, l.H-1, style, k.label(stop))
		if value := ch.bars[stop].value; value > 0 && (stop == current || roomy) {
			l.put(stop, tops[stop]-1, style, brief(value))
		}
	}
	if current >= 0 {
		put(current, canvas.Accent|canvas.Bold|canvas.Reverse)
	}
	for stop, value := range k.stops {
		if stop != current && (l.pitch > 2 || value%4 == 0) {
			put(stop, canvas.Muted)
		}
	}
}

// draw leaves the top row free for a label, and returns the bar's first row.
func (b bar) draw(c canvas.Canvas, tallest float64, current bool) int {
	if b.illegal {
		c.Set((c.W-1)/2, c.H-1, canvas.Bad, "✗")
	}
	if b.value == 0 {
		return c.H
	}
	style := b.style
	if current {
		style = canvas.Plain
	}
	eighths := max(int(math.Round(min(b.value/tallest, 1)*float64(8*(c.H-1)))), 1)
	top := c.H - (eighths+7)/8
	c.From(0, top).Fill(style, "█")
	if b.value > tallest {
		c.Row(top).Fill(style, "▲")
	} else if eighths%8 > 0 {
		c.Row(top).Fill(style, widget.Spark(float64(eighths%8)/8))
	}
	return top
}

// labels centres texts on bars, and leaves out any that would touch an earlier one.
type labels struct {
	canvas.Canvas
	pitch, thickness int
	taken            []bool // by cell
}

func (l labels) put(stop, y int, style canvas.Style, text string) {
	width := canvas.Width(text)
	x := max(min(stop*l.pitch+(l.thickness-width)/2, l.W-width), 0)
	cells := l.taken[y*l.W:][max(x-1, 0):min(x+width+1, l.W)]
	if slices.Contains(cells, true) {
		return
	}
	for i := range width {
		l.taken[y*l.W+x+i] = true
	}
	l.Text(x, y, style, text)
}
