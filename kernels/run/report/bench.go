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

	"warpstep/kernels/run"
	"warpstep/kernels/run/page"
)

// Bench writes a benchmark as tables, each with its chart. Where kernels ran at
// several sizes each kernel has a table, and otherwise each size has.
func Bench(w io.Writer, b *run.Benchmark) error {
	var p textPage
	p.Line(page.Bold.Of(b.Device), page.Plain.Of(" · measured "+b.Date+" · medians, on random inputs"))
	for _, g := range groupsOf(b) {
		if first := g.speeds[0]; first.IsGEMM() {
			p.Heading(g.title, "")
		} else {
			p.Heading(g.title, first.Problem)
		}
		p.table(g)
		p.chart(g.ratios(b.Means))
	}
	p.Line()
	legend := []string{"Each kernel that has a speed was verified first. Spread is the range of the middle half of the times."}
	for _, more := range []struct {
		concerns func(run.Result) bool
		text     string
	}{
		{func(r run.Result) bool { return !r.IsGEMM() }, "Error is the largest difference from the reference, relative to the largest element."},
		{run.Result.IsGEMM, "For gemm, error is the largest sampled difference from float64, relative to the sum of the terms' magnitudes."},
		{inGigabytes, "GB/s counts each of the problem's arrays once."},
		{func(r run.Result) bool { return r.Tuned }, "* marks a variant that warpstep tune chose on this card."},
	} {
		if slices.ContainsFunc(b.Results, more.concerns) {
			legend = append(legend, more.text)
		}
	}
	for _, text := range append([]string{strings.Join(legend, " ")}, b.Notes...) {
		p.Prose(page.Span{}, text)
	}
	return p.Flush(w)
}

func inGigabytes(r run.Result) bool { return r.Gigabytes > 0 }

// group is the results of one kernel, or those at one size.
type group struct {
	title, column string
	label         func(run.Result) string
	speeds        []run.Result
}

func groupsOf(b *run.Benchmark) (groups []group) {
	title, label, column := func(s run.Result) string { return s.Size.String() }, func(s run.Result) string { return s.Kernel }, "kernel"
	if slices.ContainsFunc(b.Results, func(s run.Result) bool { return len(b.Of(s.Kernel)) > 1 }) {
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

// table leaves out the columns that no row fills, and gives their room to the labels.
func (p *textPage) table(g group) {
	unit, rate := "TFLOP/s", func(s run.Result) float64 { return s.TFLOPS }
	if slices.ContainsFunc(g.speeds, inGigabytes) {
		unit, rate = "GB/s", func(s run.Result) float64 { return s.Gigabytes }
	}
	headings, width := []string{g.column, unit, "ms", "spread", "error"}, labelCells+8
	compared := slices.ContainsFunc(g.speeds, func(s run.Result) bool { return s.CublasTFLOPS > 0 })
	if compared {
		headings, width = append(headings, "cuBLAS", "error"), labelCells
	}
	table := page.Columns([]int{-width, 7, 7, 6, 7, 6, 7}[:len(headings)]...)
	if slices.ContainsFunc(g.speeds, func(s run.Result) bool { return s.Variant != "" }) {
		headings = append(headings, "variant")
	}
	if slices.ContainsFunc(g.speeds, func(s run.Result) bool { return s.Verified }) {
		p.Line(page.Faint.Of(table.Row(headings...)))
	}
	for _, s := range g.speeds {
		if !s.Verified {
			p.Prose(page.Bad.Of(page.Columns(-width).Row(fit(g.label(s), width), "WRONG  ")), s.Mistake)
			continue
		}
		cells := []string{fit(g.label(s), width), page.Significant(rate(s)), page.Significant(s.Milliseconds), page.Percent(s.Spread), fmt.Sprintf("%.1e", s.Error)}
		if s.CublasTFLOPS > 0 {
			cells = append(cells, page.Significant(s.CublasTFLOPS), fmt.Sprintf("%.1e", s.CublasError))
		} else if compared {
			cells = append(cells, "-", "-")
		}
		if cells = append(cells, s.Variant); s.Tuned {
			cells[len(cells)-1] += "*"
		}
		p.Line(page.Plain.Of(strings.TrimRight(table.Row(cells...), " ")))
	}
}

const labelCells = 16

// fit shortens a label to its column. The end of a path says most.
func fit(label string, cells int) string {
	if over := ansi.StringWidth(page.Safe(label)) - cells; over > 0 {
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
			rows = append(rows, ratio{fit(g.label(s), labelCells), s.Ratio(), page.Plain})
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
		"problem", "size", "beta", "gigabytes_per_second",
	}}
	for _, s := range b.Results {
		sides, beta := make([]string, 3), ""
		if s.IsGEMM() {
			copy(sides, strings.Split(s.Size.Flag(), "x"))
		}
		if s.Beta != nil {
			beta = fmt.Sprint(*s.Beta)
		}
		rows = append(rows, slices.Concat(
			[]string{b.Device, b.Date, inert(s.Kernel), s.Variant, strconv.FormatBool(s.Tuned)}, sides, []string{strconv.FormatBool(s.Verified)},
			figures(s.Verified && !inGigabytes(s), s.TFLOPS), figures(s.Verified, s.Milliseconds, s.Spread, s.Error),
			figures(s.CublasTFLOPS > 0, s.CublasTFLOPS, s.CublasSpread, s.CublasError, s.Ratio()),
			[]string{inert(s.Problem), s.Size.Flag(), beta}, figures(inGigabytes(s), s.Gigabytes),
		))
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
