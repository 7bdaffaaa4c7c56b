package watch

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// part is a panel in a stack. It gets its least rows, and of the rest a share, up to its most.
type part struct {
	least, share, most int
	draw               func(canvas.Canvas)
}

const unlimited = 1 << 16

// stack draws panels one under another, with blank rows between them if there
// is room. Short of room it drops the last ones.
func stack(c canvas.Canvas, parts ...part) {
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.draw == nil })
	rows, spare := []int{}, c.H
	for _, p := range parts {
		if spare < p.least {
			break
		}
		rows, spare = append(rows, p.least), spare-p.least
	}
	gap := 0
	if spare > len(rows) {
		gap, spare = 1, spare-len(rows)+1
	}
	for before := -1; spare > 0 && spare != before; {
		before = spare
		for i := range rows {
			more := min(parts[i].share, parts[i].most-rows[i], spare)
			rows[i], spare = rows[i]+more, spare-more
		}
	}
	for i := range rows {
		var top canvas.Canvas
		top, c = c.SplitTop(rows[i], gap)
		parts[i].draw(top)
	}
}

// when drops a part unless the condition holds.
func (p part) when(condition bool) part {
	if !condition {
		return part{}
	}
	return p
}

// rows fixes a part's height.
func (p part) rows(rows int) part {
	p.least, p.most = rows, rows
	return p
}

// beside puts another panel, of a given width, to a part's right.
func (p part) beside(width int, draw func(canvas.Canvas)) part {
	left := p.draw
	p.draw = func(c canvas.Canvas) {
		first, second := c.SplitLeft(c.W-width-columnGap, columnGap)
		left(first)
		draw(second)
	}
	return p
}

// request hands a step to the panels.
func (s *Screen) request(of step) panel.Request {
	return panel.Request{Access: of.Access, Array: of.array, Lane: s.lane, PickLane: s.pickLane}
}

func (s *Screen) lanesPart(of *kernel, within canvas.Canvas) part {
	rows := 3
	if within.W >= 102 {
		rows = 4
	}
	return part{rows, 0, rows, func(c canvas.Canvas) {
		if now, ok := of.current(); ok {
			request := s.request(now)
			request.Remark = "· " + now.name()
			request.DrawLanes(c)
		} else {
			widget.Section(c, "Lanes", canvas.Muted.Text("none active"))
		}
	}}
}

// memoryPart shows the sectors or banks of the warp's nearest access to a space.
// For ptx.Generic that is either.
func (s *Screen) memoryPart(of *kernel, space ptx.Space) part {
	match := inSpace(space)
	if space == ptx.Generic {
		match = func(s step) bool { return !s.barrier() }
	}
	return part{4, 2, of.window.memoryRows(space), func(c canvas.Canvas) {
		steps, now := of.steps()
		index := of.nearest(match)
		if index < 0 {
			widget.Section(c, map[bool]string{true: "Banks", false: "Sectors"}[space == ptx.Shared], canvas.Muted.Text("no such access nearby"))
			return
		}
		request := s.request(steps[index])
		if index != now {
			request.Remark = fmt.Sprint("of step ", of.window.Skip+index+1)
		}
		if request.Space == ptx.Global {
			request.DrawSectors(c)
		} else {
			request.DrawBanks(c)
		}
	}}
}

// memoryRows is the height that suits the costliest access, so that stepping does not move the panels.
func (r *recording) memoryRows(space ptx.Space) int {
	switch maxCost := r.maxCost[space]; {
	case space == ptx.Generic:
		return max(r.memoryRows(ptx.Global), r.memoryRows(ptx.Shared))
	case space == ptx.Shared:
		return min(maxCost+3, 19)
	case maxCost <= 4:
		return 5
	case maxCost <= 16:
		return 7
	}
	return 18
}

// position is the line on show.
func (s *Screen) position(of *kernel) ptx.Position {
	switch now, ok := of.current(); {
	case s.inStages():
		return s.pipeline.Steps[s.pipeline.now()].Source
	case ok:
		return now.Site.Source
	case len(of.target.Sources) > 0:
		return ptx.Position{File: of.target.Sources[0].Name}
	}
	return ptx.Position{}
}

func (s *Screen) lines(of *kernel) []canvas.Line { return of.code[s.position(of).File] }

func (s *Screen) sourcePart(of *kernel, least int) part {
	return part{least, 2, max(len(s.lines(of))+1, least), func(c canvas.Canvas) {
		at := s.position(of)
		source := panel.Source{
			Name: filepath.Base(cmp.Or(at.File, of.target.Name)), Lines: s.lines(of), Current: at.Line, Centre: at.Line,
			Costs: of.lineCosts(at.File), Note: of.gutterNote(c.W),
		}
		if s.inStages() { // the costs are of accesses, and may be a GPU's
			source.Costs, source.Note = nil, ""
		}
		if of == s.main {
			if s.view != Findings {
				source.Centre = s.scrolled(at.Line, len(source.Lines), c.H-1)
				c.OnWheel(s.scrollBy)
			}
			source.Faults = s.faultLines(at.File)
			source.Pick = func(line int) tea.Cmd { return s.pickLine(at.File, line) }
		}
		source.Draw(c)
	}}
}

// scrolled gives the line in the middle of the source, and keeps the scroll from running past its ends.
func (s *Screen) scrolled(current, lines, rows int) int {
	within := func(line int) int { return max(min(line, lines-rows/2), (rows+1)/2) }
	centre := within(within(current) + s.scroll)
	s.scroll = centre - within(current)
	return centre
}

// gutterNote says what the gutter holds, as fully as the width allows.
func (s *kernel) gutterNote(width int) string {
	if len(s.tallies()) == 0 || width < 50 {
		return ""
	}
	note := "sectors / request"
	if len(s.arrays(ptx.Shared)) > 0 {
		note = "sectors or wavefronts / request"
	}
	if origin := s.counts.Origin; origin.Estimated() && width >= 76 {
		note += fmt.Sprintf(", in %d of %s blocks", origin.CountedBlocks, finding.Count(origin.Blocks))
	} else if origin.Estimated() {
		note += ", sampled"
	}
	return note
}

const stepsWidth = 34

func (s *Screen) stepsPart() part { return part{5, 1, unlimited, s.drawSteps} }

// drawSteps lists the warp's steps around the current one, with their costs.
func (s *Screen) drawSteps(c canvas.Canvas) {
	body := widget.Section(c, "Steps", canvas.Muted.Text("sectors or wavefronts"))
	steps, now := s.main.steps()
	skip := s.main.window.Skip
	digits := len(strconv.Itoa(skip + len(steps)))
	widget.List(body, len(steps), now, func(row canvas.Canvas, i int) {
		s.drawStep(row.From(row.Fit(2, 0, canvas.Faint.Textf("%*d ", digits, skip+i+1)), 0), steps[i])
	}, func(i int) tea.Cmd { return s.stepTo(skip + i) })
	body.OnWheel(s.stepBy)
}

func (s *Screen) drawStep(c canvas.Canvas, one step) {
	const nameWidth, meterWidth = 14, 16
	name, rest := c.SplitLeft(nameWidth, 1)
	if one.barrier() {
		name.Fit(0, 0, canvas.Warn.Text(panel.StepGlyph(one.Access)+" barrier"))
		return
	}
	name.Fit(0, 0, panel.Colour(one.array).Text(panel.StepGlyph(one.Access)+" "), canvas.Plain.Text(one.name()))
	style := panel.CostColour(one.cost.Actual, one.cost.Ideal)
	meter, rest := rest.From(rest.Fit(0, 0, style.Textf("%2d ", one.cost.Actual)), 0).SplitLeft(meterWidth, 2)
	widget.Meter(meter, style, float64(one.cost.Actual)/access.WarpSize)
	if rest.W >= 30 {
		rest.Fit(0, 0, canvas.Muted.Textf("line %-4d %s", one.Site.Source.Line, s.request(one).AddressRange()))
	}
}
