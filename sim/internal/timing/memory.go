package timing

import (
	"math"
	"math/bits"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/prediction"
	"warpstep/sim/ptx"
)

// cache is set-associative, and evicts the line that was least recently used.
type cache struct {
	sets [][16]cacheLine
	uses uint32
}

type cacheLine struct {
	tag     uint64
	ready   float64 // when the last sector that was asked for arrives
	usedAt  uint32
	sectors uint8
}

func newCache(bytes int) cache {
	return cache{sets: make([][16]cacheLine, max(1, bytes/access.LineBytes/16))}
}

// find gives a line its place, with no sectors if it is new there.
func (c *cache) find(array int, number uint32) *cacheLine {
	tag, sets := uint64(array+1)<<32|uint64(number), uint32(len(c.sets))
	set := &c.sets[(number%sets+(number/sets+uint32(array)<<24)*0x9e3779b1>>8)%sets] // neighbouring lines never conflict
	found := &set[0]
	for i := range set {
		if l := &set[i]; l.tag == tag {
			found = l
			break
		} else if l.usedAt < found.usedAt {
			found = l
		}
	}
	if c.uses++; found.tag != tag {
		*found = cacheLine{tag: tag}
	}
	found.usedAt = c.uses
	return found
}

// l1Bytes is what shared memory leaves of the storage that the two have together.
func (m *model) l1Bytes(resident int) int {
	const step = 32 << 10
	p := &m.Card
	return max(step/2, p.L1Bytes-min(p.SharedBytesPerSM, arith.RoundUp(resident*(m.SharedBytes+p.ReservedSharedBytes), step)))
}

// What L1 takes besides a cycle for each wavefront: for any request, for one with no active lane, and for a line that arrives from L2.
const perRequest, emptyRequest, perFill = 0.1, 0.5, 0.5

// access issues a load, store or atomic, and returns when its result is ready.
func (r *sm) access(w *warp, o *op) value {
	p := &r.Card
	var q request
	var lines []line
	switch {
	case o.slot >= 0:
		q = w.requests[int(o.slot)/w.region.slots][int(o.slot)%w.region.slots]
		lines = w.slot.lines[q.firstLine:q.endOfLines]
	case o.kind == constant:
		return value{r.issue(w, o, 0, 1) + p.ConstantLatency, o.line, prediction.WaitsForMath}
	default:
		const spillArea = 1 << 12
		q, lines = request{space: ptx.Local, count: 1, wavefronts: 1}, []line{{number: uint32(spillArea - o.slot), sectors: 0b1111}}
	}
	q, lines = improve(r.without, q, lines)
	switch {
	case q.count == 0 && o.optional:
		return w.lastLoad
	case q.count == 0:
		r.issue(w, o, r.serve(&r.queues[l1Queue], w.time, emptyRequest)-queueDepth, 1)
		return value{}
	case q.space == ptx.Const:
		start := r.serve(&r.queues[constantQueue], w.time, p.ConstantInterval*float64(q.wavefronts))
		return value{r.issue(w, o, start, 1) + p.ConstantLatency + p.ConstantInterval*float64(q.wavefronts-1), o.line, prediction.WaitsForShared}
	case q.space == ptx.Shared && o.retries:
		return r.retry(w, o, q)
	}
	cycles := float64(q.wavefronts) + perRequest*float64(q.count)
	start := max(r.serve(&r.queues[l1Queue], w.time, cycles), r.serve(&w.queues[memoryPort], w.time, float64(p.Partitions*int(q.ideal))))
	if q.space == ptx.Shared {
		done := max(start, r.issue(w, o, start-queueDepth, float64(q.count))) + cycles - 1
		if o.kind != load {
			w.shared = done
		}
		w.lastLoad = value{done + p.SharedLatency, o.line, prediction.WaitsForShared}
		return w.lastLoad
	}
	ready, backlog := r.beyondL1(w, o, lines, start)
	r.issue(w, o, max(start-queueDepth, backlog), float64(q.count))
	switch result := (value{max(ready, start+cycles-1+p.L1Latency), o.line, prediction.WaitsForGlobal}); o.kind {
	case asyncCopy:
		w.copied = max(w.copied, result.time)
	case load:
		result.time = max(result.time, w.loaded) // L1 returns a warp's loads in order
		w.lastLoad, w.loaded = result, result.time
		return result
	default:
		w.stored = max(w.stored, result.time)
		return result
	}
	return value{}
}

// retry is an atomic that shared memory does not have, so that each lane loads, computes and swaps until it succeeds.
func (r *sm) retry(w *warp, o *op, q request) value {
	const instructions, passes, failedPasses = 5, 5, 9 // other warps make more swaps fail, the more lanes want a word
	rounds := float64(q.sameAddress)
	cycles := passes*float64(q.wavefronts) + failedPasses*max(0, rounds-2)
	start := r.serve(&r.queues[l1Queue], w.time, cycles)
	r.issue(w, o, start, instructions*rounds)
	r.wait(w, value{start + cycles + rounds*(2*r.Card.SharedLatency+2*r.Card.BranchLatency), o.line, prediction.WaitsForShared})
	return value{}
}

// backlogCycles is how far L2 and DRAM may fall behind the stores and atomics that nothing waits for.
const backlogCycles = 1000

// beyondL1 sends on what L1 cannot serve. It returns when all of it is done, and when the warp may go on.
func (r *sm) beyondL1(w *warp, o *op, lines []line, at float64) (ready, backlog float64) {
	p, s := &r.Card, w.slot
	for i := range lines {
		l := &lines[i]
		t, number := s.arrays[l.array], uint32(w.index)<<16|l.number
		if l.array != localArray {
			number = (l.number + s.shifts[l.array]) % uint32(t.sectors/sectorsPerLine+1)
		}
		cached, needed, fresh := r.l1.find(t.index, number), l.sectors, uint8(0)
		loads := o.kind == load || o.kind == asyncCopy
		if loads {
			r.sectors.requested += float64(bits.OnesCount8(needed)) * r.weight
			if o.cached {
				needed, ready = needed&^cached.sectors, max(ready, cached.ready)
			}
		}
		done, sectors := at, float64(bits.OnesCount8(needed))
		if needed != 0 {
			inL2 := r.l2.find(t.index, number)
			fresh, inL2.sectors = fetched(needed)&^inL2.sectors, inL2.sectors|fetched(needed)
			done = r.throughL2(o, l, t, sectors, at) + r.l2Latency()
		}
		if fresh != 0 && r.random() < t.missRate {
			if fromDRAM := r.throughDRAM(fresh, t, at); loads || o.returns {
				done, r.sectors.fromDRAM = max(done, fromDRAM+r.dramLatency()), r.sectors.fromDRAM+sectors*r.weight
			} else {
				done = max(done, fromDRAM)
			}
		}
		if loads {
			r.sectors.fromL2 += sectors * r.weight
			r.serve(&r.queues[l1Queue], at, perFill*min(1, sectors))
			cached.ready = max(cached.ready, done)
		}
		if o.kind != atomic {
			cached.sectors |= l.sectors
		}
		ready, backlog = max(ready, done), max(backlog, done-p.DRAMLatency-backlogCycles)
	}
	return ready, backlog
}

// Latencies vary from line to line, and that matters: a request waits for its slowest line, and a block for its slowest warp.

// l2Latency depends on how far away the slice is.
func (r *sm) l2Latency() float64 {
	const spread = 0.3
	return r.Card.L2Latency * r.latencyShare * (1 + spread*(r.random()-0.5))
}

// dramLatency has an exponential tail. On an idle H200 the slowest of 32 loads takes 1.6 times the mean. The tail grows
// with the load, and more where the bus must turn.
func (r *sm) dramLatency() float64 {
	const tail = 0.2
	queueing := 1 + r.utilization(dramQueue)*float64(1+arith.Bit(r.readsAndWrites))
	return r.Card.DRAMLatency * r.latencyShare * (1 - tail - tail*queueing*math.Log(1-r.random()))
}

// The link from L2 to an SM takes a request and so many bytes in a clock. A write takes a clock for its address as well.
const smReadBytes, leastWrite = 64, 2

func (r *sm) throughL2(o *op, l *line, t *arrayTraffic, sectors, at float64) float64 {
	p, bytes := &r.Card, sectors*access.SectorBytes
	link, linkCycles, cycles := writeLink, max(leastWrite, bytes/p.SMWriteBytes), max(bytes/p.L2.WriteBytes, 1/p.L2.Writes)
	switch o.kind {
	case load, asyncCopy:
		link, linkCycles, cycles = readLink, max(1, bytes/smReadBytes), max(bytes/p.L2.ReadBytes, 1/p.L2.Reads)
	case atomic:
		if cycles = float64(l.passes) / p.L2Atomics; r.without != prediction.Contention {
			at = r.serve(&r.queues[atomicQueue], at, r.sms*float64(l.passes)*p.AtomicInterval*t.hottest/t.atomics)
		}
	}
	return max(r.serve(&r.queues[link], at, linkCycles), r.serve(&r.queues[l2Queue], at, r.sms*cycles))
}

// stridedSpeedUp is how many more requests DRAM serves at a stride than at random, since they find more rows open.
const stridedSpeedUp = 1.4

func (r *sm) throughDRAM(fresh uint8, t *arrayTraffic, at float64) float64 {
	p, requests := &r.Card, stridedSpeedUp
	if t.isIrregular() {
		requests = 1
	}
	var cycles float64
	move := func(sectors uint8, bytesRate, requestRate float64) {
		bytes := float64(bits.OnesCount8(sectors) * access.SectorBytes)
		if r.readsAndWrites {
			bytesRate = p.DRAMCopyBytes
		}
		cycles, r.sectors.dram = cycles+max(bytes/bytesRate, 1/(requests*requestRate)), r.sectors.dram+bytes*r.weight
	}
	if t.loaded || t.fills {
		move(fresh, p.DRAM.ReadBytes, p.DRAM.Reads)
	}
	if t.written {
		move(fresh, p.DRAM.WriteBytes, p.DRAM.Writes)
	}
	return r.serve(&r.queues[dramQueue], at, r.sms*cycles)
}

// random is evenly spread from 0 to 1, and the same on every run.
func (r *sm) random() float64 {
	return float64(r.draws.Uint64()>>11) / (1 << 53)
}
