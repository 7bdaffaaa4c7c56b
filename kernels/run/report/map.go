package report

import (
	"fmt"
	"strconv"
	"strings"

	"warpstep/kernels/problem"
	"warpstep/kernels/run/page"
	"warpstep/sim/finding"
)

// wrongMap draws where a result is wrong.
func (p *runPage) wrongMap(m *problem.Map) {
	shape, patch := m.Array.Shape, fmt.Sprintf("%d×%d elements", m.RowsPerMark, m.ColumnsPerMark)
	if m.RowsPerMark*m.ColumnsPerMark == 1 {
		patch = "element"
	} else if len(shape) == 1 {
		patch = finding.Count(m.ColumnsPerMark) + " elements"
	}
	caption := fmt.Sprintf("%s, a mark for each %s", m.Array.Role, patch)
	if m.Planes != "" {
		caption += ", with all its planes overlaid"
	}
	if m.Sampled {
		caption += ", sampled"
	}
	p.Line()
	p.Line(page.Faint.Of("    " + caption))
	for i, row := range m.Rows {
		label := strconv.Itoa(i * m.RowsPerMark)
		if len(shape) == 1 {
			label = ""
		}
		p.marks(label, row)
	}
	if len(shape) == 1 {
		p.ruler(len(m.Rows[0]), m.ColumnsPerMark, strconv.Itoa)
	}
	if m.Planes != "" {
		p.Line(page.Faint.Of("    and a mark for each " + strings.TrimPrefix(page.Count(m.PlanesPerMark, "plane"), "1 ")))
		p.marks("", m.Planes)
		p.ruler(len(m.Planes), m.PlanesPerMark, problem.Placed{Shape: shape[:len(shape)-2]}.ElementName)
	}
	p.Line(page.Faint.Of(fmt.Sprintf("    %c right   %c wrong   %c never written   %c NaN or infinite", problem.Right, problem.Wrong, problem.Unwritten, problem.NotFinite)))
	p.Line()
}

const mapLabelCells = 8

func (p *runPage) marks(label, row string) {
	marks := []page.Span{page.Faint.Of(fmt.Sprintf("%*s  ", mapLabelCells, label))}
	for _, mark := range row {
		style := page.Bad
		if problem.State(mark) == problem.Right {
			style = page.Faint
		}
		marks = append(marks, style.Of(string(mark)))
	}
	p.Line(marks...)
}

// ruler gives the first index of some of the marks above it, each starting under its mark.
func (p *runPage) ruler(marks, perMark int, name func(index int) string) {
	step := 4
	for step <= len(name((marks-1)*perMark)) {
		step *= 2
	}
	var indices strings.Builder
	for mark := 0; mark < marks; mark += step {
		fmt.Fprintf(&indices, "%-*s", step, name(mark*perMark))
	}
	p.Line(page.Faint.Of(strings.Repeat(" ", mapLabelCells+2) + strings.TrimSpace(indices.String())))
}
