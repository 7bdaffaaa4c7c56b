package report

import (
	"cmp"
	"fmt"
	"slices"

	"warpstep/kernels/launch"
	"warpstep/kernels/run/page"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// maxKernels are shown in full. The JSON has every launch.
const maxKernels = 12

// program shows, of each kernel, the first launch that was counted.
func (p *runPage) program() {
	r := p.Report
	p.Line()
	parts := []page.Span{page.Bold.Of(r.Name)}
	if !r.Size.IsZero() {
		parts = append(parts, page.Plain.Of(" · "+r.Size.String()))
	}
	if r.Verified != "" { // it ran
		parts = append(parts, page.Plain.Of(" · "+cmp.Or(r.Card, "simulator")))
	}
	p.Line(append(parts, page.Plain.Of(" · "+r.Compiler))...)

	var shown []string
	for i := range r.Launches {
		if l := &r.Launches[i]; l.Profile != nil && len(shown) < maxKernels && !slices.Contains(shown, l.Kernel) {
			shown = append(shown, l.Kernel)
			p.Line()
			p.Line(page.Bold.Of("── "+l.Kernel), page.Faint.Of(fmt.Sprintf("  launch %d, from %s", i+1, p.place(*l.Position))))
			p.launch(l)
		}
	}
	if len(r.Launches) > 1 {
		p.launchSites(r.Launches)
	}
	if r.Cluster != nil && len(r.Ranks) > 0 {
		p.ranks()
	}
}

// launchSites counts the launches of each kernel from each line, and adds up their times.
func (p *runPage) launchSites(launches []launch.Launch) {
	type site struct {
		kernel string
		at     ptx.Position
	}
	var sites []site
	first, made := map[site]int{}, map[site][]launch.Launch{}
	for i, l := range launches {
		s := site{l.Kernel, *l.Position}
		if made[s] = append(made[s], l); len(made[s]) == 1 {
			sites, first[s] = append(sites, s), i+1
		}
	}
	p.Heading("Launches", finding.Count(len(launches))+" in all")
	for _, s := range sites {
		text := fmt.Sprintf("%s from %s, first as launch %d", s.kernel, p.place(s.at), first[s])
		if total, known := launch.PredictedMilliseconds(made[s]); known {
			text += "\npredicted " + page.Milliseconds(total)
			if times := len(made[s]); times > 1 {
				text += fmt.Sprintf(" in all, %s on average", page.Milliseconds(total/float64(times)))
			}
		}
		p.Prose(page.Faint.Of(fmt.Sprintf("%8d× ", len(made[s]))), text)
	}
}

// maxRanks get a line each. The JSON has them all.
const maxRanks = 16

func (p *runPage) ranks() {
	r := p.Report
	p.Heading("Ranks", r.MPI)
	for _, rank := range r.Ranks[:min(len(r.Ranks), maxRanks)] {
		var launches, messages, bytes int
		var receivers []int
		for _, l := range r.Launches {
			if *l.Rank == rank.Rank {
				launches++
			}
		}
		for _, t := range r.Links {
			if t.From == rank.Rank {
				messages, bytes, receivers = messages+t.Messages, bytes+t.Bytes, append(receivers, t.To)
			}
		}
		text := fmt.Sprintf("%d× launch, nothing sent", launches)
		if messages > 0 {
			text = fmt.Sprintf("%d× launch, %s bytes in %s to %s", launches, finding.Count(bytes), page.Count(messages, "message"), launch.NameRanks(receivers))
		}
		if slices.ContainsFunc(r.Ranks, func(other launch.Rank) bool {
			return other.Device != "" && (other.Host != rank.Host || other.Card != rank.Card)
		}) {
			text = fmt.Sprintf("%s, %s; %s", rank.Host, cmp.Or(rank.Card, "simulator"), text)
		}
		if rank.Device == "" {
			text = rank.Ending
		} else if rank.ExitStatus == nil || *rank.ExitStatus != 0 {
			text += "; " + rank.Ending
		}
		p.Prose(page.Faint.Of(fmt.Sprintf("%6d │ ", rank.Rank)), text)
	}
	if more := len(r.Ranks) - maxRanks; more > 0 {
		p.Line(page.Faint.Of(fmt.Sprintf("%sand %d more, which --json lists", gutter, more)))
	}
}
