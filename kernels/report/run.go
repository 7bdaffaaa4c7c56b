package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"warpstep/kernels/gemm"
	"warpstep/kernels/run"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// Run writes a run's report. The findings and the verdict come last, where a
// terminal leaves them in view.
func Run(w io.Writer, r *run.Report) error {
	p := &runPage{Report: r}
	p.title()
	if r.Output != "" {
		p.heading("Output", "from printf")
		p.line(span{plain, strings.TrimSuffix(r.Output, "\n")})
	}
	for i := range r.Launches {
		p.launch(&r.Launches[i])
	}
	p.warnings()
	for _, f := range r.Findings {
		p.finding(f)
	}
	p.verdict()
	return p.flush(w)
}

// Findings writes a report's findings alone.
func Findings(w io.Writer, r *run.Report) error {
	p := &runPage{Report: r}
	for _, f := range r.Findings {
		p.finding(f)
	}
	return p.flush(w)
}

type runPage struct {
	page
	*run.Report
}

func (p *runPage) title() {
	var parts []string
	if signature := p.Target.Signature; signature.Multiplies() {
		types := signature.Element(gemm.A).String()
		if output := signature.Element(gemm.C).String(); output != types {
			types += " to " + output
		}
		parts = append(parts, p.Size.String(), types)
	} else if p.Size.N > 0 {
		parts = append(parts, fmt.Sprintf("N = %d", p.Size.N))
	}
	if len(p.Launches) > 0 {
		parts = append(parts, cmp.Or(p.Card, "simulator"))
	}
	if p.Compiler != "" {
		parts = append(parts, p.Compiler)
	}
	p.line(span{bold, p.Name}, span{plain, strings.Join(append([]string{""}, parts...), " · ")})
}

// place names a position: "k.cu:12".
func (p *runPage) place(at ptx.Position) string {
	switch {
	case at.Line == 0:
		return at.File
	case at.File == "" && !strings.HasSuffix(strings.ToLower(p.Name), ".ptx"):
		return fmt.Sprintf("line %d of the PTX", at.Line)
	}
	return fmt.Sprintf("%s:%d", cmp.Or(at.File, p.Name), at.Line)
}

const gutter = "       │ "

// source shows a line of code, under its file's name if that is not the expected one.
func (p *runPage) source(at ptx.Position, expected string) {
	if p.place(at) != p.place(ptx.Position{File: expected, Line: at.Line}) {
		p.line(span{faint, gutter + p.place(at)})
	}
	text := ansi.Truncate(strings.TrimSpace(Safe(p.Target.Line(at))), 2*width, "…")
	p.prose(span{faint, fmt.Sprintf("%6d │ ", at.Line)}, text)
}

// calls shows the rest of a position's call stack, under its line.
func (p *runPage) calls(at ptx.Position) {
	for _, call := range finding.Calls(at) {
		text := fmt.Sprintf("%s  %s %s: %s", gutter, call.Text, p.place(call.Position), strings.TrimSpace(p.Target.Line(call.Position)))
		p.line(span{faint, ansi.Truncate(Safe(text), width, "…")})
	}
}

func (p *runPage) finding(f finding.Finding) {
	p.line()
	p.line(span{bad, string(f.Kind)}, span{bold, strings.TrimRight("  "+p.place(f.Position), " ")})
	if f.Kind == finding.Compile { // a compiler lays out its own message
		p.line(span{plain, "  " + strings.ReplaceAll(f.Message, "\n", "\n  ")})
	} else {
		p.prose(span{plain, "  "}, f.Message)
	}
	notes := append([]finding.Note{{Position: f.Position}}, f.Related...)
	slices.SortStableFunc(notes, func(a, b finding.Note) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	for i, note := range notes {
		if note.Line > 0 && (i == 0 || !note.SameLine(notes[i-1].Position)) {
			p.source(note.Position, f.File)
		}
		if i == 0 || note.Position != notes[i-1].Position {
			p.calls(note.Position)
		}
		if note.Text != "" {
			p.prose(span{faint, gutter + "└ "}, note.Text)
		}
	}
	if f.Kind == finding.WrongResult && p.Map != nil {
		p.wrongCells(p.Map)
	}
	if f.Fix != "" {
		p.prose(span{good, "  Fix: "}, f.Fix)
	}
}

func (p *runPage) wrongCells(m *gemm.Map) {
	caption := fmt.Sprintf("C, a mark for each %d×%d elements", m.RowsPerMark, m.ColumnsPerMark)
	if m.RowsPerMark*m.ColumnsPerMark == 1 {
		caption = "C, a mark for each element"
	}
	if m.Sampled {
		caption += ", sampled"
	}
	p.line()
	p.line(span{faint, "    " + caption})
	for i, row := range m.Rows {
		marks := []span{{faint, fmt.Sprintf("%8d  ", i*m.RowsPerMark)}}
		for _, mark := range row {
			style := bad
			if gemm.State(mark) == gemm.Right {
				style = faint
			}
			marks = append(marks, span{style, string(mark)})
		}
		p.line(marks...)
	}
	p.line(span{faint, fmt.Sprintf("    %c right   %c wrong   %c never written   %c NaN or infinite", gemm.Right, gemm.Wrong, gemm.Unwritten, gemm.NotFinite)})
	p.line()
}

func (p *runPage) verdict() {
	p.line()
	switch {
	case p.Verdict == run.Pass:
		p.line(span{good, "PASS"}, span{bold, "  " + cmp.Or(p.Formula, "no findings")})
	case p.Verdict == run.Fail:
		p.line(span{bad, "FAIL"}, span{bold, "  " + count(len(p.Findings), "finding")})
	case p.Unsupported():
		p.line(span{wary, "UNKNOWN"}, span{bold, "  warpstep cannot run this code, which is no fault of the code's"})
	case p.Unchecked:
		p.line(span{wary, "UNKNOWN"}, span{bold, "  the checks did not run, so races and stray accesses may be hidden"})
	default:
		p.line(span{wary, "UNKNOWN"}, span{bold, "  no findings, and no verdict on the result"})
	}
	p.facts()
}

func (p *runPage) facts() {
	p.fact("result", p.result())
	p.fact("checks", p.Checked)
	if p.Speed != nil {
		p.fact("speed", speed(*p.Speed)+", measured on "+p.Card)
	}
	if !p.Target.Builtin {
		p.fact("arguments", p.Args)
	}
	for _, note := range p.Notes {
		p.fact("note", note)
	}
}

func (p *runPage) result() string {
	switch {
	case p.Formula == "":
		return p.Verified
	case slices.ContainsFunc(p.Findings, func(f finding.Finding) bool { return f.Kind == finding.WrongResult }):
		return "wrong, for " + p.Formula
	case p.Verdict == run.Fail:
		return "right this time, but a kernel with findings cannot be relied on"
	}
	return "right: " + p.Verified
}

func speed(s run.Speed) string {
	text := fmt.Sprintf("%s TFLOP/s in %s ms", significant(s.TFLOPS), significant(s.Milliseconds))
	if s.CublasTFLOPS > 0 {
		text += fmt.Sprintf(", %.2f× cuBLAS's %s", s.TFLOPS/s.CublasTFLOPS, significant(s.CublasTFLOPS))
	}
	return text
}

// significant keeps three digits, or all those before the point.
func significant(value float64) string {
	if value >= 99.95 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%#.3g", value)
}
