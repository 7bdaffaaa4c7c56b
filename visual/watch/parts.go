package watch

import (
	"cmp"
	"fmt"
	"path/filepath"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/finding"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// request hands a step to the panels.
func (s *Screen) request(of step) panel.Request {
	return panel.Request{Access: of.Access, Array: of.array, Lane: s.lane, PickLane: s.pickLane}
}

func (s *Screen) lanesPart(of *subject, within canvas.Canvas) part {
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
func (s *Screen) memoryPart(of *subject, space ptx.Space) part {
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

// memoryRows is the height that suits the dearest access, so that stepping does not move the panels.
func (r *recording) memoryRows(space ptx.Space) int {
	switch dearest := r.dearest[space]; {
	case space == ptx.Generic:
		return max(r.memoryRows(ptx.Global), r.memoryRows(ptx.Shared))
	case space == ptx.Shared:
		return min(dearest+3, 19)
	case dearest <= 4:
		return 5
	case dearest <= 16:
		return 7
	}
	return 18
}

// position is the line on show.
func (s *subject) position() ptx.Position {
	if now, ok := s.current(); ok {
		return now.Site.Source
	}
	if len(s.target.Sources) > 0 {
		return ptx.Position{File: s.target.Sources[0].Name}
	}
	return ptx.Position{}
}

func (s *Screen) position(of *subject) ptx.Position {
	if s.inStages() {
		return s.story.Moments[s.story.now()].Source
	}
	return of.position()
}

func (s *Screen) lines(of *subject) []canvas.Line { return of.code[s.position(of).File] }

func (s *Screen) sourcePart(of *subject, least int) part {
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
func (s *subject) gutterNote(width int) string {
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
