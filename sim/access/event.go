package access

import "warpstep/sim/ptx"

// Event is a step of Hopper's asynchronous machinery, which moves data without
// a warp's accesses. Only the simulator can see these.
type Event struct {
	Kind   EventKind
	Source ptx.Position
	Warp   int
	Step   int // accesses and barriers that the warp had run before

	// Shared is where a copy lands or starts from, or the A and B that a
	// multiplication reads. A range may have gaps.
	Shared []SharedRange
	// Barrier is the shared address of the mbarrier involved, or 0, and Phase how
	// many times it had completed.
	Barrier uint64
	Phase   int
	// Arrivals and Bytes are what the phase still awaits after an arrival.
	Arrivals, Bytes int
	// CommitGroup numbers a wgmma's commit group, from 1. A wait has the last that it covers.
	CommitGroup int

	// Global is a copy's array, and Corner and Box its place there in elements,
	// innermost first. A box may overhang.
	Global      string
	Corner, Box []int
}

// SharedRange is some bytes of shared memory.
type SharedRange struct {
	Addr  uint64
	Bytes int
}

// EventKind says what happened.
type EventKind uint8

// The kinds.
const (
	CopyIn      EventKind = iota // a TMA load starts
	CopyOut                      // a TMA store starts
	Arrive                       // at an mbarrier
	Stall                        // the first try of a wait that fails
	Pass                         // a wait succeeds
	Multiply                     // a wgmma starts
	AwaitResult                  // a wait for wgmmas ends
	AwaitCopy                    // a wait for TMA stores ends
)

func (k EventKind) String() string {
	return [...]string{"copy in", "copy out", "arrive", "stall", "pass", "multiply", "await", "await copy"}[k]
}
