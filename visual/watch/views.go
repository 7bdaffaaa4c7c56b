package watch

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/arith"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
)

// View is a set of panels.
type View int

// The views.
const (
	Access View = iota
	Tiles
	Reuse
	Warps
	Stages
	Fragments
	Code
	Limits
	Compare
	Findings
)

// ViewNames are the views' names, by View.
var ViewNames = []string{"Access", "Tiles", "Reuse", "Warps", "Stages", "Fragments", "Code", "Limits", "Compare", "Findings"}

// views lists those that have something to show.
func (s *Screen) views() []View {
	views := []View{Access, Tiles, Reuse, Warps, Stages, Fragments, Code, Limits, Compare, Findings}
	return slices.DeleteFunc(views, func(v View) bool {
		return v == Stages && !s.hasStages() || v == Fragments && s.main.mma == nil ||
			v == Compare && s.before == nil || v == Findings && len(s.findings) == 0
	})
}

func (s *Screen) show(view View) tea.Cmd {
	s.view, s.notice, s.scroll = view, "", 0
	if s.hasStages() && view < Warps {
		s.notice = "What the TMA copies and wgmma reads is no access of a warp, so only Stages shows it."
	}
	return s.fetch()
}

func (s *Screen) viewBy(delta int) tea.Cmd {
	views := s.views()
	return s.show(views[arith.Wrap(slices.Index(views, s.view)+delta, len(views))])
}

func (s *Screen) toggleCompare() tea.Cmd {
	if s.view == Compare {
		return s.show(Access)
	}
	return s.show(Compare)
}

// The widths from which panels stand in two columns.
const (
	mediumWidth = 110
	largeWidth  = 170
	columnGap   = 3
)

// matrixRows is the most rows, within a budget, that matrices put to use. Their
// scales are powers of two, and so are the heights that tiles fill.
func matrixRows(budget int) int {
	const headingCaptionAndLegend = 3
	rows := 6
	for grid := 8; grid+headingCaptionAndLegend <= budget; grid *= 2 {
		rows = grid + headingCaptionAndLegend
	}
	return rows
}

func (s *Screen) drawView(c canvas.Canvas) {
	if !slices.Contains(s.views(), s.view) {
		s.drawAccess(c)
		return
	}
	[...]func(canvas.Canvas){
		Access: s.drawAccess, Tiles: s.drawTiles, Reuse: s.drawReuse, Warps: s.drawWarps, Stages: s.drawStages,
		Fragments: s.drawFragments, Code: s.drawCode, Limits: s.drawLimits, Compare: s.drawCompare, Findings: s.drawFindings,
	}[s.view](c)
}

func (s *Screen) drawAccess(c canvas.Canvas) {
	m := s.main
	if c.W >= largeWidth && c.H >= 30 {
		s.drawLargeAccess(c)
		return
	}
	source, memory := s.sourcePart(m, 4), s.memoryPart(m, ptx.Generic)
	if memory.least = min(memory.most, 6, c.H-13); c.W >= mediumWidth {
		source = source.beside(stepsWidth, s.drawSteps)
	}
	stack(c, source, s.matricesPart(m, ptx.Global).rows(matrixRows(c.H*2/5)), s.lanesPart(m, c), memory)
}

func (s *Screen) drawLargeAccess(c canvas.Canvas) {
	m := s.main
	left, right := c.SplitLeft(c.W-max(106, c.W/2)-columnGap, columnGap)
	matrices, lanes := s.matricesPart(m, ptx.Global), s.lanesPart(m, right)
	sectors, banks := s.memoryPart(m, ptx.Global), s.memoryPart(m, ptx.Shared)
	if len(m.arrays(ptx.Shared)) > 0 {
		stack(left, s.sourcePart(m, 8), s.warpsPart(6, 1), s.limitsPart())
		stack(right, matrices.rows(matrixRows(c.H*2/5)), lanes, sectors, banks, s.matricesPart(m, ptx.Shared))
		return
	}
	roomy := sectors.most < c.H/4
	stack(left, s.sourcePart(m, 8), s.stepsPart().when(!roomy), s.limitsPart())
	stack(right, matrices.rows(matrixRows(c.H/2)), lanes, sectors, s.stepsPart().when(roomy))
}

func (s *Screen) drawTiles(c canvas.Canvas) {
	matrices, shared := s.matricesPart(s.main, ptx.Global), s.matricesPart(s.main, ptx.Shared)
	if shared.draw == nil || c.H < 28 {
		stack(c, matrices.rows(matrixRows(c.H)), s.lanesPart(s.main, c), s.sourcePart(s.main, 3))
		return
	}
	stack(c, matrices.rows(matrixRows(c.H-7)), shared, s.lanesPart(s.main, c).when(c.H >= 36))
}

func (s *Screen) drawReuse(c canvas.Canvas) {
	global, shared := s.heatPart(ptx.Global), s.heatPart(ptx.Shared)
	budget := c.H
	if shared.draw != nil {
		if budget, shared.most = c.H-7, 6; c.H >= 40 {
			shared.most = 10
		}
	}
	source := s.sourcePart(s.main, 3)
	if traffic := s.trafficPart(); c.W >= largeWidth && traffic.draw != nil && c.H >= 30+traffic.least {
		source = source.beside(c.W/2, traffic.draw)
		source.least = traffic.least
	}
	stack(c, global.rows(matrixRows(min(budget, 19))), shared, source)
}

// contextPart is the source, and beside it whatever the width has room for.
func (s *Screen) contextPart(c canvas.Canvas) part {
	source, matrices := s.sourcePart(s.main, 4), s.matricesPart(s.main, ptx.Global)
	switch {
	case c.W >= largeWidth && matrices.draw != nil:
		source.most = unlimited
		return source.beside(c.W/2, matrices.draw)
	case c.W >= mediumWidth:
		return source.beside(stepsWidth, s.drawSteps)
	}
	return source
}

func (s *Screen) drawWarps(c canvas.Canvas) {
	stack(c, s.contextPart(c), s.warpsPart(6, 8), s.lanesPart(s.main, c).when(c.H >= 28))
}

func (s *Screen) warpsPart(least, share int) part {
	m := s.main
	most := len(m.window.Warps) + 2
	return part{min(least, most), share, most, panel.Warps{
		Trace: m.window.Trace.Trace, Columns: m.window.columns, Warp: m.at.warp, Step: m.at.step - m.window.Skip,
		Pick: func(warp, step int) tea.Cmd { return s.moveTo(cursor{m.at.block, warp, m.window.Skip + step}) },
	}.Draw}
}

func (s *Screen) drawFragments(c canvas.Canvas) {
	rows := s.main.mma.Rows()
	fragments := part{min(rows, c.H), 1, rows, func(c canvas.Canvas) { s.main.mma.Draw(c, s.main.at.warp, s.lane, s.pickLane) }}
	stack(c, fragments, s.contextPart(c), s.memoryPart(s.main, ptx.Generic))
}

func (s *Screen) drawCode(c canvas.Canvas) {
	source := s.sourcePart(s.main, 4)
	source.most = unlimited
	switch {
	case c.W >= largeWidth:
		source = source.beside(c.W*2/5, func(c canvas.Canvas) { stack(c, s.trafficPart(), s.stepsPart()) })
	case c.W >= mediumWidth+20:
		source = source.beside(stepsWidth, s.drawSteps)
	}
	stack(c, source, part{6, 1, unlimited, s.drawSteps}.when(c.W < mediumWidth+20 && c.H > len(s.lines(s.main))+8))
}
