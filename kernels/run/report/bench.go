package report

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"warpstep/kernels/launch"
	"warpstep/kernels/run"
	"warpstep/kernels/run/page"
)

// Bench writes a benchmark as tables, each with its chart. Where kernels ran at
// several sizes each kernel has a table, and otherwise each size has.
func Bench(w io.Writer, b *run.Benchmark) error {
	var p textPage
	p.Line(page.Bold.Of(b.Device), page.Plain.Of(" · measured "+b.Date+" · medians, on random inputs"))
	for _, g := range groupsOf(b) {
		p.Heading(g.title, "")
		p.table(g)
		p.chart(g.ratios(b.Means))
	}
	p.Line()
	p.Prose(page.Span{}, "Each kernel that has a speed was first verified against the exact result. "+
		"Spread is the range of the middle half of the times. "+
		"Error is the largest sampled difference from float64, relative to the sum of the terms' magnitudes.")
	if slices.ContainsFunc(b.Results, func(s launch.Speed) bool { return s.Tuned }) {
		p.Prose(page.Span{}, "* marks a variant that warpstep tune chose on this card.")
	}
	for _, note := range b.Notes {
		p.Prose(page.Span{}, note)
	}
	return p.Flush(w)
}

// group is the results of one kernel, or those at one size.
type group struct {
	title, column string
	label         func(launch.Speed) string
	speeds        []launch.Speed
}

func groupsOf(b *run.Benchmark) (groups []group) {
	title, label, column := func(s launch.Speed) string { return s.Size.String() }, func(s launch.Speed) string { return s.Kernel }, "kernel"
	if slices.ContainsFunc(b.Results, func(s launch.Speed) bool { return len(b.Of(s.Kernel)) > 1 }) {
		title, label, column = label, title, "size"
	}
	for _, s := range b.Results {
		i := slices.IndexFunc(groups, func(g group) bool { return g.title == title(s) && g.speeds[0].Problem == s.Problem })
		if i < 0 {
			i, groups = len(groups), append(groups, group{title: title(s), column: column, label: label})
		}
		groups[i].speeds = append(groups[i].speeds, s)
	}
	return groups
}

func (p *textPage) table(g group) {
	table := page.Columns(-labelCells, 7, 7, 6, 7, 6, 7)
	unit, rate := "TFLOP/s", func(s launch.Speed) float64 { return s.TFLOPS }
	if slices.ContainsFunc(g.speeds, func(s launch.Speed) bool { return s.Gigabytes > 0 }) {
		unit, rate = "GB/s", func(s launch.Speed) float64 { return s.Gigabytes }
	}
	p.Line(page.Faint.Of(table.Row(g.column, unit, "ms", "spread", "error", "cuBLAS", "error", "variant")))
	for _, s := range g.speeds {
		if !s.Verified {
			p.Prose(page.Bad.Of(page.Columns(-labelCells).Row(fit(g.label(s)), "WRONG  ")), s.Mistake)
			continue
		}
		baseline, baselineError, variant := "-", "-", s.Variant
		if s.CublasTFLOPS > 0 {
			baseline, baselineError = page.Significant(s.CublasTFLOPS), fmt.Sprintf("%.1e", s.CublasError)
		}
		if s.Tuned {
			variant += "*"
		}
		row := table.Row(fit(g.label(s)), page.Significant(rate(s)), page.Significant(s.Milliseconds),
			page.Percent(s.Spread), fmt.Sprintf("%.1e", s.Error), baseline, baselineError, variant)
		p.Line(page.Plain.Of(strings.TrimRight(row, " ")))
	}
}

const labelCells = 16

// fit shortens a label to its column. The end of a path says most.
func fit(label string) string {
	if over := ansi.StringWidth(page.Safe(label)) - labelCells; over > 0 {
		return ansi.TruncateLeft(page.Safe(label), over+1, "…")
	}
	return label
}

// ratio is a row of a chart.
type ratio struct {
	label string
	value float64
	style page.Style
}

func (g group) ratios(means []run.Mean) (rows []ratio) {
	for _, s := range g.speeds {
		if s.Ratio() > 0 {
			rows = append(rows, ratio{fit(g.label(s)), s.Ratio(), page.Plain})
		}
	}
	for _, mean := range means {
		if mean.Kernel == g.title && mean.Ratio > 0 {
			rows = append(rows, ratio{"geometric mean", mean.Ratio, page.Bold})
		}
	}
	return rows
}

// chart draws speeds as multiples of cuBLAS's.
func (p *textPage) chart(rows []ratio) {
	if len(rows) == 0 {
		return
	}
	const cells = 50
	longest := 1.0
	for _, row := range rows {
		longest = max(longest, row.value)
	}
	mark := int(cells / longest)
	p.Line()
	p.Line(page.Faint.Of(page.Columns(labelCells + 9 + mark + 1).Row("cuBLAS ╷")))
	for _, row := range rows {
		p.Line(append([]page.Span{row.style.Of(page.Columns(-labelCells, 7).Row(row.label, fmt.Sprintf("%.2f×", row.value), ""))}, page.Bar(row.value*float64(mark), mark)...)...)
	}
}

type textPage struct{ page.Page }

// BenchCSV is a benchmark with a row for each result. What was not measured is left empty.
func BenchCSV(b *run.Benchmark) []byte {
	rows := [][]string{{
		"device", "date", "kernel", "variant", "tuned", "m", "n", "k", "verified",
		"tflops", "milliseconds", "spread", "error", "cublas_tflops", "cublas_spread", "cublas_error", "ratio",
	}}
	for _, s := range b.Results {
		row := []string{
			b.Device, b.Date, inert(s.Kernel), s.Variant, strconv.FormatBool(s.Tuned),
			strconv.Itoa(s.Size.At(0)), strconv.Itoa(s.Size.At(1)), strconv.Itoa(s.Size.At(2)), strconv.FormatBool(s.Verified),
		}
		row = append(row, figures(s.Verified, s.TFLOPS, s.Milliseconds, s.Spread, s.Error)...)
		rows = append(rows, append(row, figures(s.CublasTFLOPS > 0, s.CublasTFLOPS, s.CublasSpread, s.CublasError, s.Ratio())...))
	}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(rows) // a buffer takes anything
	return text.Bytes()
}

func figures(measured bool, values ...float64) []string {
	cells := make([]string, len(values))
	for i, value := range values {
		if measured {
			cells[i] = strconv.FormatFloat(value, 'g', 6, 64)
		}
	}
	return cells
}

// inert keeps a spreadsheet from taking a path for a formula.
func inert(path string) string {
	if path = page.Safe(path); strings.IndexAny(strings.TrimSpace(path), "=+-@") == 0 {
		return "./" + path
	}
	return path
}
