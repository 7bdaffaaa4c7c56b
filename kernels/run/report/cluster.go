package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"warpstep/kernels/run/page"

	"warpstep/kernels/program/mpi"
	"warpstep/sim/finding"
)

// Cluster writes the merged report of an MPI program.
func Cluster(w io.Writer, r *mpi.Report) error {
	whole := r.Report
	whole.Findings = nil
	for _, f := range r.Findings {
		if len(f.Ranks) > 0 {
			f.Message = fmt.Sprintf("On %s: %s", mpi.Name(f.Ranks), f.Message)
		}
		whole.Findings = append(whole.Findings, f.Finding)
	}
	p := &runPage{Report: &whole.Report}
	p.programLaunches(&whole)
	if len(r.Ranks) > 0 {
		p.ranks(r)
	}
	p.programVerdict(&whole)
	return p.Flush(w)
}

// mostRanks get a line each. The JSON has them all.
const mostRanks = 16

func (p *runPage) ranks(r *mpi.Report) {
	p.Heading("Ranks", r.MPI)
	for _, rank := range r.Ranks[:min(len(r.Ranks), mostRanks)] {
		var launches, messages, bytes int
		var receivers []int
		for _, l := range r.Launches {
			if l.Rank == rank.Rank {
				launches++
			}
		}
		for _, t := range r.Traffic {
			if t.From == rank.Rank {
				messages, bytes, receivers = messages+t.Messages, bytes+t.Bytes, append(receivers, t.To)
			}
		}
		text := fmt.Sprintf("%d× launch, nothing sent", launches)
		if messages > 0 {
			text = fmt.Sprintf("%d× launch, %s bytes in %s to %s", launches, finding.Count(bytes), page.Count(messages, "message"), mpi.Name(receivers))
		}
		if slices.ContainsFunc(r.Ranks, func(other mpi.Rank) bool {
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
	if more := len(r.Ranks) - mostRanks; more > 0 {
		p.Line(page.Faint.Of(fmt.Sprintf("%sand %d more, which --json lists", gutter, more)))
	}
}
