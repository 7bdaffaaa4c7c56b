package timing

import (
	"math/bits"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/ptx"
)

// One SM's replay cannot see what other SMs, or the launch before, have left in L2. So how much of each
// array comes from DRAM is worked out for the whole launch, from its size and the recorded addresses.

// arrayTraffic is what the whole launch does to one array. Its amounts are in sectors.
type arrayTraffic struct {
	index   int
	sectors float64 // that it has
	// touched adds up, over the blocks, the distinct sectors that each touches.
	touched float64
	// stored is the bytes of all stores, and sectorsStored the fresh sectors that they lie in.
	stored, sectorsStored  float64
	span                   float64 // from a block's lowest address to its highest, on average
	loaded, written, local bool

	strides map[int64]bool // between one fresh line and the next
	lines   int

	// missRate is the share of the sectors that are fresh to a block which come from DRAM, or go there.
	missRate float64
	// fills says that DRAM must be read to complete the sectors that are stored to.
	fills bool
	// hottest is the most atomics that one line gets, and atomics what all get.
	hottest, atomics float64
}

func (t *arrayTraffic) footprint() float64 { return min(t.sectors, t.touched) }

// isIrregular reports whether its addresses follow no few strides. Where they do, the blocks that share data run at about the same time.
func (t *arrayTraffic) isIrregular() bool { return len(t.strides) > 16 && len(t.strides) > t.lines/32 }

// fetched rounds a line's sectors up to the pairs in which DRAM is read.
func fetched(sectors uint8) uint8 { return sectors | sectors&0b0101<<1 | sectors&0b1010>>1 }

// halfOfL2 is the share of it that holds data which all SMs use.
const halfOfL2 = 0.47

type lineKey struct {
	array  *arrayTraffic
	warp   int // for local memory, or wholeSlice
	number uint32
}

const wholeSlice = -1

// analyseArrays marks the fresh sectors, and gives each recorded block's arrays their traffic.
func (m *model) analyseArrays() {
	byBase, atomics := map[uint64]*arrayTraffic{}, hotSpots{}
	var all []*arrayTraffic
	for _, b := range m.Recorded {
		var own []*arrayTraffic
		for _, a := range b.arrays {
			if byBase[a.Base] == nil {
				byBase[a.Base] = &arrayTraffic{index: len(all), strides: map[int64]bool{}}
				all = append(all, byBase[a.Base])
			}
			t, sectors := byBase[a.Base], float64(a.Bytes/access.SectorBytes+1)
			if a.Space == ptx.Local { // the next block has the same
				t.local = true
				sectors *= float64(len(b.warps) * min(m.Blocks, m.resident*m.Card.SMs))
			}
			t.sectors, own = max(t.sectors, sectors), append(own, t)
		}
		m.arrays[b] = own
		m.analyseBlock(b, atomics)
	}
	for key, hot := range atomics {
		if count := hot.count; hot.blocks > 1 || m.Blocks == len(m.Recorded) {
			key.array.hottest = max(key.array.hottest, count)
		}
	}
	var total float64
	for _, t := range all {
		total += t.footprint()
	}
	// L2 has two halves, and each keeps its own copy of what its SMs read. A pass over too much data leaves nothing for the next.
	const allHit, allMiss = 0.58, 0.83
	capacity := float64(m.Card.L2Bytes) / access.SectorBytes
	streaming := min(1, max(0, (total/capacity-allHit)/(allMiss-allHit)))
	var read, written float64
	for _, t := range all {
		misses := streaming * t.footprint()
		if t.isIrregular() {
			misses += (t.touched - t.footprint()) * max(0, 1-halfOfL2*capacity/max(1, t.span))
		}
		t.missRate, t.fills = misses/max(1, t.touched), t.stored < 0.9*t.footprint()*t.sectorsStored/max(1, t.touched)
		if t.isIrregular() {
			t.fills = t.stored < 0.9*t.sectorsStored
		}
		if t.local {
			t.missRate = streaming
		}
		read, written = read+misses*float64(arith.Bit(t.loaded || t.fills)), written+misses*float64(arith.Bit(t.written))
	}
	m.readsAndWrites = min(read, written) > (read+written)/8
}

// One slice of L2 serves the atomics to so many neighbouring lines, a sector at a time. Those that add
// floating-point numbers to one sector must also wait for each other's sums, which takes several passes.
const (
	linesPerSlice = 4
	floatPasses   = 2.4
)

// hotSpots count the passes that atomics take in each slice and line.
type hotSpots map[lineKey]hotSpot

type hotSpot struct {
	count  float64
	blocks int
	last   *Block
}

func (h hotSpots) add(key lineKey, b *Block, passes float64) {
	old := h[key]
	h[key] = hotSpot{old.count + passes, old.blocks + int(arith.Bit(old.last != b)), b}
}

func (m *model) analyseBlock(b *Block, atomics hotSpots) {
	type extent struct{ low, high, last int64 }
	seen, extents := make(map[lineKey]uint8, len(b.lines)/4), map[*arrayTraffic]*extent{}
	arrays, perBlock := m.arrays[b], float64(m.Blocks)/float64(len(m.Recorded))
	for q := range b.eachRequest() {
		weight := m.weights[q.region.index] * perBlock
		for i := range q.lines {
			l := &q.lines[i]
			t, number := arrays[l.array], int64(l.number)
			key := lineKey{t, q.warp * int(arith.Bit(t.local)), l.number}
			if q.op != access.Load {
				t.written, t.stored = true, t.stored+weight*float64(q.bytes)/access.SectorBytes/float64(len(q.lines))
			}
			if t.loaded = t.loaded || q.op != access.Store; q.op == access.Atomic {
				t.atomics += weight * float64(l.passes)
				atomics.add(lineKey{t, wholeSlice, l.number / linesPerSlice}, b, weight*float64(l.passes))
				atomics.add(key, b, weight*float64(l.rounds)*floatPasses)
			}
			known := seen[key]
			if l.fresh = fetched(l.sectors) &^ known; l.fresh == 0 {
				continue
			}
			seen[key], t.touched = known|l.fresh, t.touched+weight*float64(bits.OnesCount8(l.fresh))
			if t.sectorsStored += weight * float64(bits.OnesCount8(l.fresh&l.sectors)); extents[t] == nil {
				extents[t] = &extent{number, number, number}
			}
			e := extents[t]
			t.strides[number-e.last], t.lines = true, t.lines+1
			*e = extent{min(e.low, number), max(e.high, number), number}
		}
	}
	for t, e := range extents {
		t.span += float64(e.high-e.low+1) * sectorsPerLine / float64(len(m.Recorded))
	}
}

const sectorsPerLine = access.LineBytes / access.SectorBytes
