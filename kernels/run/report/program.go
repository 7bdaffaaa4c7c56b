package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"warpstep/kernels/run/page"

	"warpstep/kernels/program"
	"warpstep/kernels/run"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// mostKernels are shown in full. The JSON has every launch.
const mostKernels = 12

// Program writes the report on a whole program. Of each kernel it shows the first
// launch that was counted.
func Program(w io.Writer, r *program.Report) error {
	p := &runPage{Report: &r.Report}
	p.programLaunches(r)
	p.programVerdict(r)
	return p.Flush(w)
}

func (p *runPage) programLaunches(r *program.Report) {
	p.Line()
	parts := []page.Span{page.Bold.Of(r.Name)}
	if r.Verified != "" { // it ran
		parts = append(parts, page.Plain.Of(" · "+cmp.Or(r.Card, "simulator")))
	}
	p.Line(append(parts, page.Plain.Of(" · "+r.Compiler))...)

	var shown []string
	for i := range r.Launches {
		if l := &r.Launches[i]; l.Profile != nil && len(shown) < mostKernels && !slices.Contains(shown, l.Kernel) {
			shown = append(shown, l.Kernel)
			p.Line()
			p.Line(page.Bold.Of("── "+l.Kernel), page.Faint.Of(fmt.Sprintf("  launch %d, from %s", i+1, p.place(l.Position))))
			p.launch(&l.Launch)
		}
	}
	if len(r.Launches) > 1 {
		p.launchSites(r.Launches)
	}
}

func (p *runPage) programVerdict(r *program.Report) {
	p.warnings()
	for _, f := range p.Findings {
		p.finding(f)
	}
	switch {
	case len(p.Findings) == 0 && r.NoKernelRan:
		p.Line()
		p.Line(page.Wary.Of("UNKNOWN"), page.Bold.Of("  no kernel ran, so none was checked"))
		p.facts()
		p.Fact("hint", "If the program needs arguments, they go after --, as in: warpstep run "+r.Name+" -- 512")
	case len(p.Findings) == 0 && p.Verdict == run.Fail:
		p.Line()
		p.Line(page.Bad.Of("FAIL"), page.Bold.Of("  no findings, but the program says that it failed"))
		p.facts()
	default:
		p.verdict()
	}
}

// launchSites counts the launches of each kernel from each line.
func (p *runPage) launchSites(launches []program.Launch) {
	type site struct {
		kernel string
		at     ptx.Position
	}
	var sites []site
	first, times := map[site]int{}, map[site]int{}
	for i, l := range launches {
		s := site{l.Kernel, l.Position}
		if times[s]++; times[s] == 1 {
			sites, first[s] = append(sites, s), i+1
		}
	}
	p.Heading("Launches", finding.Count(len(launches))+" in all")
	for _, s := range sites {
		p.Prose(page.Faint.Of(fmt.Sprintf("%8d× ", times[s])), fmt.Sprintf("%s from %s, first as launch %d", s.kernel, p.place(s.at), first[s]))
	}
}
