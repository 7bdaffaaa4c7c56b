package mpi

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"warpstep/kernels/launch"
	"warpstep/kernels/program"
	"warpstep/kernels/run/load"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// merged is the ranks' reports as one.
type merged struct{ *launch.Report }

// WithoutRanks makes the report on a program that never started any ranks one of an MPI program.
func WithoutRanks(r *launch.Report) *launch.Report {
	r.Program, r.Cluster = &launch.Program{NoKernelRan: true}, &launch.Cluster{Ranks: []launch.Rank{}, Links: []launch.Link{}, Messages: []launch.Message{}}
	return r
}

// Merge gives the reports of ranks that ran without a launcher as one, with no verdict yet.
func Merge(built *load.Program, reports []*launch.Report) *launch.Report {
	r := merged{WithoutRanks(launch.NewReport(built.Target, device.Properties{Simulated: true}))}
	for rank, own := range reports {
		r.addOwn(rank, own)
	}
	return r.Report
}

// merge gives an error if any rank could not judge.
func merge(built *load.Program, states []state) (*launch.Report, error) {
	r := merged{Merge(built, nil)}
	for _, s := range states {
		if s.Final != nil && s.Final.Error != "" {
			return nil, fmt.Errorf("rank %d: %s", s.Rank, s.Final.Error)
		}
		if s.hang != nil {
			r.Findings = append(r.Findings, *s.hang)
		}
		r.addRank(s)
	}
	slices.SortStableFunc(r.Messages, func(a, b launch.Message) int { return a.Order - b.Order })
	r.conclude(built)
	return r.Report, nil
}

func (r merged) addRank(s state) {
	rank := launch.Rank{Rank: s.Rank, Host: s.Host, Ending: "lost"}
	defer func() { r.Ranks = append(r.Ranks, rank) }()
	if s.Final == nil {
		r.add(s.Rank, finding.Finding{
			Kind: finding.Crash, Message: "The rank went without a report: its warpstep was killed or frozen, never started, or was cut off.",
			Fix: "Read what the launcher printed. The system may have run out of memory.",
		})
		return
	}
	r.MPI, r.Messages, r.Links = cmp.Or(r.MPI, s.Final.MPI), append(r.Messages, s.Final.Messages...), append(r.Links, s.Final.Traffic...)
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
func (r merged) addOwn(rank int, own *launch.Report) {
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
		l.Rank = &rank
		r.Launches = append(r.Launches, l)
	}
	for _, note := range own.Notes {
		r.Note(note)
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
	r.NoKernelRan, r.CalledCublas, r.Unchecked = r.NoKernelRan && own.NoKernelRan, r.CalledCublas || own.CalledCublas, r.Unchecked || own.Unchecked
	r.Signal, r.Sampled, r.BytesToHost = cmp.Or(r.Signal, own.Signal), own.Sampled, r.BytesToHost+own.BytesToHost
}

// numbers are all that the same mistake differs in from rank to rank.
var numbers = regexp.MustCompile(`0x[0-9a-f]+|-?\d[\d,]*`)

func (r merged) add(rank int, f finding.Finding) {
	f.File = cmp.Or(f.File, r.Name)
	for i, seen := range r.Findings {
		sameArray := seen.Element != nil && f.Element != nil && seen.Element.Array == f.Element.Array
		sameText := numbers.ReplaceAllString(seen.Message, "") == numbers.ReplaceAllString(f.Message, "")
		if seen.Kind == f.Kind && seen.Position == f.Position && (sameArray || sameText) {
			r.Findings[i].Ranks = slices.Compact(append(seen.Ranks, rank))
			return
		}
	}
	f.Ranks = []int{rank}
	r.Findings = append(r.Findings, f)
}

func (r merged) conclude(built *load.Program) {
	built.ReadSourcesOf(r.Findings)
	succeeded := !slices.ContainsFunc(r.Ranks, func(rank launch.Rank) bool { return rank.ExitStatus == nil || *rank.ExitStatus != 0 })
	if r.Verified = "not every rank exited with status 0"; succeeded {
		r.Verified = "every rank exited with status 0"
	}
	r.Conclude(succeeded)
}

// maxMessages is how many of each rank's are listed. Its Traffic counts them all.
const maxMessages = 10_000

// sendLog is what one rank sent.
type sendLog struct {
	Messages []launch.Message
	Traffic  []launch.Link // by receiver
}

func (l *sendLog) add(m launch.Message) {
	if len(l.Messages) < maxMessages {
		l.Messages = append(l.Messages, m)
	}
	i, found := slices.BinarySearchFunc(l.Traffic, m.To, func(t launch.Link, to int) int { return t.To - to })
	if !found {
		l.Traffic = slices.Insert(l.Traffic, i, launch.Link{From: m.From, To: m.To})
	}
	l.Traffic[i].Messages++
	l.Traffic[i].Bytes += m.Bytes
}
