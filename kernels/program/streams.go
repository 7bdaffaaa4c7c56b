package program

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// Work is done as it is issued, which is one of the orders that streams allow. To
// see a missing wait, we also keep the order that CUDA promises, as vector clocks.

// vectorClock counts the operations of each stream that are sure to have finished.
type vectorClock map[*stream]int

func (p vectorClock) join(other vectorClock) {
	for s, count := range other {
		p[s] = max(p[s], count)
	}
}

func (p vectorClock) includes(other vectorClock) bool {
	for s, count := range other {
		if p[s] < count {
			return false
		}
	}
	return true
}

// end is when the last of the operations finishes.
func (p vectorClock) end() (last time.Duration) {
	for s, count := range p {
		last = max(last, s.ends[count-1])
	}
	return last
}

type stream struct {
	ends     []time.Duration // when each operation finishes
	after    vectorClock     // once its last operation has finished
	blocking bool            // it and the default stream wait for each other
}

func newStream(blocking bool) *stream { return &stream{after: vectorClock{}, blocking: blocking} }

// operation is a piece of work in a stream.
type operation struct {
	name   string // "the copy", or a kernel's name
	at     ptx.Position
	stream *stream
	after  vectorClock // once it has finished
}

func (o operation) precedes(p vectorClock) bool { return o.after[o.stream] <= p[o.stream] }

// The handles of CUDA's own streams, besides 0. All threads share one "per thread"
// stream here, which can only hide a race.
const legacyHandle, perThreadHandle = 1, 2

// order is what waits for what. A wait by any of the host's threads counts for them all.
type order struct {
	streams          map[uint64]*stream
	legacy           *stream // the default one
	mayBeNonBlocking bool    // the program may create a non-blocking stream

	host          vectorClock // what the host has waited for
	minimum       vectorClock // host, and whatever else every later operation follows
	blocking, all vectorClock // all the work issued to the blocking streams, and to any stream

	queried map[stack][]vectorClock // what the queries at each place were told is not ready
}

func newOrder(mayBeNonBlocking bool) order {
	legacy := newStream(true)
	return order{
		streams: map[uint64]*stream{0: legacy, legacyHandle: legacy, perThreadHandle: newStream(true)},
		legacy:  legacy, mayBeNonBlocking: mayBeNonBlocking,
		host: vectorClock{}, minimum: vectorClock{}, blocking: vectorClock{}, all: vectorClock{}, queried: map[stack][]vectorClock{},
	}
}

// implicitlyBefore is the work in other streams that a stream waits for without being told:
// the default stream and the blocking ones synchronize with each other.
func (o *order) implicitlyBefore(in *stream) vectorClock {
	if in == o.legacy {
		return o.blocking
	} else if in.blocking {
		return o.legacy.after
	}
	return nil
}

// issue adds an operation to a stream.
func (s *session) issue(in *stream, name string) operation {
	o := &s.order
	in.after.join(o.minimum)
	in.after.join(o.implicitlyBefore(in))
	in.ends = append(in.ends, max(s.clock.now, in.after.end()))
	in.after[in]++
	if o.all[in] = in.after[in]; in.blocking {
		o.blocking.join(in.after)
	}
	return operation{name: name, at: s.here(), stream: in, after: maps.Clone(in.after)}
}

// syncHost notes that the host has waited for some work.
func (s *session) syncHost(work vectorClock) {
	s.clock.now = max(s.clock.now, work.end())
	s.order.host.join(work)
	s.order.minimum.join(work)
	s.dropAccesses(func(u pendingAccess) bool { return u.precedes(s.order.host) })
	s.running = slices.DeleteFunc(s.running, func(o operation) bool { return o.precedes(s.order.host) })
}

// await is a synchronization, or a query, which is one only if the work is ready.
func (s *session) await(work vectorClock, isQuery bool) status {
	if isQuery && !s.ready(work) {
		return notReady
	}
	s.syncHost(work)
	return s.wait()
}

// ready answers a query. Work that nothing has waited for is not ready until the same
// call asks about it again. So a polling loop ends, and is a wait, and a lone query is none.
func (s *session) ready(work vectorClock) bool {
	o, place := &s.order, s.call.Stack
	if o.host.includes(work) {
		return true
	}
	o.queried[place] = slices.DeleteFunc(o.queried[place], o.host.includes)
	if slices.ContainsFunc(o.queried[place], func(queried vectorClock) bool { return maps.Equal(queried, work) }) {
		return true
	}
	o.queried[place] = append(o.queried[place][max(0, len(o.queried[place])+1-maxPendingAccesses):], maps.Clone(work))
	return false
}

// stream finds one by its handle, or records that there is none.
func (s *session) stream(handle uint64) *stream {
	if s.order.streams[handle] == nil {
		s.mistake(finding.API, "This stream was never created, or has been destroyed.", "Create it first, with cudaStreamCreate.", nil)
	}
	return s.order.streams[handle]
}

func (s *session) newHandle(result uint64) uint64 {
	const firstHandle = 1 << 12
	s.handlesMade++
	s.host.setWord(result, firstHandle+s.handlesMade)
	return firstHandle + s.handlesMade
}

func (s *session) createStream(args []uint64) status {
	s.order.streams[s.newHandle(args[0])] = newStream(args[1] != 0)
	return success
}

func (s *session) destroyStream(args []uint64) status {
	if args[0] <= perThreadHandle {
		return s.refuseCall(invalidHandle, "only a stream that was created can be destroyed")
	}
	if s.stream(args[0]) == nil {
		return invalidHandle
	}
	delete(s.order.streams, args[0])
	return success
}

func (s *session) streamFlags(args []uint64) status {
	in := s.stream(args[0])
	if in == nil {
		return invalidHandle
	}
	s.host.setInt(args[1], int(arith.Bit(!in.blocking)))
	return success
}

// awaitStream is cudaStreamSynchronize, or cudaStreamQuery.
func (s *session) awaitStream(args []uint64) status {
	in, isQuery := s.stream(args[0]), args[1] != 0
	if in == nil {
		return invalidHandle
	}
	work := maps.Clone(in.after)
	work.join(s.order.implicitlyBefore(in))
	return s.await(work, isQuery)
}

func (s *session) awaitDevice([]uint64) status { return s.await(s.order.all, false) }

// startCallback lets a host function see what its stream has done. The host has not waited for that.
func (s *session) startCallback(args []uint64) status {
	if s.stream(args[0]) == nil {
		return invalidHandle
	}
	return s.wait()
}

// endCallback is told what the function read and wrote. If it used a lock, an atomic
// or the like, the host may wait for it in ways that we do not see.
func (s *session) endCallback(args []uint64) status {
	in, signalled := s.stream(args[0]), args[1] != 0
	if in == nil {
		return invalidHandle
	}
	callback := s.issue(in, "the callback")
	for i, op := range []access.Op{access.Load, access.Store} {
		touched := map[*allocation][]device.Range{}
		for pair := range slices.Chunk(s.host.read(args[2+2*i], int(args[3+2*i])), 16) {
			low, high := binary.NativeEndian.Uint64(pair), binary.NativeEndian.Uint64(pair[8:])
			if a := s.memory.near(low); a != nil && a.holds(low, 1) {
				touched[a] = append(touched[a], device.Range{Low: int(low), High: int(high)})
			}
		}
		for _, a := range s.memory.all {
			s.checkAccess(pendingAccess{operation: callback, allocation: a, op: op, addresses: union(touched[a])})
		}
	}
	if signalled {
		s.syncHost(callback.after)
	}
	return success
}

type event struct {
	timing     bool
	*recording // the latest, or nil
}

// recording is one call of cudaEventRecord.
type recording struct {
	operation
	number int // among all the program's
}

// work is what a wait for the event waits for.
func (e *event) work() vectorClock {
	if e.recording == nil {
		return nil
	}
	return e.after
}

// earlyElapsedTime is a cudaEventElapsedTime that came too soon. It is a mistake unless the program asks again.
type earlyElapsedTime struct {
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
	s.recordings++
	e.recording = &recording{s.issue(in, "the event"), s.recordings}
	return success
}

// streamWaitEvent is cudaStreamWaitEvent.
func (s *session) streamWaitEvent(args []uint64) status {
	e, in := s.event(args[0]), s.stream(args[1])
	if e == nil || in == nil {
		return invalidHandle
	}
	in.after.join(e.work())
	s.issue(in, "the wait") // so that the default stream follows it too
	return success
}

// awaitEvent is cudaEventSynchronize, or cudaEventQuery.
func (s *session) awaitEvent(args []uint64) status {
	e, isQuery := s.event(args[0]), args[1] != 0
	if e == nil {
		return invalidHandle
	}
	return s.await(e.work(), isQuery)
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
	if start.number > end.number {
		last = start.recording
	}
	if !s.ready(last.after) {
		s.earlyElapsedTimes = append(s.earlyElapsedTimes, earlyElapsedTime{finding.Finding{
			Kind: finding.API, Position: s.here(),
			Message: fmt.Sprintf("cudaEventElapsedTime returns cudaErrorNotReady, and gives no time: nothing has waited for the event recorded on line %d.", last.at.Line),
			Fix:     "Call cudaEventSynchronize on that event first.",
			Related: []finding.Note{{Position: last.at, Text: "this only puts the event in the stream's queue"}},
		}, last})
		return notReady
	}
	s.syncHost(last.after)
	s.earlyElapsedTimes = slices.DeleteFunc(s.earlyElapsedTimes, func(early earlyElapsedTime) bool { return early.of == last })
	s.host.setInt(args[0], int(math.Float32bits(float32((end.after.end()-start.after.end()).Seconds()*1000))))
	return success
}
