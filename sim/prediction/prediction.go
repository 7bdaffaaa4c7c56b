// Package prediction holds a launch's predicted time, and the explanation of it. The model
// that makes one is in sim/internal/timing.
package prediction

import "warpstep/sim/ptx"

// Detail is how much a launch is asked to predict.
type Detail uint8

// The details.
const (
	None Detail = iota
	Time
	// Explained adds Savings and the Timeline, which take several more replays.
	Explained
)

// Prediction is the median event time of a launch that is repeated back to back, with the caches not flushed.
type Prediction struct {
	Card string `json:"card"` // its short name
	// Validated says that predictions have been compared with times measured on that card.
	Validated    bool    `json:"validated"`
	Milliseconds float64 `json:"milliseconds"`
	BoundBy      Bound   `json:"bound_by"`
	Bottleneck   string  `json:"bottleneck"` // one sentence

	// Units are those that the launch uses, the busiest first.
	Units []Utilization `json:"units"`
	// Lines share out the warps' time, the largest share first. A wait belongs to the line that is waited for.
	Lines []Line `json:"lines"`
	// The hit rates are of the sectors that loads ask for, and nil if there are none.
	L1HitRate *float64 `json:"l1_hit_rate,omitempty"`
	L2HitRate *float64 `json:"l2_hit_rate,omitempty"`
	DRAMBytes int64    `json:"dram_bytes"`

	// Registers is those of a thread. Unless ptxas gave them, they and any spills are estimated.
	Registers          int  `json:"registers"`
	RegistersEstimated bool `json:"registers_estimated,omitempty"`

	Savings  []Saving  `json:"-"`
	Timeline *Timeline `json:"-"`
}

// Bound is what limits a launch: a unit that is near its peak, or else what keeps all of them from it.
type Bound string

// The units.
const (
	Issue            Bound = "instruction issue"
	FP32             Bound = "FP32 pipe"
	FP64             Bound = "FP64 pipe"
	Integer          Bound = "integer pipe"
	SpecialFunctions Bound = "special function unit"
	TensorCores      Bound = "Tensor Cores"
	LoadStore        Bound = "L1 and shared memory"
	ConstantCache    Bound = "constant cache"
	L2               Bound = "L2 bandwidth"
	DRAM             Bound = "DRAM bandwidth"
	Atomics          Bound = "atomic contention"
	BlockLaunch      Bound = "block launch rate"
)

// The other bounds.
const (
	LaunchOverhead     Bound = "launch overhead"
	TooFewBlocks       Bound = "too few blocks"
	LoadImbalance      Bound = "load imbalance"
	MemoryLatency      Bound = "memory latency"
	InstructionLatency Bound = "instruction latency"
	Barriers           Bound = "barriers"
)

// Utilization is how near a unit is to its peak, from 0 to 1, over the whole card and the whole time.
type Utilization struct {
	Unit     Bound   `json:"unit"`
	Fraction float64 `json:"fraction"`
}

// Line is a source line's share of the time, from 0 to 1.
type Line struct {
	ptx.Position
	Fraction float64 `json:"fraction"`
}

// Cause is a waste that a kernel could do without.
type Cause string

// The causes.
const (
	Uncoalesced   Cause = "uncoalesced"    // global accesses take more sectors than their bytes fill
	BankConflicts Cause = "bank-conflicts" // shared ones take more wavefronts than they need
	GlobalTraffic Cause = "global-traffic" // the same global data is asked for again and again
	NarrowAccess  Cause = "narrow-access"  // global accesses move under 16 bytes a lane
	Contention    Cause = "contention"     // atomics wait for others to the same address
	Divergence    Cause = "divergence"     // lanes are idle
	Spills        Cause = "spills"         // registers, or arrays, lie in local memory
	SmallGrid     Cause = "small-grid"     // the blocks do not fill the card
	SmallBlocks   Cause = "small-blocks"   // the blocks cannot fill an SM, or end faster than they start
)

// Saving is the time that a launch would gain without one cause, at the line where that costs most. It is never negative.
type Saving struct {
	Cause Cause
	ptx.Position
	Milliseconds float64
}

// Timeline is what the warps of one SM do, from the start of the launch.
type Timeline struct {
	CyclesPerColumn int
	// Warps has a row for each warp slot. Warp i is served by scheduler i % Schedulers, and a
	// block fills WarpsPerBlock neighbouring rows. The next block takes over the rows of one that has ended.
	Warps                     [][]State
	Schedulers, WarpsPerBlock int
}

// State is what a warp mostly did in a column, or Issuing if it issued at all.
type State uint8

// The states, with Nsight Compute's names for the stalls.
const (
	Idle           State = iota // no warp is in the slot
	Issuing                     // selected
	WaitsForUnit                // not selected, and the throttles
	WaitsForMath                // wait
	WaitsForShared              // short scoreboard
	WaitsForGlobal              // long scoreboard
	AtBarrier                   // barrier
	States         = iota
)

func (s State) String() string {
	return [...]string{"idle", "issuing", "waiting for a busy unit", "waiting for arithmetic", "waiting for shared memory", "waiting for global memory", "at a barrier"}[s]
}
