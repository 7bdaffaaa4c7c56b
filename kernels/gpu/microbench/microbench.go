// Package microbench measures a card's timing profile. Each of its figures is a latency or a
// rate of the hardware, and comes from a kernel that does little else.
package microbench

import (
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

//go:generate nvcc -ptx -arch=sm_75 -o microbench.ptx microbench.cu

//go:embed microbench.ptx
var kernelsPTX string

// probe is one launch of a microbenchmark.
type probe struct {
	kernel          string
	blocks, threads int
	bytes           int // of the memory that it uses
	steps, run      int
}

func (p probe) String() string {
	return fmt.Sprintf("%s %dx%d, %d KiB, %d steps, runs of %d", p.kernel, p.blocks, p.threads, p.bytes>>10, p.steps, p.run)
}

func (p probe) launch(memory device.Ptr) device.Launch {
	arguments := binary.LittleEndian.AppendUint64(nil, uint64(memory))
	for _, word := range []int{p.bytes / 4, p.steps, max(1, p.run), 0} {
		arguments = binary.LittleEndian.AppendUint32(arguments, uint32(word))
	}
	return device.Launch{Kernel: p.kernel, Grid: device.Dim3{X: p.blocks, Y: 1, Z: 1}, Block: device.Dim3{X: p.threads, Y: 1, Z: 1}, Args: [][]byte{arguments}}
}

// Microseconds are the microbenchmarks' times, by their descriptions.
type Microseconds map[string]float64

// memoryBytes is so many times L2 that a pass over it finds nothing of the pass before.
func memoryBytes(p device.Properties) int {
	return min(max(512<<20, 8*p.L2Bytes), p.MemoryBytes/4) &^ (1<<20 - 1)
}

// Measure runs the microbenchmarks, which takes a few seconds.
func Measure(ctx context.Context, on gpu.Device) (_ card.Timing, times Microseconds, err error) {
	module, err := on.Load(ptx.NewCode(kernelsPTX))
	if err != nil {
		return card.Timing{}, nil, err
	}
	defer func() { err = errors.Join(err, module.Close()) }()
	bytes := memoryBytes(on.Properties())
	memory, err := on.Alloc(device.Buffer{Name: "the microbenchmarks' memory", Bytes: bytes})
	if err != nil {
		return card.Timing{}, nil, err
	}
	defer func() { err = errors.Join(err, on.Free(memory)) }()
	times, err = Microseconds{}, on.Fill(memory, 0, bytes)
	timing := derive(on.Properties(), func(p probe) float64 {
		if _, known := times[p.String()]; !known && err == nil {
			var timings []gpu.Timing
			job := gpu.Job{Steps: []gpu.Step{{Module: module, Launch: p.launch(memory)}}}
			if timings, err = on.Time(ctx, gpu.Schedule{Rounds: 9, Budget: 30 * time.Millisecond}, job); err == nil {
				times[p.String()] = float64(timings[0].Median()) / float64(time.Microsecond)
			}
		}
		return times[p.String()]
	})
	if err == nil && timing.Check() != nil {
		err = fmt.Errorf("the times make no sense, so something else may be using the GPU: %w", timing.Check())
	}
	return timing, times, err
}

// derive works out each figure from the times of its probes.
func derive(p device.Properties, microseconds func(probe) float64) (t card.Timing) {
	const block, word = 256, 1 // a run of one word has each lane go to a place of its own
	full, large, small := p.SMs*p.MaxThreadsPerSM/block, memoryBytes(p), p.L2Bytes/8&^(1<<16-1)
	cycles := func(of probe) float64 { return microseconds(of) * float64(p.ClockKHz) / 1000 }
	// perStep leaves out the launch, and all else that does not grow with the steps.
	perStep := func(of probe) float64 {
		longer := of
		longer.steps *= 2
		return (cycles(longer) - cycles(of)) / float64(of.steps)
	}
	latency := func(kernel string) float64 {
		return perStep(probe{kernel: kernel, blocks: 1, threads: access.WarpSize, steps: 8192})
	}
	lanes := func(kernel string) float64 {
		return float64(p.MaxThreadsPerSM) / perStep(probe{kernel: kernel, blocks: full, threads: block, steps: 512})
	}
	const tensorFMAs = 16 * 16 * 16 / access.WarpSize
	t.IntegerLanes, t.FP64Lanes, t.SpecialLanes, t.MMAFMAs = lanes("integer"), lanes("fp64"), lanes("special"), tensorFMAs*lanes("tensor")
	t.BarrierInterval, t.ConstantInterval = access.WarpSize/lanes("barrier"), access.WarpSize/lanes("constant")

	// Some chains also have instructions that make an address, or count and compare.
	t.ALULatency, t.FP64Latency, t.SpecialLatency, t.TensorLatency = latency("fp32"), latency("fp64"), latency("special"), latency("tensor")
	t.SharedLatency, t.ConstantLatency = latency("shared")-t.ALULatency, latency("constant")-t.ALULatency
	t.BranchLatency, t.BarrierLatency = latency("branch")-4*t.ALULatency, latency("barrier")-t.BarrierInterval
	loadLatency := func(bytes int) float64 {
		return perStep(probe{"gather", p.SMs, access.WarpSize, bytes, 4096, access.WarpSize}) - 6*t.ALULatency
	}
	t.L1Latency, t.L2Latency, t.DRAMLatency = loadLatency(4<<10), loadLatency(small), loadLatency(large)

	requests := func(kernel string, bytes, run int) float64 {
		return float64(full*block/run) / perStep(probe{kernel, full, block, bytes, 32, run})
	}
	stream := func(kernel string, bytes, passes int) float64 {
		return float64(bytes) / perStep(probe{kernel, full, block, bytes, passes, 0})
	}
	const sector = access.SectorBytes / 4 // to write less of one, DRAM must read it too
	t.L2 = card.Rates{ReadBytes: stream("read", small, 16), WriteBytes: stream("write", small, 16), Reads: requests("gather", small, word), Writes: requests("scatter", small, word)}
	t.DRAM = card.Rates{ReadBytes: stream("read", large, 1), WriteBytes: stream("write", large, 1), Reads: requests("gather", large, sector), Writes: requests("scatter", large, sector)}
	copying := func(bytes int) float64 {
		return cycles(probe{kernel: "copy", blocks: bytes / 32 / block, threads: block, bytes: bytes})
	}
	t.DRAMCopyBytes = float64(large/2) / (copying(large) - copying(large/2))
	t.SMWriteBytes = float64(small) / perStep(probe{"write", 1, 1024, small, 1, 0})
	t.L2Atomics, t.AtomicInterval = requests("atomic", small, word), perStep(probe{"atomic", full, 1, 4, 64, word})/float64(full)

	const blocks, spin = 1 << 16, 20_000
	perBlock := func(threads int) float64 {
		return (cycles(probe{kernel: "empty", blocks: 2 * blocks, threads: threads}) - cycles(probe{kernel: "empty", blocks: blocks, threads: threads})) / blocks
	}
	t.BlockInterval, t.BlockLatency = perBlock(block), perBlock(1024)*float64(p.SMs*(p.MaxThreadsPerSM/1024))
	t.LaunchInterval = cycles(probe{kernel: "empty", blocks: 1, threads: access.WarpSize})
	t.LaunchGap = cycles(probe{kernel: "spin", blocks: 1, threads: access.WarpSize, steps: spin}) - spin
	return t
}
