package picture

import (
	"math"
	"slices"

	"warpstep/kernels/builtin"
	"warpstep/sim/finding"
	"warpstep/sim/occupancy"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// drawTileLimits tries dynamic-tile's launch at several tiles, against the card's limits.
func (s scene) drawTileLimits(c canvas.Canvas) {
	const tileWidth, verdictWidth, floatBytes = 6, 28, 4
	p := s.Card
	sideFor := func(tiles int) int { return int(math.Sqrt(float64(p.SharedBytesPerBlock / floatBytes / tiles))) }
	tiles := slices.Compact(slices.Sorted(slices.Values([]int{4, 8, 16, 24, builtin.DynamicTile(p), 33, 64, sideFor(2), sideFor(1)})))
	body := widget.Section(c, "Which limit binds", canvas.Muted.Text("✗ is over a block's limit"))
	gauges := body.Sub(tileWidth, 0, body.W-tileWidth-verdictWidth, body.H).Columns(2, 1)
	verdicts, pitch := body.From(body.W-verdictWidth+1, 0), min(max((body.H-1)/len(tiles), 1), 3)
	put(body, 0, 0, canvas.Muted.Text("tile"))
	put(gauges[0], 0, 0, canvas.Muted.Text("threads, of "+finding.Count(p.MaxThreadsPerBlock)))
	put(gauges[1], 0, 0, canvas.Muted.Text("shared, of "+finding.Count(p.SharedBytesPerBlock)))
	put(verdicts, 0, 0, canvas.Muted.Text("occupancy, and its limit"))
	for i, tile := range tiles {
		launch, y := builtin.DynamicTileLaunch(s.Size, tile), (i+1)*pitch
		put(body, 0, y, canvas.Bold.Textf("%4d", tile))
		legal := drawGauge(gauges[0].Row(y), launch.Block.Count(), p.MaxThreadsPerBlock)
		if legal = drawGauge(gauges[1].Row(y), launch.SharedBytes, p.SharedBytesPerBlock) && legal; !legal {
			put(verdicts, 0, y, canvas.Bad.Text("cannot be launched"))
			continue
		}
		o := occupancy.Of(p, occupancy.Block{Threads: launch.Block.Count(), Registers: s.Now.Counts.Registers, SharedBytes: launch.SharedBytes})
		x := put(verdicts, 0, y, canvas.Plain.Textf("%3.0f%% ", 100*o.Fraction()), canvas.Muted.Text(string(o.LimitedBy[0])))
		if tile == builtin.DynamicTile(p) {
			put(verdicts, x+1, y, (canvas.Good | canvas.Bold).Text("◀ chosen"))
			body.Row(y).Tint(canvas.Good)
		}
	}
}

// drawGauge shows an amount against its limit, and reports whether it is within.
func drawGauge(c canvas.Canvas, amount, limit int) bool {
	style, mark := canvas.Accent, " "
	if amount > limit {
		style, mark = canvas.Bad, "✗"
	}
	x := put(c, 0, 0, canvas.Plain.Textf("%6s ", finding.Count(amount)), style.Text(mark))
	widget.Meter(c.Sub(x+1, 0, c.W-x-2, 1), style, float64(amount)/float64(limit))
	return amount <= limit
}

func (s scene) drawOccupancy(c canvas.Canvas) {
	shown := s.recordings
	if c.H < 20 {
		shown = shown[len(shown)-1:]
	}
	for i, band := range rows(c, len(shown)) {
		counts := shown[i].evidence.Counts
		put(band, 0, 0, canvas.Bold.Text(shown[i].name), canvas.Muted.Textf(": blocks of %s threads and %s shared bytes",
			finding.Count(counts.Block.Count()), finding.Count(counts.SharedBytes+counts.StaticSharedBytes)))
		panel.DrawOccupancy(band.From(0, 1), counts.Occupancy)
	}
}

func (s scene) drawRoofline(c canvas.Canvas) {
	if s.Roofline == nil {
		widget.Progress{Stage: "Counting every generation"}.Draw(c)
		return
	}
	s.Roofline.Draw(c)
}
