package course

import (
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"
	"github.com/aymanbagabas/go-udiff"

	"warpstep/lessons"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/picture"
	"warpstep/visual/internal/widget"
)

// codePane shows a listing. It brings lines into view when they are marked, and then scrolls freely.
type codePane struct {
	scroller
	diff bool                   // the dropped lines are shown
	pick func(line int) tea.Cmd // what a click does; may be nil

	centred view
}

// view is what decides where the marked lines fall in a pane.
type view struct {
	marked        lessons.Lines
	width, height int
	diff          bool
}

// draw returns the room that a short listing leaves below itself.
func (p *codePane) draw(c canvas.Canvas, l *listing, marked lessons.Lines) (rest canvas.Canvas) {
	if l == nil {
		return rest
	}
	var note canvas.Line
	if l.before != "" {
		note = canvas.Line{canvas.Good.Textf("+%d ", l.added), canvas.Bad.Textf("−%d", l.removed), canvas.Muted.Text(" from " + l.before)}
	}
	rows := l.wrapped(c.W, p.diff)
	body, rest := widget.Section(c, l.name, note...).SplitTop(len(rows), 1)
	if now := (view{marked, c.W, c.H, p.diff}); now != p.centred {
		top := slices.IndexFunc(rows, func(r wrappedRow) bool { return marked.Hold(r.number) })
		p.centred, p.first = now, top-max(body.H-(marked.Last-marked.First+1), 0)/2
	}
	from, to := p.window(body, len(rows))
	for y, r := range rows[from:to] {
		r.draw(body.Sub(0, y, body.W-1, 1), l.gutter(), marked.Hold(r.number))
	}
	if p.pick != nil {
		body.OnClick(func(_, y int) tea.Cmd { return p.pick(rows[from+y].number) })
	}
	return rest
}

// drawOver puts a picture under a listing that would leave a gap. The listing scrolls if the gap is a little too small.
func (p *codePane) drawOver(c canvas.Canvas, l *listing, marked lessons.Lines, art *figure) {
	const leastGap = 9
	if l != nil && art.name != "" && c.H >= picture.LeastHeight+picture.Rows(art.name) && c.H-len(l.wrapped(c.W, p.diff)) > leastGap {
		p.draw(c.Sub(0, 0, c.W, c.H-picture.Rows(art.name)-1), l, marked)
		art.drawIfRoom(c.Rest())
		return
	}
	p.draw(c, l, marked)
}

func (r wrappedRow) draw(c canvas.Canvas, gutter int, marked bool) {
	number, digits := canvas.Faint.Text(""), gutter-2
	if r.number > 0 && !r.continued {
		number.Text = strconv.Itoa(r.number)
	}
	if marked {
		number.Style = canvas.Accent | canvas.Bold | canvas.Reverse
	}
	c.Fit(0, 0, number.Style.Textf("%*s", digits, number.Text))
	c.Fit(gutter, 0, r.code...)
	switch r.change {
	case udiff.Insert:
		c.Set(digits, 0, (canvas.Good | canvas.Bold).On(canvas.Good), "+")
	case udiff.Delete:
		c.Set(digits, 0, canvas.Bad|canvas.Bold, "−")
		c.Wash(canvas.Bad)
	case udiff.Equal:
	}
	if marked {
		c.From(digits, 0).Wash(canvas.Accent)
	}
}
