package picture

import (
	"math"
	"slices"

	"warpstep/kernels/builtin"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/occupancy"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

const registerBytes = 4

func (s scene) cardName() string {
	if s.Card.Simulated {
		return "The simulated " + widget.ShortCard(s.profile.Name)
	}
	return widget.ShortCard(s.Card.Name)
}

// titledBox draws a titled box, and returns its inside.
func titledBox(c canvas.Canvas, colour canvas.Style, title string) canvas.Canvas {
	widget.Box(c, colour)
	put(c.Inset(1, 0), 0, 0, canvas.Bold.Text(" "+title+" "))
	return c.Inset(2, 1)
}

func (s scene) drawCard(c canvas.Canvas) {
	c = caption(c.Sub(0, 0, c.W, 28), canvas.Muted.Textf("GPU › GPCs (not reported by the driver) › %d TPCs › %d SMs", s.Card.SMs/2, s.Card.SMs))
	chip, sm := c.SplitLeft(max(c.W/2-6, 31), 1)
	chip = titledBox(chip, canvas.Muted, s.cardName())
	thick := 1 + chip.H/16
	chip, memory := chip.SplitBottom(2*thick, 0)
	fillBox(memory.Sub(0, 0, memory.W, thick), canvas.Muted, "L2 cache, "+widget.Bytes(s.Card.L2Bytes))
	fillBox(memory.From(0, thick), canvas.MatrixB, "global memory, "+widget.Bytes(s.profile.MemoryBytes))
	s.drawSMs(chip)
	s.drawSM(titledBox(sm, canvas.Accent, "One SM"))
}

// drawSMs draws each TPC as a pair, as large as the room allows. The first SM is the one that is opened up.
func (s scene) drawSMs(c canvas.Canvas) {
	width, pitch, pairs := 1, 1, arith.Ceil(s.Card.SMs, 2)
	for _, larger := range [][2]int{{2, 1}, {2, 2}} {
		if (c.W+1)/(2*larger[0]+1)*(c.H/larger[1]) >= pairs {
			width, pitch = larger[0], larger[1]
		}
	}
	across := max((c.W+1)/(2*width+1), 1)
	for sm := range s.Card.SMs {
		colour := canvas.Muted
		if sm == 0 {
			colour = canvas.Accent | canvas.Reverse
		}
		cell := c.Sub(sm/2%across*(2*width+1)+sm%2*width, sm/2/across*pitch, width, 1)
		if cell.Fill(colour, "■"); width == 2 {
			put(cell, 0, 0, (colour.On(canvas.Muted + canvas.Style(sm%2))).Text("SM"))
		}
	}
}

func (s scene) drawSM(c canvas.Canvas) {
	p, thick := s.profile, 1+c.H/16
	cores, schedulers := p.FP32Cores, p.Partitions
	c, memory := c.SplitBottom(2*thick, 0)
	fillBox(memory.Sub(0, 0, memory.W, thick), canvas.MatrixC, finding.Count(p.RegistersPerSM)+" registers")
	fillBox(memory.From(0, thick), canvas.MatrixA, "shared memory, "+widget.Bytes(p.SharedBytesPerSM))
	c, key := c.SplitBottom(1, 0)
	middle(key, canvas.Good.Text("●"), canvas.Muted.Textf(" %d CUDA cores, %d Tensor Cores", cores, schedulers))
	for _, part := range c.Columns(schedulers, 1) {
		top, rest := part.SplitTop(thick, thick-1)
		fillBox(top, canvas.Accent, "scheduler")
		rest, tensor := rest.SplitBottom(max(rest.H/3, 1), thick-1)
		fillBox(tensor, canvas.Warn, "Tensor")
		const across = 8
		down, pitch := arith.Ceil(cores/schedulers, across), max(rest.W/across+rest.W%across/(across-1), 1)
		rest = rest.From((rest.W-(across-1)*pitch-1)/2, max(rest.H-down, 0)/2)
		for core := range cores / schedulers {
			rest.Set(core%across*pitch, core/across, canvas.Good, "●")
		}
	}
}

func (s scene) drawThreads(c canvas.Canvas) {
	shapes := []device.Dim3{{X: 16, Y: 8, Z: 1}, {X: 8, Y: 8, Z: 1}, {X: 12, Y: 6, Z: 1}}
	if c.W >= 112 {
		shapes = append(shapes, device.Dim3{X: 32, Y: 8, Z: 1})
	}
	block, chosen := shapes[s.position(len(shapes))], device.Dim3{X: 5, Y: 3}
	index := block.Index(chosen)
	body := widget.Section(c, "Each thread's lane, in a block of "+block.String(),
		canvas.Muted.Textf("%d threads in %s", block.Count(), panel.Plural(arith.Ceil(block.Count(), access.WarpSize), "warp")))
	pitch, tall := min((body.W-16)/block.X, 6), min(max((body.H-3)/block.Y, 1), 2)
	for x := range block.X {
		put(body, 4+x*pitch, 0, canvas.Muted.Textf("%*d", pitch-1, x))
	}
	put(body, 0, 0, canvas.Muted.Text("y\\x"))
	for thread := range block.Count() {
		at, warp := block.At(thread), thread/access.WarpSize
		colour := [...]canvas.Style{canvas.MatrixA, canvas.MatrixB, canvas.MatrixC, canvas.Good}[warp%4]
		style, y := colour.On(colour), 1+at.Y*tall
		if thread == index {
			style = canvas.Lane | canvas.Bold | canvas.Reverse
		}
		body.Sub(4+at.X*pitch, y, pitch, tall).Fill(style, " ")
		put(body, 4+at.X*pitch, y, style.Textf("%*d", pitch-1, thread%access.WarpSize))
		put(body, 0, y, canvas.Muted.Textf("%d", at.Y))
		if thread%access.WarpSize == 0 {
			put(body, 5+block.X*pitch, y, (colour|canvas.Bold).Textf("◀ warp %d", warp))
		}
	}
	put(body, 0, min(2+block.Y*tall, body.H-1), canvas.Lane.Textf("Thread x=%d, y=%d", chosen.X, chosen.Y),
		canvas.Plain.Textf(" is no. %d·%d + %d = %d: warp %d / 32 = %d, lane %d %% 32 = %d.",
			chosen.Y, block.X, chosen.X, index, index, index/access.WarpSize, index, index%access.WarpSize))
}

func (s scene) drawMemories(c canvas.Canvas) {
	levels := []struct {
		name, users string
		colour      canvas.Style
		bytes       int
	}{
		{"registers", "on each SM; a thread's own, and the fastest", canvas.MatrixC, s.Card.RegistersPerSM * registerBytes},
		{"shared memory", "on each SM; a block's, filled by your code", canvas.MatrixA, s.Card.SharedBytesPerSM},
		{"L2 cache", "one for the card; keeps recent global data by itself", canvas.Muted, s.Card.L2Bytes},
		{"global memory", "one for the card; everyone's, and the slowest", canvas.MatrixB, s.profile.MemoryBytes},
	}
	body := widget.Section(c, s.cardName()+"'s memories", canvas.Muted.Text("widths on a logarithmic scale"))
	pitch := min(body.H/len(levels), 6)
	for i, level := range levels {
		width := int(float64(body.W) * widget.LogScale{From: 1 << 10, To: float64(s.profile.MemoryBytes)}.Share(float64(level.bytes)))
		band := body.Sub(0, i*pitch, body.W, max(pitch-1, 2))
		put(band, 0, 0, (level.colour | canvas.Bold).Text(level.name), canvas.Muted.Text("  "+level.users))
		fillBox(band.Sub(0, 1, width, band.H), level.colour, widget.Bytes(level.bytes))
	}
}

// drawLaunch is a diagram: its lengths are in hundredths of the width, and stand for no times.
func (s scene) drawLaunch(c canvas.Canvas) {
	const labelWidth = 11
	body := widget.Section(c, "One launch", canvas.Muted.Text("a diagram of order, not to scale"))
	thick := min(max((body.H-9)/3, 1), 3)
	span := func(y, height, from, to int) canvas.Canvas {
		width := body.W - labelWidth
		return body.Sub(labelWidth+from*width/100, y, to*width/100-from*width/100-1, height)
	}
	host, gpu := 1, 2+thick
	put(body, 0, host+(thick-1)/2, canvas.Bold.Text("host"))
	fillBox(span(host, thick, 0, 20), canvas.MatrixB, "copy A, B")
	fillBox(span(host, thick, 20, 33), canvas.Accent, "launch")
	middle(span(host, thick, 33, 82), canvas.Muted.Text("free, until it waits for C"))
	fillBox(span(host, thick, 82, 100), canvas.MatrixB, "copy C")
	put(body, 0, gpu+(thick-1)/2, canvas.Bold.Text("GPU"))
	fillBox(span(gpu, thick, 0, 20), canvas.MatrixB, "receive")
	fillBox(span(gpu, thick, 30, 82), canvas.Good, "the kernel runs")
	fillBox(span(gpu, thick, 82, 100), canvas.MatrixB, "send")
	for i, timer := range []struct {
		name, measures string
		colour         canvas.Style
		from, to       int
	}{
		{"host timer", "wrong", canvas.Bad, 20, 33},
		{"events", "the kernel's time", canvas.Good, 30, 82},
		{"whole job", "with transfers", canvas.MatrixB, 0, 100},
	} {
		y := gpu + thick + 1 + 2*i
		put(body, 0, y, canvas.Muted.Text(timer.name))
		line := span(y, 1, timer.from, timer.to)
		line.Fill(timer.colour, "─")
		line.Set(0, 0, timer.colour, "├")
		line.Set(line.W-1, 0, timer.colour, "┤")
		middle(line, timer.colour.Text(timer.measures))
	}
}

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
		counts := shown[i].run.Counts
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
