package picture

import (
	"fmt"
	"slices"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/lessons"
	"warpstep/lessons/panels"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

var matrixColours = map[problem.Role]canvas.Style{gemm.A: canvas.MatrixA, gemm.B: canvas.MatrixB, gemm.C: canvas.MatrixC}

// drawLevels nests the levels of a cluster, with the capstone's function for each.
func (scene) drawLevels(c canvas.Canvas) {
	pad := min(c.H/24, 1)
	frame := func(c canvas.Canvas, colour canvas.Style, level, job string) canvas.Canvas {
		widget.Box(c, colour)
		put(c.Inset(1, 0), 1, 0, (colour | canvas.Bold).Text(" "+level+" "), canvas.Muted.Text(job+" "))
		return c.Inset(2, 1+pad)
	}
	cluster := frame(c.Sub(0, 0, c.W, 30), canvas.Accent, "cluster", "matmatdist: ranks exchange panels")
	node, others := cluster.SplitLeft(cluster.W-11, 1)
	for _, other := range rows(others, 3) {
		widget.Box(other, canvas.Faint)
		middle(other, canvas.Muted.Text("node"))
	}
	node = frame(node, canvas.MatrixC, "node", "matmatgpu3: the CPU and GPU share columns")
	cpu, gpu := node.SplitLeft(node.W*2/3, 1)
	middle(frame(gpu, gpuColour, "GPU", "kernel2"), canvas.Plain.Text("shared tiles"))
	cpu = frame(cpu, cpuColour, "multicore", "matmatthread")
	for _, core := range cpu.Columns(2, 1) {
		core = frame(core, canvas.MatrixB, "core", "")
		core = core.From(0, max(core.H-2, 0)/2)
		middle(core.Row(0), canvas.Muted.Text("matmatblock"))
		middle(core.Row(1), canvas.Muted.Text("matmatikj"))
	}
}

// rankAreas divides the canvas as the grid is, and lists the parts by rank.
func rankAreas(c canvas.Canvas, e *panels.Exchange, gapX int) (parts []canvas.Canvas) {
	tall := (c.H + 1) / e.Grid.Rows
	for row := range e.Grid.Rows {
		parts = append(parts, c.Sub(0, row*tall, c.W, tall-1).Columns(e.Grid.Columns, gapX)...)
	}
	return parts
}

// drawMatrix shades each rank's block of a matrix, and has its label drawn.
func drawMatrix(c canvas.Canvas, e *panels.Exchange, matrix problem.Role, label func(canvas.Canvas, panels.Block)) {
	put(c, 0, 0, (matrixColours[matrix] | canvas.Bold).Text(string(matrix)))
	parts := rankAreas(c.From(0, 1), e, 1)
	for _, block := range e.Owned {
		if block.Matrix == matrix {
			parts[block.Owner].Fill(canvas.Faint, "░")
			label(parts[block.Owner], block)
		}
	}
}

func (s scene) drawBlocks(c canvas.Canvas) {
	e := s.Study.Exchange
	rank := s.position(e.Grid.Rows * e.Grid.Columns)
	body := s.section(c, fmt.Sprintf("What rank %d owns, at %v", rank, e.Size))
	for i, part := range body.Sub(0, 0, body.W, body.W/4).Columns(3, 3) {
		drawMatrix(part, e, []problem.Role{gemm.A, gemm.B, gemm.C}[i], func(c canvas.Canvas, block panels.Block) {
			if block.Owner == rank {
				fillBox(c, matrixColours[block.Matrix], fmt.Sprint(block.Rows, "×", block.Columns))
			} else {
				middle(c, canvas.Muted.Textf(" %d ", block.Owner))
			}
		})
	}
}

// drawPanels shows one step: the panels within A and B, and the messages that carry them.
func (s scene) drawPanels(c canvas.Canvas) {
	e := s.Study.Exchange
	step := s.position(e.Steps)
	sent := slices.DeleteFunc(slices.Clone(e.Transfers), func(t panels.Transfer) bool { return t.Step != step })
	first := sent[slices.IndexFunc(sent, func(t panels.Transfer) bool { return t.Panel.Matrix == gemm.B })].Panel
	body := s.section(c, fmt.Sprintf("Step %d of %d: k from %d to %d", step+1, e.Steps, first.Row, first.Row+first.Rows-1))
	matrices, ranks := body.Sub(0, 0, body.W, body.W/4).SplitLeft(body.W*11/20, 3)
	for i, part := range matrices.Columns(2, 3) {
		drawMatrix(part, e, []problem.Role{gemm.A, gemm.B}[i], func(c canvas.Canvas, block panels.Block) {
			for _, t := range sent {
				if p := t.Panel; p.Matrix == block.Matrix && t.From == block.Owner {
					x, y := (p.Column-block.Column)*c.W/block.Columns, (p.Row-block.Row)*c.H/block.Rows
					c.Sub(x, y, arith.Ceil(p.Columns*c.W, block.Columns), arith.Ceil(p.Rows*c.H, block.Rows)).Fill(matrixColours[p.Matrix], "█")
				}
			}
			middle(c, canvas.Plain.Textf(" %d ", block.Owner))
		})
	}
	put(ranks, 0, 0, canvas.Bold.Text("Ranks"), canvas.Muted.Textf(", with %d messages", len(sent)))
	drawRanks(ranks.From(0, 1), e, sent)
}

// drawRanks puts an arrow on the side of each rank from which a panel arrives.
func drawRanks(c canvas.Canvas, e *panels.Exchange, sent []panels.Transfer) {
	const gap = 7
	parts := rankAreas(c, e, gap)
	for rank, part := range parts {
		colour, doing := canvas.Faint, canvas.Line{canvas.Muted.Text("receives")}
		for _, matrix := range []problem.Role{gemm.A, gemm.B} {
			if slices.ContainsFunc(sent, func(t panels.Transfer) bool { return t.From == rank && t.Panel.Matrix == matrix }) {
				colour, doing[0] = canvas.Accent, canvas.Plain.Text("sends")
				doing = append(doing, (matrixColours[matrix] | canvas.Bold).Text(" "+string(matrix)))
			}
		}
		widget.Box(part, colour)
		middle(part.Row(0), canvas.Bold.Textf(" rank %d ", rank))
		middle(part, doing...)
	}
	wide, tall := parts[0].W+gap, parts[0].H+1
	for _, t := range sent {
		row, column := e.Grid.Place(t.To)
		x, y, arrows := (column+1)*wide-gap+1, row*tall+parts[0].H/2, []string{"◀─A──", "──A─▶"}
		if t.Panel.Matrix == gemm.B {
			x, y, arrows = column*wide+parts[0].W/2-1, (row+1)*tall-1, []string{"▲ B", "▼ B"}
		}
		switch style := matrixColours[t.Panel.Matrix] | canvas.Bold; {
		case t.From > t.To:
			put(c, x, y, style.Text(arrows[0]))
		case t.Panel.Matrix == gemm.A:
			put(c, x-wide, y, style.Text(arrows[1]))
		default:
			put(c, x, y-tall, style.Text(arrows[1]))
		}
	}
}

// drawMessages is the bytes that each rank sent to each other.
func (s scene) drawMessages(c canvas.Canvas) {
	const labelWidth = 12
	e := s.Study.Exchange
	ranks := e.Grid.Rows * e.Grid.Columns
	body := s.section(c, "Bytes of A and of B sent")
	wide, tall := min((body.W-labelWidth)/ranks, 16), pitch(body.From(0, 1), ranks, 2)
	table, heads := append(widget.Table{-labelWidth}, slices.Repeat([]int{wide}, ranks)...), []canvas.Span{{}}
	for from := range ranks {
		heads = append(heads, canvas.Muted.Textf("to %d", from))
		cells, bytes := slices.Repeat([]canvas.Span{canvas.Faint.Text("·")}, ranks), make([]int, ranks)
		for _, t := range e.Transfers {
			if t.From == from {
				bytes[t.To] += t.Bytes
				cells[t.To] = matrixColours[t.Panel.Matrix].Textf("%s: %s", t.Panel.Matrix, lessons.Number(float64(bytes[t.To])))
			}
		}
		put(body, 0, 1+tall/2+from*tall, table.Row(slices.Insert(cells, 0, canvas.Plain.Textf("from rank %d", from))...)...)
	}
	put(body, 0, 0, table.Row(heads...)...)
	if rest := body.From(0, 2+ranks*tall); rest.H >= MinHeight {
		s.drawBlocks(rest)
	}
}
