package picture

import (
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// drawLoopOrder follows the inner loop through a small B, whose rows are two cache lines each.
func (s scene) drawLoopOrder(c canvas.Canvas) {
	const rows, lineFloats, linesPerRow = 8, 16, 2
	reads := (s.position(rows)+3)%rows + 1
	c = caption(c, canvas.Muted.Textf("The inner loop after %s of B. ", panel.Plural(reads, "read")),
		canvas.MatrixB.Text("█"), canvas.Muted.Text(" used  "), canvas.Bad.Text("░"), canvas.Muted.Text(" fetched with it"))
	for side, part := range c.Columns(2, 3) {
		order, lines := "i-j-k: down a column", reads
		if side == 1 {
			order, lines = "i-k-j: along a row", 1
		}
		body := widget.Section(part, order)
		wide, tall := max((body.W-1)/(linesPerRow*lineFloats), 1), pitch(body.From(0, 2), rows, 2)
		for row := range rows {
			for line := range linesPerRow {
				cells := body.Sub(line*(lineFloats*wide+1), row*tall, lineFloats*wide, 1)
				if cells.Fill(canvas.Faint, "·"); line == 0 && row < lines {
					cells.Fill(canvas.Bad, "░")
					cells.Sub(0, 0, reads/lines*wide, 1).Fill(canvas.MatrixB, "█")
				}
			}
		}
		put(body, 0, rows*tall+2-tall, canvas.Bold.Text(panel.Plural(lines, "cache line")), canvas.Muted.Textf(", %d of %d floats used", reads, lines*lineFloats))
	}
}

// drawCPUVersions sets each CPU version's optimization beside the GPU's counterpart.
func (scene) drawCPUVersions(c canvas.Canvas) {
	drawTable(c, [3]canvas.Style{canvas.Bold, cpuColour, gpuColour}, [][3]string{
		{"version", "on the CPU", "as on the GPU"},
		{"i-k-j", "whole 64-byte cache lines", "whole 32-byte sectors"},
		{"blocked", "a block of B in the L2 cache", "tiles in shared memory"},
		{"vector", "a small tile of C in registers", "a thread's register tile"},
		{"threads", "a tile of C for each core", "a block for each SM"},
	})
}

// drawTable spreads three columns over the room. The first row heads them.
func drawTable(c canvas.Canvas, colours [3]canvas.Style, table [][3]string) {
	widths, step := [3]int{}, pitch(c.From(0, 2), len(table)-1, 2)
	for _, row := range table {
		for i, cell := range row {
			widths[i] = max(widths[i], canvas.Width(cell))
		}
	}
	gap, x := min(max((c.W-widths[0]-widths[1]-widths[2])/2, 2), 8), 0
	c.Row(1).Fill(canvas.Faint, "─")
	for i, head := range table[0] {
		put(c, x, 0, canvas.Bold.Text(head))
		for y, row := range table[1:] {
			put(c, x, 2+y*step, colours[i].Text(row[i]))
		}
		x += widths[i] + gap
	}
}
