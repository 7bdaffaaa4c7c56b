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

// drawSlices numbers the slices of a small plan, as the pipeline does.
func (s scene) drawSlices(c canvas.Canvas) {
	plan := pipeline.Plan{Size: pipeline.Extent{M: 2, N: 2, K: 3}, Slice: pipeline.Extent{M: 1, N: 1, K: 1}}
	slice, depth := plan.At(s.position(plan.Slices())), plan.Size.K
	tileState := "stays on the GPU"
	if slice.At.K == depth-1 {
		tileState = "is copied back"
	}
	c = caption(c, canvas.Bold.Textf("Slice %d: ", slice.Number), canvas.Muted.Textf("these blocks of A and B are copied in. C's tile %s.", tileState))
	wide, x := min((c.W-5)/(depth+2*plan.Size.N), 15), 0
	tall := min(c.H/depth, wide/2+1)
	for _, m := range []struct {
		name                       string
		colour                     canvas.Style
		rows, columns, row, column int
	}{
		{"A", canvas.MatrixA, plan.Size.M, depth, slice.At.M, slice.At.K},
		{"B", canvas.MatrixB, depth, plan.Size.N, slice.At.K, slice.At.N},
		{"C, with its slices", canvas.MatrixC, plan.Size.M, plan.Size.N, slice.At.M, slice.At.N},
	} {
		put(c, x, 0, (m.colour | canvas.Bold).Text(m.name))
		for i := range m.rows * m.columns {
			block, label := c.Sub(x+i%m.columns*wide, 1+i/m.columns*tall, wide-1, tall-1), ""
			if m.colour == canvas.MatrixC {
				label = fmt.Sprintf(" %d–%d ", i*depth, (i+1)*depth-1)
			}
			if i == m.row*m.columns+m.column {
				fillBox(block, m.colour, label)
			} else {
				fill(block, canvas.Faint, "░", canvas.Muted.Text(label))
			}
		}
		x += m.columns*wide + 3
	}
}

// bufferColours tell the two buffers of a pair apart.
var bufferColours = [2]canvas.Style{canvas.MatrixA, canvas.MatrixB}

// drawBuffers shows the four pairs of buffers, and which of each is being filled.
func (s scene) drawBuffers(c canvas.Canvas) {
	thick, filled := min(max(c.H/6, 1), 3), s.position(2)
	wide := min((c.W-19)/3, 28)
	right, top, bottom := c.W-wide, 1, c.H-2*thick-1
	centre := (c.W - wide) / 2
	put(c, 0, 0, canvas.Bold.Text("host memory"))
	put(c, centre, 0, canvas.Bold.Text("host, pinned"))
	put(c, right, 0, canvas.Bold.Text("GPU"))
	c, bottom = c.From(0, top), min(bottom, 6*thick+2)-top
	for side, y := range []int{0, bottom} {
		whole := c.Sub(0, y, wide-4, 2*thick)
		fill(whole, canvas.Faint, "░", canvas.Bold.Text([]string{" A and B ", " C "}[side]))
		for _, x := range []int{centre, right} {
			for i, colour := range bufferColours {
				buffer, name := c.Sub(x, y+i*thick, wide, thick), fmt.Sprint([]string{"input ", "output "}[side], i)
				if i == filled {
					fillBox(buffer, colour, name+": filling")
				} else {
					fill(buffer, colour, "░", colour.Text(" "+name+": in use "))
				}
			}
		}
		for i, gap := range []canvas.Canvas{c.Sub(wide-4, y+thick-1, centre-wide+4, 2), c.Sub(centre+wide, y+thick-1, right-centre-wide, 2)} {
			arrow := gap.Row(1).Inset(1, 0)
			arrow.Fill(canvas.Muted, "─")
			arrow.Set((1-side)*(arrow.W-1), 0, canvas.Muted, []string{"▶", "◀"}[side])
			middle(gap.Row(0), canvas.Plain.Text(string(pipeline.Stages[[]int{i, 4 - i}[side]])))
		}
	}
	shaft := c.Sub(right+wide/2, 2*thick, wide, bottom-2*thick)
	shaft.Sub(0, 0, 1, shaft.H).Fill(canvas.Muted, "│")
	shaft.Set(0, shaft.H-1, canvas.Muted, "▼")
	put(shaft, 2, (shaft.H-1)/2, canvas.Plain.Text(string(pipeline.Compute)))
}

const stageWidth = 12

// drawSchedule is the ideal, in which every stage takes as long.
func (scene) drawSchedule(c canvas.Canvas) {
	const count = 8
	stages := len(pipeline.Stages)
	body := widget.Section(c, "Slice numbers over time", canvas.Muted.Text("if every stage took as long"))
	slots, tall := count+stages-1, pitch(body.From(0, 1), stages, 4)
	wide := (body.W - stageWidth) / slots
	for row, stage := range pipeline.Stages {
		put(body, 0, row*tall+max(tall-2, 0)/2, canvas.Plain.Text(string(stage)))
		for slice := range count {
			fillBox(body.Sub(stageWidth+(row+slice)*wide, row*tall, wide-1, max(tall-1, 1)), bufferColours[slice%2], fmt.Sprint(slice))
		}
	}
	bounds := []int{0, stages - 1, count, slots}
	for i, phase := range []string{" start ", " steady state ", " drain "} {
		drawBrace(body.Sub(stageWidth+bounds[i]*wide, stages*tall, (bounds[i+1]-bounds[i])*wide-1, 1), phase)
	}
}

// drawBrace names what lies above a row.
func drawBrace(c canvas.Canvas, label string) {
	c.Fill(canvas.Muted, "─")
	c.Set(0, 0, canvas.Muted, "└")
	c.Set(c.W-1, 0, canvas.Muted, "┘")
	middle(c, canvas.Plain.Text(label))
}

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
	title := fmt.Sprintf("The %s product in %d slices", widget.Size(r.Size.Generic()), r.Slices)
	if r.Work == "nbody" {
		title = fmt.Sprintf("An N-body step in %d slices", r.Slices)
	}
	longest := max(r.Passes[0].Milliseconds, r.Passes[1].Milliseconds)
	drawPasses(s.section(c, title), r, func(pass hetero.Pass) string { return milliseconds(pass.Milliseconds) },
		func(track canvas.Canvas, pass hetero.Pass, stage pipeline.Stage) {
			track, share := track.SplitLeft(track.W-shareWidth, 0)
			put(share, 0, share.H-1, canvas.Muted.Textf("%4.0f%%", 100*study.Busy(pass, stage)/pass.Milliseconds))
			cellsPerMs, colour := float64(track.W)/longest, canvas.MatrixB
			if stage == pipeline.Compute {
				colour = gpuColour
			}
			track.Sub(0, track.H-1, int(math.Ceil(pass.Milliseconds*cellsPerMs)), 1).Fill(canvas.Faint, "·")
			for x, busy := range busyCells(pass, stage, cellsPerMs, track.W) {
				// A little is left open, so that tracks do not run together.
				height := min(busy, 1) * (float64(track.H) - 0.125)
				for y := 0; float64(y) < height; y++ {
					track.Set(x, track.H-1-y, colour, widget.Spark(height-float64(y)))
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
		for x := max(int(from), 0); span.Stage == stage && x < cells && float64(x) < to; x++ {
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
	computing := func(slice int) (span pipeline.Span) {
		if i := slices.IndexFunc(pass.Timeline, func(s pipeline.Span) bool { return s.Slice == slice && s.Stage == pipeline.Compute }); i >= 0 {
			return pass.Timeline[i]
		}
		return span
	}
	return max(computing(slice).Start-computing(slice-1).End, 0)
}

// drawSliceSteps looks closely at the time around one slice of the product, on one scale for both passes.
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
			if span.Stage != stage {
				continue
			}
			x, colour := cell(span.Start), bufferColours[span.Buffer]
			if block := track.Sub(x, 0, max(cell(span.End)-x, 1), track.H); span.Slice == slice {
				fillBox(block, colour|canvas.Bold, fmt.Sprint(slice))
			} else {
				fill(block, colour, []string{"░", "▒"}[span.Slice%2], colour.Text(fmt.Sprint(span.Slice)))
			}
		}
	})
}
