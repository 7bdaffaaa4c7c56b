package mpi

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"time"

	"warpstep/kernels/launch"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

const (
	heartbeatInterval = 100 * time.Millisecond
	connectTimeout    = 30 * time.Second // for a rank to connect
	// gracePeriod lets the others reach the same mistake as the first to fail.
	gracePeriod = time.Second
	// stopTimeout is for a rank to send its report, once it is told to stop.
	stopTimeout = 5 * time.Second
)

// state is what a rank last told the coordinator.
type state struct {
	Rank     int
	Host     string
	Activity int64    // as program.Extension counts it
	In       *mpiCall // the MPI call that it is in
	Threaded bool     // other threads may be calling MPI too
	Final    *finalReport

	// The coordinator sets these:
	conn net.Conn
	lost bool             // it went without a report
	hang *finding.Finding // why the run was ended; only the first state has it
}

type mpiCall struct {
	Call  string
	Peer  int // negative for none, or for any
	Bytes int // that it sends
	ptx.Position
}

// finalReport is what a rank sends at its end.
type finalReport struct {
	Report    *launch.Report
	Error     string           // why it could not judge
	Fatal     *finding.Finding // with which MPI would have ended the run
	Stopped   bool             // from outside
	MPI       string           // empty unless MPI_Init returned
	Finalized bool
	Calls     int
	sendLog
}

func (s state) ended() bool { return s.Final != nil || s.lost }

// failed reports whether the others may wait for it in vain.
func (s state) failed() bool {
	f := s.Final
	return s.lost || f != nil && !f.Finalized && (f.Calls > 0 || f.Report == nil || f.Report.Signal != "" || f.Error != "")
}

// coordinator receives the state of every rank over TCP, so they need no folder in common.
type coordinator struct {
	address string // "host:port token"
	token   string
	states  []state
	updates chan state
	close   context.CancelFunc
}

// listen is open to other hosts only if there are ranks on them.
func listen(ctx context.Context, ranks int, oneHost bool) (_ *coordinator, err error) {
	host, bind := "127.0.0.1", "127.0.0.1:0"
	if !oneHost {
		if host, err = os.Hostname(); err != nil {
			return nil, err
		}
		bind = ":0"
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", bind)
	if err != nil {
		return nil, err
	}
	h := &coordinator{token: rand.Text(), states: make([]state, ranks), updates: make(chan state)}
	h.address = net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)) + " " + h.token
	for i := range h.states {
		h.states[i].Rank = i
	}
	ctx, h.close = context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go h.receive(ctx, conn)
		}
	}()
	return h, nil
}

// receive passes on what comes over a connection that begins with the token.
func (h *coordinator) receive(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	token := make([]byte, len(h.token))
	if _, err := io.ReadFull(conn, token); err != nil || subtle.ConstantTimeCompare(token, []byte(h.token)) == 0 {
		return
	}
	last := state{Rank: -1}
	for decoder := json.NewDecoder(conn); !last.ended(); {
		next := state{conn: conn}
		if decoder.Decode(&next) != nil {
			next = last
			next.lost = true
		}
		if last = next; last.Rank < 0 || last.Rank >= len(h.states) {
			return
		}
		select {
		case h.updates <- last:
		case <-ctx.Done():
		}
	}
	<-ctx.Done()
}

// watch waits until every rank has ended. It stops them when one has failed, when
// they hang, when the context ends, or when their launcher has gone.
func (h *coordinator) watch(ctx context.Context, idleTimeout time.Duration, launcherGone <-chan struct{}) []state {
	var hang *finding.Finding
	var stopAt time.Time
	stopIn := func(delay time.Duration) {
		if at := time.Now().Add(delay); stopAt.IsZero() || at.Before(stopAt) {
			stopAt = at
		}
	}
	// Idle time is counted in ticks, so a run that was suspended has not hung.
	var idle time.Duration
	for ticks, done := time.Tick(heartbeatInterval), ctx.Done(); slices.ContainsFunc(h.states, func(s state) bool { return !s.ended() }); {
		select {
		case s := <-h.updates:
			if was := h.states[s.Rank]; s.Activity != was.Activity || s.Activity%2 == 1 || s.ended() {
				idle = 0
			}
			if h.states[s.Rank] = s; s.failed() {
				stopIn(gracePeriod)
			}
		case <-done:
			done = nil
			stopIn(0)
		case <-launcherGone:
			launcherGone = nil
			stopIn(gracePeriod - stopTimeout)
		case now := <-ticks:
			switch idle += heartbeatInterval; {
			case stopAt.IsZero():
				if hang = diagnose(h.states, idle, cmp.Or(idleTimeout, DefaultIdleTimeout)); hang != nil {
					stopIn(0)
				}
			case now.After(stopAt):
				h.stop(now.After(stopAt.Add(stopTimeout)))
			}
		}
	}
	h.states[0].hang = hang
	return h.states
}

// stop tells the ranks that are left to stop, or gives them up.
func (h *coordinator) stop(giveUp bool) {
	for i, s := range h.states {
		if s.ended() {
			continue
		}
		if h.states[i].lost = giveUp; s.conn != nil {
			_, _ = s.conn.Write([]byte{0}) // one that has gone is lost anyway
		}
	}
}

// DefaultIdleTimeout is how long a run may go without any rank calling CUDA or MPI.
const DefaultIdleTimeout = 5 * time.Minute

// When every rank is in an MPI call, only data in flight can still free one.
const (
	deadlockTime          = 10 * time.Second
	slowestBytesPerSecond = 1 << 20
)

// DeadlockFix is the advice on ranks that wait for each other.
const DeadlockFix = "Each receive needs a send with its tag, and all ranks of a communicator must make its collective " +
	"calls in the same order. Where two ranks swap data, use MPI_Sendrecv."

// diagnose gives nil while ranks that have been idle for so long may yet go on.
func diagnose(states []state, idle, idleTimeout time.Duration) *finding.Finding {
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
	case stuck && idle >= min(idleTimeout, deadlockTime+time.Duration(bytes/slowestBytesPerSecond)*time.Second):
		f.Message, f.Fix = fmt.Sprintf("Deadlock: for %v, every rank that is left has been waiting in MPI.", idle), DeadlockFix
	case idle >= idleTimeout:
		f.Message = fmt.Sprintf("The run hangs: no rank has begun or finished a call of CUDA or MPI for %v.", idleTimeout)
		f.Fix = "Look for a loop in host code that never ends. If the work really takes this long, raise --patience."
	default:
		return nil
	}
	describeRanks(f, states)
	return f
}

// describeRanks adds what each is doing, those that do the same together.
func describeRanks(f *finding.Finding, states []state) {
	var activities []finding.Note
	ranks := map[finding.Note][]int{}
	for _, s := range states {
		activity := finding.Note{Text: "in host code"}
		switch {
		case s.ended():
			activity.Text = "ended"
		case s.In != nil && s.In.Peer >= 0 && s.In.Peer != s.Rank:
			activity = finding.Note{Position: s.In.Position, Text: fmt.Sprintf("in %s, with rank %d", s.In.Call, s.In.Peer)}
		case s.In != nil:
			activity = finding.Note{Position: s.In.Position, Text: "in " + s.In.Call}
		}
		if ranks[activity] = append(ranks[activity], s.Rank); len(ranks[activity]) == 1 {
			activities = append(activities, activity)
		}
	}
	for _, activity := range activities {
		activity.Text = launch.NameRanks(ranks[activity]) + ": " + activity.Text
		if activity.Position == (ptx.Position{}) {
			f.Message += " R" + activity.Text[1:] + "."
		} else {
			f.Position, f.Related = cmp.Or(f.Position, activity.Position), append(f.Related, activity)
		}
	}
}
