// Package pattern measures what one warp's access pattern is worth on a GPU, by
// timing a kernel in which every warp does nothing else.
package pattern

import (
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

//go:generate nvcc -ptx -arch=sm_75 -o pattern.ptx pattern.cu

//go:embed pattern.ptx
var kernelPTX string

const (
	blockWarps    = 8
	batch         = 8   // as in pattern.cu
	sharedBatches = 256 // from each warp
	globalBatches = 4
	// The buffer is this many times the L2 cache, so that a pass over it finds
	// nothing that the pass before left there.
	cacheMultiple = 16
)

// Pattern is one warp's request.
type Pattern struct {
	Space   ptx.Space // Global or Shared
	Op      access.Op // Load or Store
	Width   int       // bytes a lane: 1, 2, 4, 8 or 16
	Mask    access.Mask
	Offsets [access.WarpSize]uint64 // in bytes, from the start of a cache line
}

func (p Pattern) check() error {
	switch {
	case p.Space != ptx.Global && p.Space != ptx.Shared, p.Op != access.Load && p.Op != access.Store:
		return errors.New("only loads and stores in global or shared memory can be timed")
	case !slices.Contains([]int{1, 2, 4, 8, 16}, p.Width):
		return fmt.Errorf("a lane moves 1, 2, 4, 8 or 16 bytes, not %d", p.Width)
	case p.Mask == 0:
		return errors.New("no lane is active")
	}
	for lane := range p.Mask.Lanes() {
		if p.Offsets[lane]%uint64(p.Width) != 0 {
			return fmt.Errorf("lane %d's offset of %d bytes is not a multiple of its width, %d", lane, p.Offsets[lane], p.Width)
		}
	}
	return nil
}

// packed leaves out the 128-byte lines that no lane touches. That keeps every
// sector, line and bank as it was, and lets any pattern fit in 4 KiB. The next
// warp's request starts spanBytes later.
func (p Pattern) packed() (offsets [access.WarpSize]uint32, spanBytes int) {
	var lines []uint64
	for lane := range p.Mask.Lanes() {
		lines = append(lines, p.Offsets[lane]/access.LineBytes)
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	for lane := range p.Mask.Lanes() {
		line := slices.Index(lines, p.Offsets[lane]/access.LineBytes)
		offsets[lane] = uint32(line*access.LineBytes) + uint32(p.Offsets[lane]%access.LineBytes)
	}
	// Requests that need only the start of a line share it, as neighbouring warps' would.
	spanBytes = len(lines) * access.LineBytes
	for spanBytes <= access.LineBytes && spanBytes > access.SectorBytes && int(slices.Max(offsets[:])) < spanBytes/2 {
		spanBytes /= 2
	}
	return offsets, spanBytes
}

// Meter times patterns. Like its device, it is not for concurrent use.
type Meter struct {
	device      gpu.Device
	module      device.Module
	memory      device.Ptr
	memoryBytes int
}

// NewMeter loads the kernel, and takes memory on the device until it is closed.
func NewMeter(dev gpu.Device) (*Meter, error) {
	module, err := dev.Load(ptx.NewCode(kernelPTX))
	if err != nil {
		return nil, err
	}
	m := &Meter{device: dev, module: module, memoryBytes: bufferBytes(dev.Properties())}
	if m.memory, err = dev.Alloc(device.Buffer{Name: "the bandwidth test", Bytes: m.memoryBytes}); err != nil {
		return nil, errors.Join(err, module.Close())
	}
	if err := dev.Fill(m.memory, 0, m.memoryBytes); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func bufferBytes(p device.Properties) int {
	return min(max(cacheMultiple*p.L2Bytes, 256<<20), p.MemoryBytes/4)
}

// Close gives back the memory, and leaves the device open.
func (m *Meter) Close() error { return errors.Join(m.device.Free(m.memory), m.module.Close()) }

// Bandwidth is the bytes that the active lanes of all warps move, in GB/s. Bytes
// that are fetched but not asked for do not count, and a broadcast counts for
// each lane that receives it.
func (m *Meter) Bandwidth(ctx context.Context, p Pattern) (float64, error) {
	if err := p.check(); err != nil {
		return 0, err
	}
	launch, requests := p.launch(m.device.Properties(), m.memory, m.memoryBytes)
	job := gpu.Job{Steps: []gpu.Step{{Module: m.module, Launch: launch}}}
	timings, err := m.device.Time(ctx, gpu.Schedule{Rounds: 7, Budget: 10 * time.Millisecond}, job)
	if err != nil {
		return 0, err
	}
	return float64(requests*p.Mask.Count()*p.Width) / timings[0].Median().Seconds() / 1e9, nil
}

// launch gives the kernel's launch, and the requests that it makes. In global
// memory they make one pass over the buffer; in shared memory they fill every SM.
func (p Pattern) launch(card device.Properties, memory device.Ptr, memoryBytes int) (launch device.Launch, requests int) {
	offsets, spanBytes := p.packed()
	blocks, batches := card.SMs*card.MaxThreadsPerSM/(blockWarps*access.WarpSize), sharedBatches
	if p.Space == ptx.Global {
		batches = globalBatches
		blocks = memoryBytes / spanBytes / (blockWarps * batches * batch)
	}
	le := binary.LittleEndian
	lanes := le.AppendUint32(nil, uint32(p.Mask))
	for _, offset := range offsets {
		lanes = le.AppendUint32(lanes, offset)
	}
	word := func(value int) []byte { return le.AppendUint32(nil, uint32(value)) }
	flag := func(set bool) []byte { return word(int(arith.Bit(set))) }
	return device.Launch{
		Kernel: "pattern",
		Grid:   device.Dim3{X: blocks, Y: 1, Z: 1},
		Block:  device.Dim3{X: blockWarps * access.WarpSize, Y: 1, Z: 1},
		Args: [][]byte{
			lanes, word(p.Width), flag(p.Space == ptx.Shared), flag(p.Op == access.Store),
			word(batches), word(spanBytes), le.AppendUint64(nil, uint64(memory)),
		},
	}, blocks * blockWarps * batches * batch
}
