package watch

import (
	"fmt"
	"path/filepath"

	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

func (s *kernel) name() string { return filepath.Base(s.target.Name) }

// drawCompare shows the kernel before and this one at the same step, over their times and totals.
func (s *Screen) drawCompare(c canvas.Canvas) {
	sides := part{10, 1, unlimited, func(c canvas.Canvas) {
		for i, side := range c.Columns(2, columnGap) {
			if of := []*kernel{s.before, s.main}[i]; of.ready() {
				source, matrices := s.sourcePart(of, 2), s.matricesPart(of, ptx.Global)
				// Both sides get the same heights, so that like stands beside like.
				memory := s.memoryPart(of, ptx.Generic).rows(min(max(c.H/4, 5), c.H-8))
				source.most = unlimited
				stack(side, source, matrices.rows(matrixRows(c.H*2/5)), s.lanesPart(of, side).when(c.H >= 20), memory)
			} else {
				s.drawWaiting(side, of)
			}
		}
	}}
	rows := 4
	if s.main.atomicRequests()+s.before.atomicRequests() > 0 {
		rows++
	}
	times := 2
	if c.H >= 30 {
		times = 4
	}
	stack(c, sides, part{times, 0, times, s.drawTimes}, part{rows, 0, rows, s.drawTotals})
}

// drawTotals sets the two launches' counts side by side.
func (s *Screen) drawTotals(c canvas.Canvas) {
	const title = "Whole launch"
	if s.drawUncounted(c, title, s.main) || s.drawUncounted(c, title, s.before) {
		return
	}
	origin := s.main.counts.Origin
	if s.before.counts.Origin.Estimated() && !origin.Estimated() {
		origin = s.before.counts.Origin
	}
	body := widget.Section(c, title, canvas.Muted.Text(origin.String()))
	for y, row := range []struct {
		name  string
		count func(access.Counters) int64
	}{
		{"global sectors", func(n access.Counters) int64 { return n.GlobalLoadSectors + n.GlobalStoreSectors }},
		{"global requests", func(n access.Counters) int64 { return n.GlobalLoadRequests + n.GlobalStoreRequests }},
		{"shared wavefronts", func(n access.Counters) int64 { return n.SharedLoadWavefronts + n.SharedStoreWavefronts }},
	} {
		drawChange(body.Row(y), row.name, row.count(s.before.counts.Counters), row.count(s.main.counts.Counters))
	}
	if before, after := s.before.atomicRequests(), s.main.atomicRequests(); before+after > 0 {
		drawChange(body.Row(3), "atomic requests", before, after)
	}
}

// atomicRequests are those of the whole launch to global memory, once it has been counted.
func (s *kernel) atomicRequests() (requests int64) {
	for i := 0; s.counts != nil && i < len(s.counts.Arrays); i++ {
		if t := s.counts.Arrays[i]; t.Op == access.Atomic.String() && t.Space == ptx.Global.String() {
			requests += t.Requests
		}
	}
	return requests
}

// drawChange draws a count under each kernel, and by how much it changed.
func drawChange(c canvas.Canvas, name string, before, after int64) {
	const nameWidth, countWidth = 18, 14
	change := canvas.Muted.Text("the same")
	switch {
	case before == 0 && after > 0:
		change = canvas.Muted.Text("new here")
	case after == 0 && before > 0:
		change = canvas.Good.Text("none now")
	case float64(before) > 1.05*float64(after):
		change = (canvas.Good | canvas.Bold).Textf("%.1f× fewer", float64(before)/float64(after))
	case float64(after) > 1.05*float64(before):
		change = canvas.Warn.Textf("%.1f× more", float64(after)/float64(before))
	case before != after:
		change = canvas.Muted.Text("about the same")
	}
	for i, side := range c.Columns(2, columnGap) {
		count := []int64{before, after}[i]
		side.Fit(0, 0, []canvas.Span{canvas.Muted.Text(name), change}[i])
		x := side.Fit(nameWidth, 0, canvas.Plain.Textf("%*s ", countWidth, finding.Count(count)))
		widget.Meter(side.From(x, 0), canvas.Accent, float64(count)/float64(max(before, after, 1)))
	}
}

// costBefore says what the same kind of access cost in the kernel before, if that differs.
func (s *Screen) costBefore(now step) canvas.Line {
	var total access.Totals
	for _, tally := range s.before.tallies() {
		if now.reaches(tally.Array) && tally.Space == now.Space && tally.Site.Op == now.Site.Op && tally.Site.Width == now.Site.Width {
			total.Add(tally.Totals)
		}
	}
	same := total.Cost == total.Requests*int64(now.cost.Actual)
	if bothIdeal := total.Cost == total.Ideal && now.cost.Actual == now.cost.Ideal; same || bothIdeal {
		return nil
	}
	each := fmt.Sprintf("%.3g", float64(total.Cost)/float64(total.Requests))
	return canvas.Line{canvas.Muted.Textf(" In %s, %s takes ", s.before.name(), now.name()), panel.CostColour(total.Cost, total.Ideal).Text(each), canvas.Muted.Text(".")}
}

// brief is one row on a kernel's current step.
func (s *Screen) brief(of *kernel, width int) canvas.Line {
	line := canvas.Line{canvas.Bold.Text(of.name() + ": ")}
	if now, ok := of.current(); ok {
		line = append(line, s.request(now).Brief()...)
	}
	return line.Shortened(width)
}
