package picture

import (
	"fmt"
	"math"
	"slices"

	"warpstep/kernels/hetero"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/lessons/study"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// drawPasses heads a band for one buffer and one for two, and has each stage's track drawn.
func drawPasses(c canvas.Canvas, r *hetero.Streaming, remark func(hetero.Pass) string, track func(canvas.Canvas, hetero.Pass, pipeline.Stage)) {
	tall := pitch(c.From(0, 2), 2*len(pipeline.Stages), 4)
	for i, pass := range r.Passes {
		used := 1 + tall*len(pipeline.Stages)
		band := c.From(0, i*min(used+1, c.H-used))
		put(band, 0, 0, (canvas.Accent | canvas.Bold).Text([]string{"One buffer  ", "Two buffers "}[i]), canvas.Muted.Text(remark(pass)))
		for row, stage := range pipeline.Stages {
			y := 1 + row*tall
			put(band, 0, y+max(tall-2, 0), canvas.Plain.Text(string(stage)))
			track(band.Sub(stageWidth, y, band.W, max(tall-1, 1)), pass, stage)
		}
	}
}

// drawTimeline has both passes on one scale. A cell may span several slices, so its height is how busy the stage was.
func (s scene) drawTimeline(c canvas.Canvas) {
	const shareWidth = 5
	r := s.Study.Streamings[s.position(2)]
	title := fmt.Sprintf("The %s product in %d slices", widget.Size(r.Size.Size), r.Slices)
	if r.Work == "nbody" {
		title = fmt.Sprintf("An N-body step in %d slices", r.Slices)
	}
	longest := max(r.Passes[0].Milliseconds, r.Passes[1].Milliseconds)
	drawPasses(s.section(c, title), r, func(pass hetero.Pass) string { return milliseconds(pass.Milliseconds) },
		func(track canvas.Canvas, pass hetero.Pass, stage pipeline.Stage) {
			track, share := track.SplitLeft(track.W-shareWidth, 0)
			put(share, 0, share.H-1, canvas.Muted.Textf("%4.0f%%", 100*study.Busy(pass, stage)/pass.Milliseconds))
			cellsPerMs, ink := float64(track.W)/longest, canvas.MatrixB
			if stage == pipeline.Compute {
				ink = gpuInk
			}
			track.Sub(0, track.H-1, int(math.Ceil(pass.Milliseconds*cellsPerMs)), 1).Fill(canvas.Faint, "·")
			for x, busy := range busyCells(pass, stage, cellsPerMs, track.W) {
				// A little is left open, so that tracks do not run together.
				height := min(busy, 1) * (float64(track.H) - 0.125)
				for y := 0; float64(y) < height; y++ {
					track.Set(x, track.H-1-y, ink, widget.Spark(height-float64(y)))
				}
			}
		})
	c.Row(1).Right(0, canvas.Line{canvas.Muted.Text("busy")}.Shortened(c.Row(1).W)...)
}

// busyCells is the share of each cell's time in which a stage worked.
func busyCells(pass hetero.Pass, stage pipeline.Stage, cellsPerMs float64, cells int) []float64 {
	busy := make([]float64, cells)
	for _, span := range pass.Timeline {
		from, to := span.Start*cellsPerMs, span.End*cellsPerMs
		for x := max(int(from), 0); span.Stage == string(stage) && x < cells && float64(x) < to; x++ {
			busy[x] += min(to, float64(x+1)) - max(from, float64(x))
		}
	}
	return busy
}

// extent is when a slice's first stage began, and its last one ended.
func extent(pass hetero.Pass, slice int) (from, to float64) {
	from = math.Inf(1)
	for _, span := range pass.Timeline {
		if span.Slice == slice {
			from, to = min(from, span.Start), max(to, span.End)
		}
	}
	return from, to
}

// idleBefore is how long the GPU had computed nothing when it began on a slice.
func idleBefore(pass hetero.Pass, slice int) float64 {
	computing := func(slice int) (span hetero.Span) {
		if i := slices.IndexFunc(pass.Timeline, func(s hetero.Span) bool { return s.Slice == slice && s.Stage == string(pipeline.Compute) }); i >= 0 {
			return pass.Timeline[i]
		}
		return span
	}
	return max(computing(slice).Start-computing(slice-1).End, 0)
}

// drawSliceSteps looks closely at the time round one slice of the product, on one scale for both passes.
func (s scene) drawSliceSteps(c canvas.Canvas) {
	r := s.Study.Streamings[0]
	slice, window := s.position(r.Slices), 0.0
	for _, pass := range r.Passes {
		from, to := extent(pass, slice)
		window = max(window, 2*(to-from))
	}
	phase := map[int]string{0: ": the start", r.Slices - 1: ": the drain"}[slice]
	body := s.section(c, fmt.Sprintf("Slice %d of 0–%d%s", slice, r.Slices-1, phase))
	drawPasses(body, r, func(pass hetero.Pass) string {
		return fmt.Sprintf("%s across. The GPU waited %.2f ms for it.", milliseconds(window), idleBefore(pass, slice))
	}, func(track canvas.Canvas, pass hetero.Pass, stage pipeline.Stage) {
		from, _ := extent(pass, slice)
		cell := func(ms float64) int { return int(math.Round((ms - max(from-window/4, 0)) / window * float64(track.W))) }
		track.Row(track.H-1).Fill(canvas.Faint, "·")
		for _, span := range pass.Timeline {
			if span.Stage != string(stage) {
				continue
			}
			x, ink := cell(span.Start), bufferInks[span.Buffer]
			if block := track.Sub(x, 0, max(cell(span.End)-x, 1), track.H); span.Slice == slice {
				slab(block, ink|canvas.Bold, fmt.Sprint(slice))
			} else {
				block.Fill(ink, []string{"░", "▒"}[span.Slice%2])
				middle(block, ink.Text(fmt.Sprint(span.Slice)))
			}
		}
	})
}
