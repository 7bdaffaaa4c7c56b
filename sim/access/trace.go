package access

import "warpstep/sim/ptx"

// Trace is a window of the accesses of one block's warps.
type Trace struct {
	Arrays []Array
	Warps  []WarpTrace
	Events []Event // in an order in which they can happen

	// WarpDependent says that the kernel depends on which threads share a warp, as a
	// shuffle does. Only the simulator fills it in.
	WarpDependent bool
}

// WarpTrace is one warp's accesses and barriers, in the order it ran them.
type WarpTrace struct {
	Accesses []Access
	More     bool // the warp went on after the last of them

	Ran      int // steps that it had run, in the window or not, when recording stopped
	Barriers int // among the steps before the window
}

// ArrayAt returns the array that holds the address, or nil.
func (t *Trace) ArrayAt(space ptx.Space, addr uint64) *Array {
	for i := range t.Arrays {
		if t.Arrays[i].Holds(space, addr) {
			return &t.Arrays[i]
		}
	}
	return nil
}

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
