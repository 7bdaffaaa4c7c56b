package mpi

import (
	"cmp"
	"fmt"
	"time"

	"warpstep/kernels/launch"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// DefaultPatience is how long a run may go without any rank calling CUDA or MPI.
const DefaultPatience = 5 * time.Minute

// When every rank is in an MPI call, only data in flight can still free one.
const (
	deadlockTime          = 10 * time.Second
	slowestBytesPerSecond = 1 << 20
)

// DeadlockFix is the advice on ranks that wait for each other.
const DeadlockFix = "Each receive needs a send with its tag, and all ranks of a communicator must make its collective " +
	"calls in the same order. Where two ranks swap data, use MPI_Sendrecv."

// diagnose gives nil while ranks that have been idle for so long may yet go on.
func diagnose(states []state, idle, patience time.Duration) *finding.Finding {
	var bytes int
	var working, starting, ended bool
	for _, s := range states {
		switch {
		case s.ended():
			ended = true
		case s.In == nil || s.Threaded:
			working = true
		default:
			bytes, starting = bytes+s.In.Bytes, starting || s.In.Call == "MPI_Init"
		}
	}
	f := &finding.Finding{Kind: finding.Limit}
	switch stuck := !working && (ended || !starting); {
	case stuck && idle >= min(patience, deadlockTime+time.Duration(bytes/slowestBytesPerSecond)*time.Second):
		f.Message, f.Fix = fmt.Sprintf("Deadlock: for %v, every rank that is left has been waiting in MPI.", idle), DeadlockFix
	case idle >= patience:
		f.Message = fmt.Sprintf("The run hangs: no rank has begun or finished a call of CUDA or MPI for %v.", patience)
		f.Fix = "Look for a loop in host code that never ends. If the work really takes this long, raise --patience."
	default:
		return nil
	}
	describeRanks(f, states)
	return f
}

// describeRanks adds what each is doing, those that do the same together.
func describeRanks(f *finding.Finding, states []state) {
	var doings []finding.Note
	ranks := map[finding.Note][]int{}
	for _, s := range states {
		doing := finding.Note{Text: "in host code"}
		switch {
		case s.ended():
			doing.Text = "ended"
		case s.In != nil && s.In.Peer >= 0 && s.In.Peer != s.Rank:
			doing = finding.Note{Position: s.In.Position, Text: fmt.Sprintf("in %s, with rank %d", s.In.Call, s.In.Peer)}
		case s.In != nil:
			doing = finding.Note{Position: s.In.Position, Text: "in " + s.In.Call}
		}
		if ranks[doing] = append(ranks[doing], s.Rank); len(ranks[doing]) == 1 {
			doings = append(doings, doing)
		}
	}
	for _, doing := range doings {
		doing.Text = launch.NameRanks(ranks[doing]) + ": " + doing.Text
		if doing.Position == (ptx.Position{}) {
			f.Message += " R" + doing.Text[1:] + "."
		} else {
			f.Position, f.Related = cmp.Or(f.Position, doing.Position), append(f.Related, doing)
		}
	}
}
