package picture

import (
	"fmt"

	"warpstep/kernels/hetero/pipeline"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// drawSlices numbers the slices of a small plan, as the pipeline does.
func (s scene) drawSlices(c canvas.Canvas) {
	plan := pipeline.Plan{Size: pipeline.Extent{M: 2, N: 2, K: 3}, Slice: pipeline.Extent{M: 1, N: 1, K: 1}}
	slice, depth := plan.At(s.position(plan.Slices())), plan.Size.K
	fate := "stays on the GPU"
	if slice.At.K == depth-1 {
		fate = "is complete, and comes down"
	}
	c = caption(c, canvas.Bold.Textf("Slice %d: ", slice.Number), canvas.Muted.Textf("these blocks of A and B go up. The tile of C %s.", fate))
	wide, x := min((c.W-5)/(depth+2*plan.Size.N), 15), 0
	tall := min(c.H/depth, wide/2+1)
	for _, m := range []struct {
		name                       string
		ink                        canvas.Style
		rows, columns, row, column int
	}{
		{"A", canvas.MatrixA, plan.Size.M, depth, slice.At.M, slice.At.K},
		{"B", canvas.MatrixB, depth, plan.Size.N, slice.At.K, slice.At.N},
		{"C, with its slices", canvas.MatrixC, plan.Size.M, plan.Size.N, slice.At.M, slice.At.N},
	} {
		put(c, x, 0, (m.ink | canvas.Bold).Text(m.name))
		for i := range m.rows * m.columns {
			block, label := c.Sub(x+i%m.columns*wide, 1+i/m.columns*tall, wide-1, tall-1), ""
			if m.ink == canvas.MatrixC {
				label = fmt.Sprintf(" %d–%d ", i*depth, (i+1)*depth-1)
			}
			if i == m.row*m.columns+m.column {
				slab(block, m.ink, label)
			} else {
				block.Fill(canvas.Faint, "░")
				middle(block, canvas.Muted.Text(label))
			}
		}
		x += m.columns*wide + 3
	}
}

// bufferInks tell the two buffers of a pair apart.
var bufferInks = [2]canvas.Style{canvas.MatrixA, canvas.MatrixB}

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
		whole.Fill(canvas.Faint, "░")
		middle(whole, canvas.Bold.Text([]string{" A and B ", " C "}[side]))
		for _, x := range []int{centre, right} {
			for i, ink := range bufferInks {
				buffer, name := c.Sub(x, y+i*thick, wide, thick), fmt.Sprint([]string{"input ", "output "}[side], i)
				if i == filled {
					slab(buffer, ink, name+": filling")
				} else {
					buffer.Fill(ink, "░")
					middle(buffer, ink.Text(" "+name+": in use "))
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
			slab(body.Sub(stageWidth+(row+slice)*wide, row*tall, wide-1, max(tall-1, 1)), bufferInks[slice%2], fmt.Sprint(slice))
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
