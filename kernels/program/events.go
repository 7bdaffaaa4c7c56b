package program

import (
	"fmt"
	"math"
	"slices"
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
	timing     bool
	*recording // the latest, or nil
}

// recording is one call of cudaEventRecord.
type recording struct {
	operation
	time time.Duration
}

// work is what a wait for the event waits for.
func (e *event) work() progress {
	if e.recording == nil {
		return nil
	}
	return e.after
}

// earlyTime is a cudaEventElapsedTime that came too soon. It is a mistake unless the program asks again.
type earlyTime struct {
	finding.Finding
	of *recording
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
	e, in := s.event(args[0]), s.stream(args[1])
	if e == nil || in == nil {
		return invalidHandle
	}
	e.recording = &recording{s.issue(in, "the event"), s.clock.now}
	return success
}

// followEvent is cudaStreamWaitEvent.
func (s *session) followEvent(args []uint64) status {
	e, in := s.event(args[0]), s.stream(args[1])
	if e == nil || in == nil {
		return invalidHandle
	}
	in.after.join(e.work())
	s.issue(in, "the wait") // so that the default stream follows it too
	return success
}

// awaitEvent is cudaEventSynchronize, or cudaEventQuery if it only asks.
func (s *session) awaitEvent(args []uint64) status {
	switch e, onlyAsks := s.event(args[0]), args[1] != 0; {
	case e == nil:
		return invalidHandle
	case onlyAsks:
		return s.query(e.work())
	default:
		return s.await(e.work())
	}
}

func (s *session) elapsed(args []uint64) status {
	start, end := s.event(args[1]), s.event(args[2])
	if start == nil || end == nil {
		return invalidHandle
	}
	if start.recording == nil || end.recording == nil || !start.timing || !end.timing {
		s.mistake(finding.API, "One of these events was never recorded, or does not keep time.", "Call cudaEventRecord on both, and create them without cudaEventDisableTiming.", nil)
		return invalidHandle
	}
	// Programs count on the earlier event's having been reached, even in a stream that they do not wait for.
	last := end.recording
	if start.time > end.time {
		last = start.recording
	}
	if !s.ready(last.after) {
		s.earlyTimes = append(s.earlyTimes, earlyTime{finding.Finding{
			Kind: finding.API, Position: s.here(),
			Message: fmt.Sprintf("cudaEventElapsedTime returns cudaErrorNotReady, and gives no time: nothing has waited for the event recorded on line %d.", last.at.Line),
			Fix:     "Call cudaEventSynchronize on that event first.",
			Related: []finding.Note{{Position: last.at, Text: "this only puts the event in the stream's queue"}},
		}, last})
		return notReady
	}
	s.hostFollows(last.after)
	s.earlyTimes = slices.DeleteFunc(s.earlyTimes, func(early earlyTime) bool { return early.of == last })
	s.host.setInt(args[0], int(math.Float32bits(float32((end.time-start.time).Seconds()*1000))))
	return success
}
