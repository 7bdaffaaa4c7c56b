package program

import (
	"fmt"

	"warpstep/sim/finding"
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

type stream struct {
	after    progress // once its last operation has finished
	blocking bool     // it and the default stream wait for each other
	download *use     // its last copy to pinned memory
}

func newStream(blocking bool) *stream { return &stream{after: progress{}, blocking: blocking} }

// The handles of CUDA's own streams, besides 0. All threads share one "per thread"
// stream here, which can only hide a race.
const legacyHandle, perThreadHandle = 1, 2

// order is what waits for what.
type order struct {
	streams map[uint64]*stream

	host, blocking, all progress // what the host has waited for; and all that those streams have been given
}

func newOrder() order {
	legacy := newStream(true)
	return order{
		streams: map[uint64]*stream{0: legacy, legacyHandle: legacy, perThreadHandle: newStream(true)},
		host:    progress{}, blocking: progress{}, all: progress{},
	}
}

// issue adds an operation to a stream.
func (o *order) issue(in *stream) {
	in.after.join(o.host)
	if legacy := o.streams[0]; in == legacy {
		in.after.join(o.blocking)
	} else if in.blocking {
		in.after.join(legacy.after)
	}
	in.after[in]++
	if o.all[in] = in.after[in]; in.blocking {
		o.blocking.join(in.after)
	}
}

// enqueue issues an operation to the stream of a handle, or records that there is none.
func (s *session) enqueue(handle uint64) *stream {
	in := s.order.streams[handle]
	if in == nil {
		s.mistake(finding.API, "This stream was never created, or has been destroyed.", "Create it first, with cudaStreamCreate.", nil)
		return nil
	}
	s.order.issue(in)
	return in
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
	if s.enqueue(args[0]) == nil {
		return invalidHandle
	}
	delete(s.order.streams, args[0])
	return success
}

func (s *session) awaitStream(args []uint64) status {
	in := s.enqueue(args[0])
	if in == nil {
		return invalidHandle
	}
	s.order.host.join(in.after)
	return s.wait()
}

func (s *session) awaitDevice([]uint64) status {
	s.order.host.join(s.order.all)
	return s.wait()
}

// noteUnawaitedDownloads is for a free, or the end. They wait too, but mostly come
// after the host has read what it copied.
func (s *session) noteUnawaitedDownloads() {
	var first *use
	for in := range s.order.all {
		if u := in.download; u != nil && !u.precedes(s.order.host) && (first == nil || u.at.Line < first.at.Line) {
			first = u
		}
	}
	if first != nil {
		s.note(fmt.Sprintf("Only a free, or the program's end, waited for the copy on line %d. On a GPU, the host "+
			"may read old values from pinned memory until it calls cudaStreamSynchronize.", first.at.Line))
	}
}
