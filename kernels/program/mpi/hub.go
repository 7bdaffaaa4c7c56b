package mpi

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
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
	beatTime = 100 * time.Millisecond
	linkTime = 30 * time.Second // for a rank to connect
	// graceTime lets the others reach the same mistake as the first to fail.
	graceTime = time.Second
	// stopTime is for a rank to send its report, once it is told to stop.
	stopTime = 5 * time.Second
)

// state is what a rank last told the hub.
type state struct {
	Rank     int
	Host     string
	Activity int64 // as program.Extension counts it
	In       *wait // the MPI call that it is in
	Threaded bool  // other threads may be calling MPI too
	Final    *final

	// The hub's own remarks:
	link net.Conn
	lost bool             // it went without a report
	hang *finding.Finding // why the run was ended; only the first state has it
}

type wait struct {
	Call  string
	Peer  int // negative for none, or for any
	Bytes int // that it sends
	ptx.Position
}

// final is all that a rank has to say at its end.
type final struct {
	Report    *launch.Report
	Error     string           // why it could not judge
	Fatal     *finding.Finding // with which MPI would have ended the run
	Stopped   bool             // from outside
	MPI       string           // empty unless MPI_Init returned
	Finalized bool
	Calls     int
	log
}

func (s state) ended() bool { return s.Final != nil || s.lost }

// failed reports whether the others may wait for it in vain.
func (s state) failed() bool {
	f := s.Final
	return s.lost || f != nil && !f.Finalized && (f.Calls > 0 || f.Report == nil || f.Report.Signal != "" || f.Error != "")
}

// hub hears from every rank over TCP, so they need no folder in common.
type hub struct {
	address string // "host:port token"
	token   string
	states  []state
	heard   chan state
	close   context.CancelFunc
}

// listen is open to other hosts only if there are ranks on them.
func listen(ctx context.Context, ranks int, oneHost bool) (_ *hub, err error) {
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
	h := &hub{token: rand.Text(), states: make([]state, ranks), heard: make(chan state)}
	h.address = net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)) + " " + h.token
	for i := range h.states {
		h.states[i].Rank = i
	}
	ctx, h.close = context.WithCancel(context.WithoutCancel(ctx))
	context.AfterFunc(ctx, func() { listener.Close() })
	go func() {
		for link, err := listener.Accept(); err == nil; link, err = listener.Accept() {
			go h.hear(ctx, link)
		}
	}()
	return h, nil
}

// hear passes on what comes over a link that begins with the token.
func (h *hub) hear(ctx context.Context, link net.Conn) {
	defer link.Close()
	defer context.AfterFunc(ctx, func() { link.Close() })()
	token := make([]byte, len(h.token))
	if _, err := io.ReadFull(link, token); err != nil || subtle.ConstantTimeCompare(token, []byte(h.token)) == 0 {
		return
	}
	last := state{Rank: -1}
	for news := json.NewDecoder(link); !last.ended(); {
		next := state{link: link}
		if news.Decode(&next) != nil {
			next = last
			next.lost = true
		}
		if last = next; last.Rank < 0 || last.Rank >= len(h.states) {
			return
		}
		select {
		case h.heard <- last:
		case <-ctx.Done():
		}
	}
	<-ctx.Done()
}

// watch waits until every rank has ended. It stops them when one has failed, when
// they hang, when the context ends, or when their launcher has gone.
func (h *hub) watch(ctx context.Context, patience time.Duration, launcherGone <-chan struct{}) []state {
	var hang *finding.Finding
	var stopAt time.Time
	stopIn := func(delay time.Duration) {
		if at := time.Now().Add(delay); stopAt.IsZero() || at.Before(stopAt) {
			stopAt = at
		}
	}
	// Idle time is counted in ticks, so a run that was suspended has not hung.
	var idle time.Duration
	for ticks, done := time.Tick(beatTime), ctx.Done(); slices.ContainsFunc(h.states, func(s state) bool { return !s.ended() }); {
		select {
		case s := <-h.heard:
			if was := h.states[s.Rank]; s.Activity != was.Activity || s.Activity%2 == 1 || s.ended() {
				idle = 0
			}
			if h.states[s.Rank] = s; s.failed() {
				stopIn(graceTime)
			}
		case <-done:
			done = nil
			stopIn(0)
		case <-launcherGone:
			launcherGone = nil
			stopIn(graceTime - stopTime)
		case now := <-ticks:
			switch idle += beatTime; {
			case stopAt.IsZero():
				if hang = diagnose(h.states, idle, cmp.Or(patience, DefaultPatience)); hang != nil {
					stopIn(0)
				}
			case now.After(stopAt):
				h.stop(now.After(stopAt.Add(stopTime)))
			}
		}
	}
	h.states[0].hang = hang
	return h.states
}

// stop tells the ranks that are left to stop, or gives them up.
func (h *hub) stop(giveUp bool) {
	for i, s := range h.states {
		if s.ended() {
			continue
		}
		if h.states[i].lost = giveUp; s.link != nil {
			_, _ = s.link.Write([]byte{0}) // one that has gone is lost anyway
		}
	}
}
