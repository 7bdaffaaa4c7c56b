package program

import (
	"encoding/binary"
	"maps"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// Work is done as it is issued, which is one of the orders that streams allow. To
// see a missing wait, we also keep the order that CUDA promises, as vector clocks.

// progress counts the operations of each stream that are sure to have finished.
type progress map[*stream]int

func (p progress) join(other progress) {
	for s, count := range other {
		p[s] = max(p[s], count)
	}
}

func (p progress) includes(other progress) bool {
	for s, count := range other {
		if p[s] < count {
			return false
		}
	}
	return true
}

type stream struct {
	after    progress // once its last operation has finished
	blocking bool     // it and the default stream wait for each other
}

func newStream(blocking bool) *stream { return &stream{after: progress{}, blocking: blocking} }

// operation is a piece of work in a stream.
type operation struct {
	by     string // "the copy", or a kernel's name
	at     ptx.Position
	stream *stream
	after  progress // once it has finished
}

func (o operation) precedes(p progress) bool { return o.after[o.stream] <= p[o.stream] }

// The handles of CUDA's own streams, besides 0. All threads share one "per thread"
// stream here, which can only hide a race.
const legacyHandle, perThreadHandle = 1, 2

// order is what waits for what. A wait by any of the host's threads counts for them all.
type order struct {
	streams     map[uint64]*stream
	legacy      *stream // the default one
	mayNotBlock bool    // the program may create a non-blocking stream

	host          progress // what the host has waited for
	floor         progress // that, and what else all later operations follow
	blocking, all progress // all that those streams have been given

	asked map[stack][]progress // what the queries at each place were told is not ready
}

func newOrder(mayNotBlock bool) order {
	legacy := newStream(true)
	return order{
		streams: map[uint64]*stream{0: legacy, legacyHandle: legacy, perThreadHandle: newStream(true)},
		legacy:  legacy, mayNotBlock: mayNotBlock,
		host: progress{}, floor: progress{}, blocking: progress{}, all: progress{}, asked: map[stack][]progress{},
	}
}

// issue adds an operation to a stream.
func (s *session) issue(in *stream, by string) operation {
	o := &s.order
	in.after.join(o.floor)
	if in == o.legacy {
		in.after.join(o.blocking)
	} else if in.blocking {
		in.after.join(o.legacy.after)
	}
	in.after[in]++
	if o.all[in] = in.after[in]; in.blocking {
		o.blocking.join(in.after)
	}
	return operation{by: by, at: s.here(), stream: in, after: maps.Clone(in.after)}
}

// hostFollows notes that the host has waited for some work.
func (s *session) hostFollows(work progress) {
	s.order.host.join(work)
	s.order.floor.join(work)
	s.forgetUses(func(u use) bool { return u.precedes(s.order.host) })
	s.running = slices.DeleteFunc(s.running, func(o operation) bool { return o.precedes(s.order.host) })
}

func (s *session) await(work progress) status {
	s.hostFollows(work)
	return s.wait()
}

// ready answers a query. Work that nothing has waited for is not ready until the same
// call asks about it again. So a polling loop ends, and is a wait, and a lone query is none.
func (s *session) ready(work progress) bool {
	o, place := &s.order, s.call.Stack
	if o.host.includes(work) {
		return true
	}
	o.asked[place] = slices.DeleteFunc(o.asked[place], o.host.includes)
	if slices.ContainsFunc(o.asked[place], func(asked progress) bool { return maps.Equal(asked, work) }) {
		return true
	}
	o.asked[place] = append(o.asked[place][max(0, len(o.asked[place])+1-maxPendingUses):], maps.Clone(work))
	return false
}

func (s *session) query(work progress) status {
	if !s.ready(work) {
		return notReady
	}
	return s.await(work)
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
	s.host.setInt(args[1], map[bool]int{false: 1}[in.blocking])
	return success
}

// awaitStream is cudaStreamSynchronize, or cudaStreamQuery if it only asks.
func (s *session) awaitStream(args []uint64) status {
	in, onlyAsks := s.stream(args[0]), args[1] != 0
	if in == nil {
		return invalidHandle
	}
	work := maps.Clone(in.after)
	if in == s.order.legacy {
		work.join(s.order.blocking)
	} else if in.blocking {
		work.join(s.order.legacy.after)
	}
	if onlyAsks {
		return s.query(work)
	}
	return s.await(work)
}

func (s *session) awaitDevice([]uint64) status { return s.await(s.order.all) }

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
			s.use(use{operation: callback, allocation: a, op: op, addresses: union(touched[a])})
		}
	}
	if signalled {
		s.hostFollows(callback.after)
	}
	return success
}
