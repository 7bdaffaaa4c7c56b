package program

import (
	"fmt"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// use is what one operation did to an allocation. Only a race that is certain is
// reported, so it matters how well its bytes are known: of a kernel, only the array is.
type use struct {
	by     string // "the copy", or a kernel's name
	at     ptx.Position
	stream *stream
	count  int // of the operation, within its stream
	writes bool

	low, high int  // it stays within these offsets
	dense     bool // it touches every byte between them
}

func (u use) precedes(p progress) bool { return u.count <= p[u.stream] }

func (u use) covers(other use) bool { return u.dense && u.low <= other.low && other.high <= u.high }

func (u use) meets(other use) bool {
	return u.covers(other) || other.covers(u) || u.dense && other.dense && u.low < other.high && other.low < u.high
}

func (u use) verb() string {
	if u.writes {
		return "writes"
	}
	return "reads"
}

// rememberedUses is how many of an allocation's are kept.
const rememberedUses = 64

// useRegion is for the operation that was last issued to the stream.
func (s *session) useRegion(in *stream, by string, r region, writes bool) {
	if r.allocation == nil || r.bytes == 0 || r.rows == 0 {
		return
	}
	u := use{by: by, at: s.here(), stream: in, count: in.after[in], writes: writes, low: r.offset(), dense: r.rows == 1 || r.pitch == r.bytes}
	u.high = u.low + int((r.rows-1)*r.pitch+r.bytes)
	s.use(r.allocation, u)
}

// useArrays is the same for a launch, whose tallies still have the allocations' own names.
func (s *session) useArrays(in *stream, l launching, result *device.Result) {
	if result == nil || result.Profile == nil || result.Profile.Sampled() {
		s.unseenWrites = true
	}
	if result == nil || result.Profile == nil {
		return
	}
	var arrays []*allocation
	written := map[*allocation]bool{}
	for _, tally := range result.Profile.Tallies {
		if a := s.memory.named[tally.Array]; a != nil && tally.Space == ptx.Global {
			if written[a] = written[a] || tally.Site.Op != access.Load; !slices.Contains(arrays, a) {
				arrays = append(arrays, a)
			}
		}
	}
	for _, a := range arrays {
		s.use(a, use{by: l.name, at: s.here(), stream: in, count: in.after[in], writes: written[a], high: a.bytes})
	}
}

func (s *session) use(a *allocation, now use) {
	if other := s.rival(a, now); other != nil {
		s.add(finding.Finding{
			Kind: finding.Race, Position: now.at,
			Message: fmt.Sprintf("Here %s %s %s, and nothing makes it wait for %s on line %d, which %s %[3]s in another stream.",
				now.by, now.verb(), a.name, other.by, other.at.Line, other.verb()),
			Fix:     "Give both the same stream. Or call cudaEventRecord after the first, and cudaStreamWaitEvent before the second.",
			Related: []finding.Note{{Position: other.at, Text: "this may still be running"}},
		})
	}
	if a.uses = append(a.uses[max(0, len(a.uses)+1-rememberedUses):], now); now.writes {
		a.writes++
	}
}

// rival is an earlier use that races with this one, or nil.
func (s *session) rival(a *allocation, now use) *use {
	var writer *use
	writers := 0
	for i := range a.uses {
		switch u := &a.uses[i]; {
		case u.precedes(now.stream.after):
		case (u.writes || now.writes) && u.meets(now):
			return u
		case u.writes:
			writer, writers = u, writers+1
		}
	}
	// If none of the writes ever made is waited for, it does not matter which bytes are read.
	if !now.writes && writers == a.writes && a.kind == deviceMemory && !s.unseenWrites {
		return writer
	}
	return nil
}
