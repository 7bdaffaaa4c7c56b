package demo

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strconv"

	"warpstep/kernels/builtin"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
)

// tiling launches dynamic-tile with a tile of any size. The stops past 32 are
// there to be refused: 110 is the tempting sqrt(48 KiB / 4).
var tiling = topic{
	name: "tiling", title: "Tiling", compose: composeTiling,
	knobs: []knob{{setting: tile, name: "tile", key: "t", stops: append(between(2, 33), 110, 256), start: 8}},
}

// Counts come from a problem small enough to count whole and to draw, and times
// from one that fills a card, yet takes a laptop under a second with the worst tile.
const (
	countedSide = 64
	timedSide   = 1024
)

func tiled(side int) *target.Target {
	t := *lookUp("dynamic-tile")
	t.Plan = func(size problem.Size, _ device.Properties) ([]target.Launch, error) {
		return []target.Launch{builtin.DynamicTileLaunch(gemm.SizeOf(size), side)}, nil
	}
	return &t
}

func countTile(ctx context.Context, m Machine, side int) (*launch.Launch, error) {
	counts, err := m.Count(ctx, tiled(side), gemm.Cube(countedSide).Generic())
	if err == nil && counts.Counters.GlobalLoadRequests == 0 {
		return nil, errors.New("the device recorded no loads")
	}
	return counts, err
}

func timeTile(ctx context.Context, m Machine, side int) (float64, error) {
	b, err := bench(ctx, m, gemm.Cube(timedSide), tiled(side))
	if err != nil {
		return 0, err
	}
	return b.Results[0].TFLOPS, nil
}

// checkTile names each limit that a tile breaks. A device would stop at the first.
func checkTile(card device.Properties, side int) (err error) {
	planned, one := builtin.DynamicTileLaunch(gemm.Cube(countedSide), side), device.Dim3{X: 1, Y: 1, Z: 1}
	for _, launch := range []device.Launch{{Grid: one, Block: planned.Block}, {Grid: one, Block: one, SharedBytes: planned.SharedBytes}} {
		if violation := card.Refuse(launch, 0, 0); violation != nil {
			err = errors.Join(err, errors.New(violation.Message))
		}
	}
	if err != nil {
		return illegal("%v\n\nWith a thread for each element, the largest tile is %d.", err, builtin.DynamicTile(card))
	}
	return nil
}

// reuse is how often each element of A and B that is loaded gets multiplied.
func reuse(counts *launch.Launch) float64 {
	var loaded int64
	for _, tally := range counts.Profile.Tallies {
		if tally.Space == ptx.Global && tally.Site.Op == access.Load && tally.Array != "C" {
			loaded += tally.Lanes
		}
	}
	share := float64(counts.Origin.CountedBlocks) / float64(counts.Origin.Blocks)
	return 2 * float64(gemm.Cube(countedSide).MultiplyAdds()) * share / float64(loaded)
}

func composeTiling(l *runner, at setup) scene {
	side, card := at.values[tile], l.machine.Properties()
	number := strconv.Itoa(side)
	s := scene{
		code:    []canvas.Line{source("gemm<<<grid, dim3(", number, ", ", number, "), 2 * ", number, " * ", number, " * sizeof(float)>>>(…);")},
		illegal: checkTile(card, side),
		quiz: view{
			draw: func(c canvas.Canvas) { drawTiles(c, side) }, rows: 2 + countedSide/2,
			sentence: question("How many multiplications use each element that a block loads?"),
		},
	}
	if s.illegal != nil {
		return s
	}
	counts, speed := l.tileCounts.get(side), l.tileSpeeds.timed(side)
	origin := ""
	if counts.ready {
		origin = originWord(counts.value.Origin)
	}
	uses, sectors := figure{pendingText, canvas.Faint, "reuse", origin}, figure{pendingText, canvas.Faint, "sectors", origin}
	limits := func(canvas.Canvas) {}
	if counts.ready {
		uses.text, uses.style = brief(reuse(counts.value))+"×", canvas.Good
		sectors.text, sectors.style = brief(float64(counts.value.Counters.GlobalLoadSectors)), canvas.MatrixA
		limits = func(c canvas.Canvas) { panel.DrawOccupancy(c, counts.value.Occupancy) }
		s.sentence = tileSentence(side, counts.value)
	}
	if err := errors.Join(counts.err, speed.err); err != nil {
		s.sentence = failure("The launch", err)
	}
	plots := charts{l.countChart("Sectors", fmt.Sprintf("%s at %d³", origin, countedSide), at, func(counts *launch.Launch) bar {
		return bar{value: float64(counts.Counters.GlobalLoadSectors), style: canvas.MatrixA}
	})}
	occupancies := l.countChart("Warps in an SM", "", at, func(counts *launch.Launch) bar {
		return bar{value: float64(counts.Occupancy.Warps), style: canvas.Accent}
	})
	if l.card() != "" {
		plots = append(plots, l.tileChart("TFLOP/s", fmt.Sprintf("measured at %d³", timedSide), at, func(side int) bar {
			return bar{value: l.tileSpeeds.get(side).value, style: canvas.Accent}
		}))
	}
	s.figures = []figure{uses, sectors, l.timedFigure(speed, "TFLOP/s")}
	s.views = []view{
		{name: "Overview", draw: func(c canvas.Canvas) { drawTiling(c, s.quiz.draw, plots.draw, limits) }},
		{name: "Chart", draw: plots.draw},
		{name: "Occupancy", draw: func(c canvas.Canvas) { drawOccupancy(c, limits, occupancies.draw) }},
	}
	return s
}

func (l *runner) tileChart(what, origin string, at setup, height func(side int) bar) chart {
	return sweep(what, origin, at, func(s settings) bar {
		if checkTile(l.machine.Properties(), s.values[tile]) != nil {
			return bar{illegal: true}
		}
		return height(s.values[tile])
	})
}

func (l *runner) countChart(what, origin string, at setup, height func(*launch.Launch) bar) chart {
	return l.tileChart(what, origin, at, func(side int) bar {
		if counts := l.tileCounts.get(side); counts.ready {
			return height(counts.value)
		}
		return bar{}
	})
}

func tileSentence(side int, counts *launch.Launch) canvas.Line {
	remark := "."
	switch threads := side * side; {
	case countedSide%side != 0:
		remark = fmt.Sprintf("; %d does not divide %d, so the edge tiles are partly empty.", side, countedSide)
	case threads < access.WarpSize:
		remark = fmt.Sprintf("; a block fills only %d of its warp's 32 lanes.", threads)
	}
	return canvas.Line{
		canvas.Plain.Text("Each element loaded serves "), (canvas.Good | canvas.Bold).Textf("%s multiplications", brief(reuse(counts))),
		canvas.Plain.Textf(", and the %d³ product loads %s sectors%s", countedSide, finding.Count(counts.Counters.GlobalLoadSectors), remark),
	}
}

// drawTiles shows the second block on the diagonal: all that it loads, and the tiles of its first step.
func drawTiles(c canvas.Canvas, side int) {
	rows, columns := image.Rect(0, side, countedSide, 2*side), image.Rect(side, 0, 2*side, countedSide)
	own := rows.Intersect(columns)
	strips := []image.Rectangle{rows, columns, own}
	tiles := []image.Rectangle{own.Sub(image.Pt(side, 0)), own.Sub(image.Pt(0, side)), own}
	notes := []string{"a tile at a time", "a tile at a time", "one block's"}
	for i, column := range c.Columns(len(strips), columnGap) {
		panel.Matrix{
			Title: "ABC"[i : i+1], Note: canvas.Line{canvas.Muted.Text(notes[i])}, Colour: canvas.MatrixA + canvas.Style(i), Rows: countedSide, Columns: countedSide,
			Layers: []panel.Layer{{Mark: panel.BlockTile, Areas: strips[i : i+1]}, {Mark: panel.Touched, Areas: tiles[i : i+1]}},
		}.Draw(column)
	}
}

func drawTiling(c canvas.Canvas, tiles, plots, limits func(canvas.Canvas)) {
	const smallTiles, largeTiles, limitsWidth = 11, 18, 44
	switch {
	case c.H >= largeTiles+9 && c.W >= 160:
		top, bottom := c.SplitTop(largeTiles, 1)
		left, right := top.SplitLeft(3*32+2*columnGap, 2*columnGap)
		tiles(left)
		limits(right)
		plots(bottom)
	case c.H >= smallTiles+7:
		top, bottom := c.SplitTop(smallTiles, 1)
		if c.W >= 110 {
			var right canvas.Canvas
			top, right = top.SplitLeft(c.W-limitsWidth-columnGap, columnGap)
			limits(right)
		}
		tiles(top)
		plots(bottom)
	default:
		tiles(c)
	}
}

func drawOccupancy(c canvas.Canvas, limits, plot func(canvas.Canvas)) {
	const limitsRows, minPlotRows = 8, 7
	if c.H > limitsRows+minPlotRows {
		var bottom canvas.Canvas
		c, bottom = c.SplitTop(limitsRows, 1)
		plot(bottom)
	}
	limits(c)
}
