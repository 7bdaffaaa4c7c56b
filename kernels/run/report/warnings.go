package report

import (
	"io"

	"warpstep/kernels/launch"
	"warpstep/kernels/run/page"
	"warpstep/sim/finding"
)

// mostWarnings are shown. The JSON has them all.
const mostWarnings = 10

// Warnings writes the compiler's warnings alone. They come without their lines of code.
func Warnings(w io.Writer, warnings []finding.Warning) error {
	p := &runPage{Report: &launch.Report{Warnings: warnings}}
	p.warnings()
	return p.Flush(w)
}

func (p *runPage) warnings() {
	for _, w := range p.Warnings[:min(len(p.Warnings), mostWarnings)] {
		p.Line()
		p.Line(page.Wary.Of("warning"), page.Bold.Of("  "+p.place(w.Position)))
		p.Prose(page.Plain.Of("  "), w.Message)
		if p.Target != nil && w.Line > 0 {
			p.source(w.Position, w.File)
		}
	}
	if more := len(p.Warnings) - mostWarnings; more > 0 {
		p.Line()
		p.Line(page.Faint.Of("The compiler gave " + page.Count(more, "more warning") + "."))
	}
}
