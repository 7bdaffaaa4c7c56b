package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"warpstep/kernels/launch"
	"warpstep/kernels/run/page"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

func (p *runPage) launch(l *launch.Launch) {
	if l.Profile == nil { // it was refused or stopped, and a finding says why
		return
	}
	if len(l.Lines) > 0 {
		p.Heading("Memory by line", l.Origin.String())
		p.Line(page.Faint.Of(page.Columns(29, 14, 14).Row("requests", "ideal", "actual")))
		var shown ptx.Position
		for _, traffic := range l.Lines {
			if at := (ptx.Position{File: traffic.File, Line: traffic.Line}); at != shown {
				p.source(at, p.Target.Sources[0].Name)
				shown = at
			}
			p.traffic(gutter, traffic)
		}
		p.Heading("Memory by array", "")
		for _, traffic := range l.Arrays {
			p.traffic(strings.Repeat(" ", ansi.StringWidth(gutter)), traffic)
		}
	}
	p.Heading("Launch", l.Kernel)
	p.Fact("geometry", geometry(l))
	p.Fact("occupancy", occupancy(l))
	if l.Work != nil {
		p.work(l.Work)
	}
	p.prediction(l)
	p.advice(l)
}

func (p *runPage) advice(l *launch.Launch) {
	for i, advice := range l.Advice {
		if i == 0 {
			p.Heading("Advice", "it fails nothing")
		}
		if advice.Line > 0 {
			p.source(advice.Position, p.Target.Sources[0].Name)
		}
		p.Prose(page.Faint.Of(gutter+"└ "), strings.TrimSpace(advice.Message+"\n"+Saving(l, advice)))
	}
}

func (p *runPage) traffic(margin string, t launch.Traffic) {
	// An address that lies in no array, as a host pointer does, is counted too.
	label := ansi.Truncate(page.Safe(t.Op+" "+cmp.Or(t.Array, "(no array)")), 18, "…")
	// The label takes the room that the number of requests leaves.
	requests := finding.Count(t.Requests)
	table := page.Table{Gap: " ", Widths: []int{-max(1, 21-len(requests)), 0, 14, 14}}
	row := []page.Span{page.Faint.Of(margin), page.Plain.Of(table.Row(label, requests, finding.Count(t.Ideal), finding.Count(t.Cost), t.Unit))}
	if excess := float64(t.Cost) / float64(max(t.Ideal, 1)); excess >= 1.05 {
		row = append(row, page.Wary.Of(fmt.Sprintf("%*.1f×", 16-len(t.Unit), excess)))
	}
	p.Line(row...)
}

func geometry(l *launch.Launch) string {
	return fmt.Sprintf("grid %v, block %v, %s of shared memory", l.Grid, l.Block, page.Count(l.SharedBytes+l.StaticSharedBytes, "byte"))
}

func occupancy(l *launch.Launch) string {
	o := l.Occupancy
	var limits []string
	for _, resource := range o.LimitedBy {
		limits = append(limits, string(resource))
	}
	bound, registers := "", page.Count(l.Registers, "register")+" a thread"
	if !o.RegistersKnown {
		bound, registers = "at most ", "registers unknown"
	}
	return fmt.Sprintf("%s%.0f%%: %d of the %d warps of an SM, in %s, limited by %s; %s",
		bound, 100*o.Fraction(), o.Warps, o.MaxWarps, page.Count(o.Blocks, "block"), strings.Join(limits, " and "), registers)
}

func (p *runPage) work(w *launch.Work) {
	p.Heading("Work", w.Origin.String())
	work := finding.Count(w.MultiplyAdds) + " multiply-adds on CUDA cores"
	if w.TensorMultiplyAdds > 0 {
		work = fmt.Sprintf("%s multiply-adds on Tensor Cores, %s on CUDA cores", finding.Count(w.TensorMultiplyAdds), finding.Count(w.MultiplyAdds))
	}
	if w.MultiplyAdds+w.TensorMultiplyAdds > 0 {
		p.Fact("arithmetic", work)
	}
	if w.FlopsPerByte > 0 {
		p.Fact("intensity", page.Significant(w.FlopsPerByte)+" FLOP for each byte of global sectors")
	}
	p.Fact("divergence", fmt.Sprintf("%s of %s branches; %.1f of 32 lanes active on average",
		finding.Count(w.DivergentBranches), finding.Count(w.Branches), w.ActiveLanes))
}
