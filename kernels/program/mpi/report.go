package mpi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"warpstep/kernels/program"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/sim/access"
	"warpstep/sim/finding"
)

// Report is the ranks' reports as one. Its ExitStatus is that of the lowest rank
// that has one other than 0. The embedded lists hold the same as its own, without the ranks.
type Report struct {
	program.Report
	Findings []Finding `json:"findings"`
	Launches []Launch  `json:"launches"` // rank by rank

	MPI      string    `json:"mpi,omitempty"`
	Ranks    []Rank    `json:"ranks"`
	Traffic  []Traffic `json:"traffic"`
	Messages []Message `json:"messages"` // by their Order, then their sender
}

// Finding is a mistake and all the ranks that made it, in the words of the first.
type Finding struct {
	finding.Finding
	Ranks []int `json:"ranks,omitempty"` // none if it is about the run as a whole
}

// Launch is a launch and the rank that made it.
type Launch struct {
	program.Launch
	Rank int `json:"rank"`
}

// Rank is how one of them fared.
type Rank struct {
	Rank       int    `json:"rank"`
	Host       string `json:"host,omitempty"`
	Device     run.On `json:"device,omitempty"`
	Card       string `json:"card,omitempty"`
	Ending     string `json:"ending"` // in words
	ExitStatus *int   `json:"exit_status,omitempty"`
}

// Alone is the report on a program that never started any ranks.
func Alone(r *program.Report) *Report {
	merged := &Report{Report: *r, Findings: []Finding{}, Launches: []Launch{}, Ranks: []Rank{}, Traffic: []Traffic{}, Messages: []Message{}}
	for _, f := range r.Findings {
		merged.Findings = append(merged.Findings, Finding{Finding: f})
	}
	return merged
}

// merge gives an error if any rank could not judge.
func merge(built *load.Program, states []state) (*Report, error) {
	t := built.Target
	r := Alone(&program.Report{Report: run.Report{Target: t, Name: t.Name, Compiler: t.Compiler, Device: run.Sim}, NoKernelRan: true})
	for _, s := range states {
		if s.Final != nil && s.Final.Error != "" {
			return nil, fmt.Errorf("rank %d: %s", s.Rank, s.Final.Error)
		}
		if s.hang != nil {
			r.Findings = append(r.Findings, Finding{Finding: *s.hang})
		}
		r.addRank(s)
	}
	slices.SortStableFunc(r.Messages, func(a, b Message) int { return a.Order - b.Order })
	r.conclude(built)
	return r, nil
}

func (r *Report) addRank(s state) {
	rank := Rank{Rank: s.Rank, Host: s.Host, Ending: "lost"}
	defer func() { r.Ranks = append(r.Ranks, rank) }()
	if s.Final == nil {
		r.add(s.Rank, finding.Finding{
			Kind: finding.Crash, Message: "The rank went without a report: its warpstep was killed or frozen, never started, or was cut off.",
			Fix: "Read what the launcher printed. The system may have run out of memory.",
		})
		return
	}
	r.MPI, r.Messages, r.Traffic = cmp.Or(r.MPI, s.Final.MPI), append(r.Messages, s.Final.Messages...), append(r.Traffic, s.Final.Traffic...)
	own := s.Final.Report
	if rank.Ending = program.ErrStopped.Error(); own == nil {
		return
	}
	rank.Device, rank.Card, rank.Ending, rank.ExitStatus = own.Device, own.Card, own.Verified, own.ExitStatus
	r.addOwn(s.Rank, own)
	switch {
	case s.Final.Fatal != nil:
		r.add(s.Rank, *s.Final.Fatal)
	case s.failed() && !s.Final.Stopped && own.Signal == "" && own.ExitStatus != nil:
		r.add(s.Rank, finding.Finding{
			Kind: finding.API, Message: fmt.Sprintf("The program exited with status %d, without calling MPI_Finalize.", *own.ExitStatus),
			Fix: "Every rank must call MPI_Finalize before it ends. To end all ranks from one, call MPI_Abort.",
		})
	}
}

// addOwn takes in a rank's own report.
func (r *Report) addOwn(rank int, own *program.Report) {
	for _, f := range own.Findings {
		r.add(rank, f)
	}
	before := len(r.Launches)
	for _, l := range own.Launches {
		if l.SameAs > 0 {
			l.SameAs += before
		}
		if l.Origin.CountedBlocks > 0 { // its figures have come, but not the tallies behind them
			l.Profile = &access.Profile{Blocks: l.Origin.Blocks, CountedBlocks: l.Origin.CountedBlocks}
		}
		r.Launches, r.Report.Launches = append(r.Launches, Launch{l, rank}), append(r.Report.Launches, l)
	}
	for _, note := range own.Notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
	if r.Card == "" {
		r.Device, r.Card = own.Device, own.Card
	}
	if before == 0 {
		r.Checked = own.Checked
	} else if len(own.Launches) > 0 && own.Checked != r.Checked {
		r.Notes = append(r.Notes, fmt.Sprintf("The checks on rank %d: %s.", rank, own.Checked))
	}
	if own.ExitStatus != nil && (r.ExitStatus == nil || *r.ExitStatus == 0) {
		r.ExitStatus = own.ExitStatus
	}
	r.NoKernelRan = r.NoKernelRan && own.NoKernelRan
	r.Signal, r.Sampled, r.BytesToHost = cmp.Or(r.Signal, own.Signal), own.Sampled, r.BytesToHost+own.BytesToHost
}

// numbers are all that the same mistake differs in from rank to rank.
var numbers = regexp.MustCompile(`0x[0-9a-f]+|-?\d[\d,]*`)

func (r *Report) add(rank int, f finding.Finding) {
	f.File = cmp.Or(f.File, r.Name)
	for i, seen := range r.Findings {
		sameArray := seen.Element != nil && f.Element != nil && seen.Element.Array == f.Element.Array
		sameWords := numbers.ReplaceAllString(seen.Message, "") == numbers.ReplaceAllString(f.Message, "")
		if seen.Kind == f.Kind && seen.Position == f.Position && (sameArray || sameWords) {
			r.Findings[i].Ranks = slices.Compact(append(seen.Ranks, rank))
			return
		}
	}
	r.Findings = append(r.Findings, Finding{f, []int{rank}})
}

func (r *Report) conclude(built *load.Program) {
	for _, f := range r.Findings {
		r.Report.Findings = append(r.Report.Findings, f.Finding)
	}
	built.ReadSourcesOf(r.Report.Findings)
	endedWell := !slices.ContainsFunc(r.Ranks, func(rank Rank) bool { return rank.ExitStatus == nil || *rank.ExitStatus != 0 })
	if r.Verified = "not every rank exited with status 0"; endedWell {
		r.Verified = "every rank exited with status 0"
	}
	r.Judge(endedWell)
	// That has put causes first.
	place := func(f Finding) int {
		return slices.IndexFunc(r.Report.Findings, func(sorted finding.Finding) bool { return sorted.Kind == f.Kind })
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return place(a) - place(b) })
}
