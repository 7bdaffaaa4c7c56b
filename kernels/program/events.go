package program

import (
	"maps"
	"math"
	"time"

	"warpstep/sim/finding"
)

// clock is what events record. Under the simulator it is the wall's. On a GPU it
// adds up kernels, transfers and the host's own work, and leaves out our checks.
type clock struct {
	wall      bool
	now       time.Duration
	lastMoved time.Time
}

// A gap between two calls that is shorter than this is mostly the channel's.
const shortestHostWork = time.Millisecond

func newClock(wall bool) clock { return clock{wall: wall, lastMoved: time.Now()} }

func (c *clock) enter() {
	if gap := time.Since(c.lastMoved); c.wall || gap >= shortestHostWork {
		c.now, c.lastMoved = c.now+gap, c.lastMoved.Add(gap)
	}
}

func (c *clock) work(took time.Duration) {
	if !c.wall {
		c.now += took
	}
}

func (c *clock) leave() {
	if !c.wall {
		c.lastMoved = time.Now()
	}
}

type event struct {
	timing bool
	after  progress // nil until it is recorded
	at     time.Duration
}

func (s *session) createEvent(args []uint64) status {
	s.events[s.newHandle(args[0])] = &event{timing: args[1] != 0}
	return success
}

// event finds one by its handle, or records that there is none.
func (s *session) event(handle uint64) *event {
	if s.events[handle] == nil {
		s.mistake(finding.API, "This event was never created, or has been destroyed.", "Create it first, with cudaEventCreate.", nil)
	}
	return s.events[handle]
}

func (s *session) destroyEvent(args []uint64) status {
	if s.event(args[0]) == nil {
		return invalidHandle
	}
	delete(s.events, args[0])
	return success
}

func (s *session) recordEvent(args []uint64) status {
	e, in := s.event(args[0]), s.enqueue(args[1])
	if e == nil || in == nil {
		return invalidHandle
	}
	e.after, e.at = maps.Clone(in.after), s.clock.now
	return success
}

// followEvent is cudaStreamWaitEvent.
func (s *session) followEvent(args []uint64) status {
	e, in := s.event(args[0]), s.enqueue(args[1])
	if e == nil || in == nil {
		return invalidHandle
	}
	in.after.join(e.after)
	s.order.issue(in) // so that the default stream follows it too
	return success
}

func (s *session) awaitEvent(args []uint64) status {
	e := s.event(args[0])
	if e == nil {
		return invalidHandle
	}
	s.order.host.join(e.after)
	return s.wait()
}

func (s *session) elapsed(args []uint64) status {
	start, end := s.event(args[1]), s.event(args[2])
	if start == nil || end == nil {
		return invalidHandle
	}
	if start.after == nil || end.after == nil || !start.timing || !end.timing {
		s.mistake(finding.API, "One of these events was never recorded, or does not keep time.", "Call cudaEventRecord on both, and create them without cudaEventDisableTiming.", nil)
		return invalidHandle
	}
	s.host.setInt(args[0], int(math.Float32bits(float32((end.at-start.at).Seconds()*1000))))
	return success
}
