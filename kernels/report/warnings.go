package report

import (
	"io"

	"warpstep/kernels/run"
	"warpstep/sim/finding"
)

// mostWarnings are shown. The JSON has them all.
const mostWarnings = 10

// Warnings writes the compiler's warnings alone. They come without their lines of code.
func Warnings(w io.Writer, warnings []finding.Warning) error {
	p := &runPage{Report: &run.Report{Warnings: warnings}}
	p.warnings()
	return p.flush(w)
}

func (p *runPage) warnings() {
	for _, w := range p.Warnings[:min(len(p.Warnings), mostWarnings)] {
		p.line()
		p.line(span{wary, "warning"}, span{bold, "  " + p.place(w.Position)})
		p.prose(span{plain, "  "}, w.Message)
		if p.Target != nil && w.Line > 0 {
			p.source(w.Position, w.File)
		}
	}
	if more := len(p.Warnings) - mostWarnings; more > 0 {
		p.line()
		p.line(span{faint, "The compiler gave " + count(more, "more warning") + "."})
	}
}
