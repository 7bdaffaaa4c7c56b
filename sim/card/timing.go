package card

// Timing is what the timing model needs beyond a card's limits. Times are in clocks of the SM.
type Timing struct {
	ShortName string `json:"short_name"`
	Validated bool   `json:"-"`

	// The lanes that an SM serves in a clock.
	IntegerLanes float64 `json:"integer_lanes"`
	FP64Lanes    float64 `json:"fp64_lanes"`
	SpecialLanes float64 `json:"special_function_lanes"`

	// From the issue of an instruction to that of one which depends on it.
	ALULatency      float64 `json:"alu_latency"`
	FP64Latency     float64 `json:"fp64_latency"`
	SpecialLatency  float64 `json:"special_function_latency"`
	TensorLatency   float64 `json:"tensor_latency"`
	BranchLatency   float64 `json:"branch_latency"`
	BarrierLatency  float64 `json:"barrier_latency"`
	SharedLatency   float64 `json:"shared_latency"`
	ConstantLatency float64 `json:"constant_latency"`
	L1Latency       float64 `json:"l1_latency"`
	L2Latency       float64 `json:"l2_latency"`
	DRAMLatency     float64 `json:"dram_latency"`

	// The link between an SM and L2, in bytes a clock.
	SMReadBytes  float64 `json:"sm_read_bytes"`
	SMWriteBytes float64 `json:"sm_write_bytes"`
	// All of L2, in a clock. A request is for up to four sectors of a line.
	L2ReadBytes     float64 `json:"l2_bytes"`
	L2Requests      float64 `json:"l2_requests"`
	L2WriteRequests float64 `json:"l2_write_requests"`
	L2Atomics       float64 `json:"l2_atomics"`
	AtomicInterval  float64 `json:"atomic_interval"`
	// DRAM, in bytes a clock.
	DRAMReadBytes  float64
	DRAMWriteBytes float64
	DRAMRequests   float64
	L2Resident     float64

	LaunchGap, LaunchInterval   float64
	BlockInterval, BlockLatency float64
}

var h100Timing = Timing{ShortName: "h100",
	IntegerLanes: 64, FP64Lanes: 64, SpecialLanes: 16, ALULatency: 4, FP64Latency: 8, SpecialLatency: 18, TensorLatency: 32, BranchLatency: 20, BarrierLatency: 20,
	SharedLatency: 24, ConstantLatency: 28, L1Latency: 34, L2Latency: 280, DRAMLatency: 680,
	SMReadBytes: 64, SMWriteBytes: 32, L2ReadBytes: 3200, L2Requests: 70, L2WriteRequests: 40, L2Atomics: 40, AtomicInterval: 3.5,
	DRAMReadBytes: 1590, DRAMWriteBytes: 1480, DRAMRequests: 20, L2Resident: 30 << 20,
	LaunchGap: 3000, LaunchInterval: 4500, BlockInterval: 1.2, BlockLatency: 300,
}
