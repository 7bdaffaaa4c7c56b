package watch

import (
	"strconv"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

const stepsWidth = 34

func (s *Screen) stepsPart() part { return part{5, 1, unlimited, s.drawSteps} }

// drawSteps lists the warp's steps round the current one, with their costs.
func (s *Screen) drawSteps(c canvas.Canvas) {
	body := widget.Section(c, "Steps", canvas.Muted.Text("sectors or wavefronts"))
	steps, now := s.main.steps()
	skip := s.main.window.Skip
	first := max(min(now-body.H/3, len(steps)-body.H), 0)
	digits := len(strconv.Itoa(skip + len(steps)))
	for y, one := range steps[first:min(first+body.H, len(steps))] {
		row := body.Row(y)
		s.drawStep(row.From(row.Fit(2, 0, canvas.Faint.Textf("%*d ", digits, skip+first+y+1)), 0), one)
		if first+y == now {
			row.Set(0, 0, canvas.Accent|canvas.Bold, "▶")
			row.Wash(canvas.Accent)
		}
	}
	body.OnWheel(s.stepBy)
	body.OnClick(func(_, y int) tea.Cmd { return s.stepTo(skip + first + y) })
}

func (s *Screen) drawStep(c canvas.Canvas, one step) {
	const nameWidth, meterWidth = 14, 16
	name, rest := c.SplitLeft(nameWidth, 1)
	if one.barrier() {
		name.Fit(0, 0, canvas.Warn.Text(panel.StepGlyph(one.Access)+" barrier"))
		return
	}
	name.Fit(0, 0, panel.Ink(one.array).Text(panel.StepGlyph(one.Access)+" "), canvas.Plain.Text(one.name()))
	style := panel.Grade(float64(one.cost.Actual), float64(one.cost.Ideal))
	meter, rest := rest.From(rest.Fit(0, 0, style.Textf("%2d ", one.cost.Actual)), 0).SplitLeft(meterWidth, 2)
	widget.Meter(meter, style, float64(one.cost.Actual)/access.WarpSize)
	if rest.W >= 30 {
		rest.Fit(0, 0, canvas.Muted.Textf("line %-4d %s", one.Site.Source.Line, s.request(one).Reach()))
	}
}
