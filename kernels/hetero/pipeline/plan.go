// Package pipeline runs a loop nest that is too large for a device. It cuts the
// nest into slices, and passes each through five stages that work at the same time.
package pipeline

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"

	"warpstep/sim/arith"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// Work is three nested loops. Those over M and N give independent results, and
// the one over K sums into them. The slices that share results are a tile, whose
// output stays on the device until its last slice is done.
type Work interface {
	Size() Extent
	// Operations is the floating-point work in one pass through the inner loop.
	Operations() int
	// Bytes is the size of the input and the output of such a slice.
	Bytes(slice Extent) (input, output int)
	PTX() string

	// Serialize gathers a slice's input into one buffer.
	Serialize(s Slice, input []byte)
	// Kernel is the launch that adds a slice to its tile's output. For the first
	// slice, it must set the output without reading it.
	Kernel(d device.Device, s Slice, input, output device.Ptr) (device.Launch, error)
	// Deserialize puts the output of the slice's tile where it belongs. It runs
	// beside Serialize, and beside itself for other tiles.
	Deserialize(s Slice, output []byte)
}

// Extent is a number of iterations of each of the three loops.
type Extent struct{ M, N, K int }

// Iterations is that of the innermost loop, in all.
func (e Extent) Iterations() int64 { return int64(e.M) * int64(e.N) * int64(e.K) }

// Slice is a box within the loop nest.
type Slice struct {
	Number   int
	At, Size Extent // where each loop starts, and how far it goes
}

// First reports whether the slice starts its tile.
func (s Slice) First() bool { return s.At.K == 0 }

// Alignment is that of each buffer on the device.
const Alignment = 256

// Align rounds a size up to a multiple of Alignment.
func Align(bytes int) int { return arith.RoundUp(bytes, Alignment) }

// Plan is how a loop nest is cut. The slices at its far edges are smaller.
type Plan struct{ Size, Slice Extent }

// MaxSlices bounds a plan, since each slice has its events and its place in the timeline.
const MaxSlices = 1 << 16

func (p Plan) tiles() int { return arith.Ceil(p.Size.M, p.Slice.M) * arith.Ceil(p.Size.N, p.Slice.N) }

func (p Plan) slicesPerTile() int { return arith.Ceil(p.Size.K, p.Slice.K) }

// Slices is how many there are.
func (p Plan) Slices() int { return p.tiles() * p.slicesPerTile() }

// At is the slice with a number. They are counted as the loops run: K fastest, then N.
func (p Plan) At(number int) Slice {
	tile, across := number/p.slicesPerTile(), arith.Ceil(p.Size.N, p.Slice.N)
	at := Extent{M: tile / across * p.Slice.M, N: tile % across * p.Slice.N, K: number % p.slicesPerTile() * p.Slice.K}
	return Slice{number, at, Extent{
		M: min(p.Slice.M, p.Size.M-at.M), N: min(p.Slice.N, p.Size.N-at.N), K: min(p.Slice.K, p.Size.K-at.K),
	}}
}

func (p Plan) last(s Slice) bool { return s.At.K+s.Size.K == p.Size.K }

// Traffic is the bytes that a run moves.
func (p Plan) Traffic(w Work) (uploaded, downloaded int) {
	for number := range p.Slices() {
		s := p.At(number)
		input, output := w.Bytes(s.Size)
		if uploaded += input; p.last(s) {
			downloaded += output
		}
	}
	return uploaded, downloaded
}

// DeviceBytes is the memory that a device needs for so many buffers of each kind.
func (p Plan) DeviceBytes(w Work, buffers int) int {
	input, output := w.Bytes(p.Slice)
	return buffers * (Align(input) + Align(output))
}

// pageBytes is the unit in which the driver hands out a large allocation.
const pageBytes = 2 << 20

// Choose finds the plan that is likely fastest, among those whose double buffers
// fit the budget on each of so many devices.
func Choose(w Work, budgetBytes, devices int, properties device.Properties) (Plan, error) {
	usableBytes := budgetBytes
	if usableBytes > pageBytes {
		usableBytes -= usableBytes % pageBytes
	}
	size := w.Size()
	best, minCost, minBytes := Plan{}, math.Inf(1), math.MaxInt
	columns, depths := sides(size.N), sides(size.K)
	for _, m := range sides(size.M) {
		for _, n := range columns {
			for _, k := range depths {
				p := Plan{size, Extent{M: m, N: n, K: k}}
				if p.Slices() > MaxSlices || p.tiles() < min(devices, size.M*size.N) {
					continue
				}
				bytes := p.DeviceBytes(w, 2)
				minBytes = min(minBytes, bytes)
				if cost := p.cost(w, devices, properties); bytes <= usableBytes && cost < minCost {
					best, minCost = p, cost
				}
			}
		}
	}
	if best == (Plan{}) {
		return best, fmt.Errorf("%s of device memory is too little: in at most %s slices, this problem needs about %s",
			humanize.IBytes(uint64(budgetBytes)), finding.Count(MaxSlices), humanize.IBytes(uint64(minBytes)))
	}
	return best, nil
}

// sides lists the ways to cut a loop into nearly equal parts. Long parts are
// whole multiples of a block's depth or side, so that only the far edges are ragged.
func sides(length int) []int {
	all := []int{length}
	for parts := 2; all[len(all)-1] > 1; parts += 1 + parts/6 {
		side := arith.Ceil(length, parts)
		for _, multiple := range []int{16, 128} {
			if side > 4*multiple {
				side = arith.RoundUp(side, multiple)
			}
		}
		if side < all[len(all)-1] {
			all = append(all, side)
		}
	}
	return all
}

// cost ranks plans, by seconds at nominal rates. It is never shown as a time.
// Large tiles move the fewest bytes in all. Thin slices shorten the start, and
// small tiles the drain, but each slice pays for a launch and a pass over its output.
func (p Plan) cost(w Work, devices int, properties device.Properties) float64 {
	const linkBytesPerSecond, launchSeconds, operationsPerClock = 25e9, 50e-6, 256
	peak := float64(properties.SMs*operationsPerClock) * float64(properties.ClockKHz) * 1e3
	bandwidth := card.For(properties).PeakBandwidth()

	input, output := w.Bytes(p.Slice)
	up, down := float64(input)/linkBytesPerSecond, float64(output)/linkBytesPerSecond
	results := max(p.Slice.M*p.Slice.N, properties.SMs*properties.MaxThreadsPerSM/2) // fewer leave SMs idle
	compute := float64(results) * float64(p.Slice.K*w.Operations()) / peak
	overhead := launchSeconds
	if bandwidth > 0 {
		overhead += 2 * float64(output) / bandwidth
	}
	tile := max(float64(p.slicesPerTile())*(max(up, compute)+overhead), down)
	return 2*up + float64(arith.Ceil(p.tiles(), devices))*tile + 2*down
}
