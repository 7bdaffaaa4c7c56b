package card

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
)

// Timing is what the timing model needs beyond a card's limits. Package microbench measures each figure.
// Times are in clocks of the SM, and rates are for one clock.
type Timing struct {
	// The lanes that an SM serves, and its multiply-adds with mma, which on Hopper are fewer than with wgmma.
	IntegerLanes float64 `json:"integer_lanes"`
	FP64Lanes    float64 `json:"fp64_lanes"`
	SpecialLanes float64 `json:"special_function_lanes"`
	MMAFMAs      float64 `json:"mma_multiply_adds"`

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

	// Between two warps' arrivals at barriers, two addresses in constant memory, and two atomics in one slice of L2.
	BarrierInterval  float64 `json:"barrier_interval"`
	ConstantInterval float64 `json:"constant_interval"`
	AtomicInterval   float64 `json:"atomic_interval"`

	// SMWriteBytes is the link from one SM to L2.
	SMWriteBytes float64 `json:"sm_write_bytes"`
	L2           Rates   `json:"l2"`
	L2Atomics    float64 `json:"l2_atomics"` // in different sectors
	DRAM         Rates   `json:"dram"`
	// DRAMCopyBytes is reads and writes together, when the bus must turn between them.
	DRAMCopyBytes float64 `json:"dram_copy_bytes"`

	// LaunchGap lies between two kernels, and LaunchInterval is how often the host can launch one.
	LaunchGap      float64 `json:"launch_gap"`
	LaunchInterval float64 `json:"launch_interval"`
	// BlockInterval is how often the card starts a block, and BlockLatency how long after the end of one its place is taken.
	BlockInterval float64 `json:"block_interval"`
	BlockLatency  float64 `json:"block_latency"`
}

// Rates are a level of memory's, for the whole card: bytes in order, and requests for single sectors at random.
type Rates struct {
	ReadBytes  float64 `json:"read_bytes"`
	WriteBytes float64 `json:"write_bytes"`
	Reads      float64 `json:"reads"`
	Writes     float64 `json:"writes"`
}

func (r Rates) times(factor float64) Rates {
	return Rates{r.ReadBytes * factor, r.WriteBytes * factor, r.Reads * factor, r.Writes * factor}
}

// Check requires every figure to be one that hardware can have.
func (t Timing) Check() error { return checkPositive(reflect.ValueOf(t), "timing") }

func checkPositive(v reflect.Value, name string) error {
	if v.Kind() == reflect.Float64 {
		if f := v.Float(); !(1e-3 < f && f < 1e7) {
			return fmt.Errorf("%s cannot be %g", name, f)
		}
		return nil
	}
	for field, value := range v.Fields() {
		if err := checkPositive(value, field.Tag.Get("json")); err != nil {
			return err
		}
	}
	return nil
}

//go:embed h200.json
var h200JSON []byte

// MeasuredH200 is what 'warpstep calibrate' saved on an H200.
var MeasuredH200 = sync.OnceValue(func() (saved Saved) {
	if err := json.Unmarshal(h200JSON, &saved); err != nil {
		panic(err)
	}
	return saved
})

// estimateTiming scales the H200's to a card's published figures. Latencies keep their number of clocks.
func (p Profile) estimateTiming() Timing {
	measured := MeasuredH200()
	from, t := withArchitecture(measured.Properties), measured.Timing
	bytesPerClock := func(p Profile) float64 { return p.PeakBandwidth() / float64(max(1, p.ClockKHz)) }
	sms, dram, clock := float64(p.SMs)/float64(from.SMs), bytesPerClock(p)/bytesPerClock(from), float64(p.ClockKHz)/float64(from.ClockKHz)
	if t.FP64Lanes *= float64(p.FP64Cores) / float64(from.FP64Cores); p.Major != from.Major {
		t.MMAFMAs = float64(p.TensorFMAs)
	}
	t.L2, t.L2Atomics, t.DRAM, t.DRAMCopyBytes = t.L2.times(sms), t.L2Atomics*sms, t.DRAM.times(dram), t.DRAMCopyBytes*dram
	t.LaunchGap, t.LaunchInterval = t.LaunchGap*clock, t.LaunchInterval*clock
	return t
}
