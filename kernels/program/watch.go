package program

import (
	"encoding/binary"
	"fmt"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// The host's own loads and stores are instrumented: see runtime/watch.cpp. It holds
// a list of addresses for each, and calls us when it is about to touch one of them.

// manner is how the host makes an access.
type manner uint64

const (
	scalar        manner = iota
	_                    // of a whole struct or array, as by memcpy
	synchronizing        // volatile or atomic
)

// maxWatched is how many ranges fit in each list, and so in half of the window.
const maxWatched = windowBytes / 2 / 16

// sendWatchlists brings the child's up to date. It must come last in an answer, since
// it does not wait for the child to take them from the window.
func (s *session) sendWatchlists() {
	if !s.watchChanged {
		return
	}
	s.watchChanged = false
	for list, op := range []access.Op{access.Load, access.Store} {
		var parts []device.Range
		for _, u := range s.pending {
			if u.allocation.onHost() && !u.reported && conflict(u.op, op) {
				parts = append(parts, u.addresses...)
			}
		}
		for _, gap := range s.gaps {
			parts = append(parts, gap.addresses...)
		}
		watched := union(parts)
		if len(watched) > maxWatched { // the last stands for all the rest, which costs only time
			watched[maxWatched-1].High = watched.end()
			watched = watched[:maxWatched]
		}
		room := s.host.window[list*windowBytes/2:][:0]
		for _, r := range watched {
			room = binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(room, uint64(r.Low)), uint64(r.High))
		}
		s.host.send(opWatch, 0, uint64(len(watched)), uint64(list))
	}
}

// touch is told of an access by the host that may be to watched bytes.
func (s *session) touch(args []uint64) status {
	touched, op, how := device.Range{Low: int(args[0]), High: int(args[1])}, access.Load, manner(args[3])
	if args[2] != 0 {
		op = access.Store
	}
	var polled []operation
	for i := range s.pending {
		u := &s.pending[i]
		common, meets := u.addresses.overlap(ranges{touched})
		switch {
		case !meets || u.reported || !conflict(u.op, op):
		case how != synchronizing:
			u.reported, s.watchChanged = true, true
			s.add(s.hostRace(*u, op, common))
		case u.op != access.Load: // it polls a flag, and would go on until the write came
			polled = append(polled, u.operation)
		}
	}
	for _, o := range polled {
		s.hostFollows(o.after)
		s.pullShared()
	}
	s.touchGaps(touched, op, how)
	return success
}

func (s *session) hostRace(u use, op access.Op, common device.Range) finding.Finding {
	wait := "cudaStreamSynchronize on its stream, or cudaDeviceSynchronize(),"
	if u.stream == s.order.legacy {
		wait = "cudaDeviceSynchronize()"
	}
	return finding.Finding{
		Kind: finding.Race, Position: s.here(),
		Message: fmt.Sprintf("The host %s %s, but has not waited for %s on line %d, which %s there. That call returns before its work is done.",
			verbs[op], u.allocation.describe(common), u.by, u.at.Line, verbs[u.op]),
		Fix:     "Call " + wait + " between the two.",
		Related: []finding.Note{{Position: u.at, Text: "this may still be running"}},
	}
}

// startKernel remembers a launch until the host has waited for it, or read a clock.
func (s *session) startKernel(launch operation) {
	if len(s.running) == 0 {
		s.host.send(opWatchClocks, 0, 0, 1)
	}
	s.running = append(slices.DeleteFunc(s.running, func(o operation) bool { return o.stream == launch.stream }), launch)
}

// readClock is told that the host reads one, where a kernel may be running.
func (s *session) readClock([]uint64) status {
	if len(s.running) > 0 {
		launch := s.running[len(s.running)-1]
		s.note(fmt.Sprintf("Line %d reads the clock while %s, from line %d, may still be running: a launch returns at once. "+
			"To time a kernel, call cudaDeviceSynchronize() before reading the clock, or use CUDA events.", s.here().Line, launch.by, launch.at.Line))
	}
	s.running = nil
	s.host.send(opWatchClocks, 0, 0, 0)
	return success
}
