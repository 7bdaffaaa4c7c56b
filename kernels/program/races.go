package program

import (
	"bytes"
	"fmt"
	"slices"

	"warpstep/kernels/toolchain"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// use is the bytes of an allocation that an operation reads, writes or updates atomically.
// Two uses race if they share a byte, are not both reads or both atomics, and neither
// operation happens before the other. Where only some of a launch's blocks are
// simulated, its bytes are a part of the true ones, so a race that is found is still certain.
type use struct {
	operation
	allocation *allocation
	op         access.Op
	addresses  ranges
	reported   bool // the host has been found to race with it
}

func conflict(a, b access.Op) bool { return a != b || a == access.Store }

var verbs = [...]string{access.Load: "reads", access.Store: "writes", access.Atomic: "atomically updates"}

// maxPendingUses bounds the work for each call of a program that never waits.
const maxPendingUses = 4096

// mayCreateNonBlocking reports whether a program's objects name a call that can.
func mayCreateNonBlocking(units []*toolchain.Result) bool {
	return slices.ContainsFunc(units, func(u *toolchain.Result) bool { return bytes.Contains(u.Object, []byte("cudaStreamCreateWith")) })
}

// mayRace is false for device memory in the default stream, if all streams wait for that one.
func (s *session) mayRace(in *stream, a *allocation) bool {
	return a.onHost() || in != s.order.legacy || s.order.mayNotBlock
}

func (s *session) useRegion(by operation, r region, op access.Op) {
	if r.allocation != nil && r.bytes > 0 && r.rows > 0 {
		s.use(use{operation: by, allocation: r.allocation, op: op, addresses: r.addresses()})
	}
}

func (s *session) use(now use) {
	if len(now.addresses) == 0 || !s.mayRace(now.stream, now.allocation) {
		return
	}
	for i := range s.pending {
		if earlier := &s.pending[i]; earlier.allocation == now.allocation && conflict(earlier.op, now.op) {
			if common, ok := earlier.addresses.overlap(now.addresses); ok && !earlier.precedes(now.stream.after) {
				s.add(streamRace(*earlier, now, common))
			}
		}
	}
	// Whatever races with an earlier use in the same stream races with its repeat too.
	s.pending = slices.DeleteFunc(s.pending, func(u use) bool {
		return u.allocation == now.allocation && u.stream == now.stream && u.op == now.op && slices.Equal(u.addresses, now.addresses)
	})
	s.pending = append(s.pending[max(0, len(s.pending)+1-maxPendingUses):], now)
	s.watchChanged = s.watchChanged || now.allocation.onHost()
}

func streamRace(earlier, now use, common device.Range) finding.Finding {
	f := finding.Finding{
		Kind: finding.Race, Position: now.at,
		Message: fmt.Sprintf("Here %s %s %s, and nothing makes it wait for %s on line %d, which %s %[3]s in another stream. Both touch %[7]s.",
			now.by, verbs[now.op], now.allocation.name, earlier.by, earlier.at.Line, verbs[earlier.op], now.allocation.describe(common)),
		Fix:     "Give both the same stream. Or call cudaEventRecord after the first, and cudaStreamWaitEvent before the second.",
		Related: []finding.Note{{Position: earlier.at, Text: "this may still be running"}},
	}
	if earlier.at.SameLine(now.at) {
		f.Fix = "If each stream should have a part of the array to itself, check the offsets and sizes. If they take turns, " +
			"call cudaEventRecord after one, and cudaStreamWaitEvent before the next."
	}
	return f
}

// forgetUses drops those that can race with nothing more.
func (s *session) forgetUses(over func(use) bool) {
	s.pending = slices.DeleteFunc(s.pending, func(u use) bool {
		forget := over(u)
		s.watchChanged = s.watchChanged || forget && u.allocation.onHost()
		return forget
	})
}
