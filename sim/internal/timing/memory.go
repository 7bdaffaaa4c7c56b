package timing

import (
	"math/bits"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/prediction"
	"warpstep/sim/ptx"
)

// cache is L1. A line stays until so many others have come in after its last use.
type cache struct {
	sets            [][4]cacheLine
	lines, capacity int
}

type cacheLine struct {
	array   *arrayTraffic
	number  uint32
	sectors uint8
	usedAt  int     // by the count of lines
	ready   float64 // when the last sector that was asked for arrives
}

func newCache(bytes int) cache {
	capacity := bytes / access.LineBytes
	return cache{sets: make([][4]cacheLine, 1<<bits.Len(uint(capacity))), lines: capacity, capacity: capacity}
}

// find gives a line its place, with no sectors if it is new there.
func (c *cache) find(array *arrayTraffic, salt, number uint32) *cacheLine {
	set := &c.sets[int((number+salt*0x10001)*0x9e3779b1>>16)&(len(c.sets)-1)]
	found := &set[0]
	for i := range set {
		if l := &set[i]; l.array == array && l.number == number {
			found = l
			break
		} else if l.usedAt < found.usedAt {
			found = l
		}
	}
	if found.array != array || found.number != number || c.lines-found.usedAt >= c.capacity {
		*found, c.lines = cacheLine{array: array, number: number}, c.lines+1
	}
	found.usedAt = c.lines
	return found
}

// l1Bytes is what shared memory leaves of the storage that the two have together.
func (m *model) l1Bytes(resident int) int {
	const step = 32 << 10
	p := &m.Card
	return max(step/2, p.L1Bytes-min(p.SharedBytesPerSM, arith.RoundUp(resident*(m.SharedBytes+p.ReservedSharedBytes), step)))
}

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
	q, lines = r.scenario.improve(q, lines)
	switch {
	case q.count == 0 && o.optional:
		return w.lastLoad
	case q.count == 0:
		r.issue(w, o, 0, 1)
		return value{}
	case q.space == ptx.Const:
		start := r.serve(&r.queues[constantQueue], w.time, p.ConstantInterval*float64(q.wavefronts))
		return value{r.issue(w, o, start, 1) + p.ConstantLatency + p.ConstantInterval*float64(q.wavefronts-1), o.line, prediction.WaitsForShared}
	case q.space == ptx.Shared && o.retries:
		return r.retry(w, o, q)
	}
	cycles := float64(q.wavefronts)
	start := r.serve(&r.queues[l1Queue], w.time, cycles)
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
		w.lastLoad = result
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
		cached, needed := r.cache.find(t, uint32(l.array), number), l.sectors
		loads := o.kind == load || o.kind == asyncCopy
		if loads {
			r.sectors.requested += float64(bits.OnesCount8(needed)) * r.weight
			if o.cached {
				needed, ready = needed&^cached.sectors, max(ready, cached.ready)
			}
		}
		done, sectors := at, float64(bits.OnesCount8(needed))
		if needed != 0 {
			done = r.throughL2(o, l, t, sectors, at) + p.L2Latency*r.latencyShare
		}
		if l.fresh != 0 && r.random() < t.missRate {
			if fromDRAM := r.throughDRAM(l, t, at); loads || o.returns {
				done, r.sectors.fromDRAM = max(done, fromDRAM+p.DRAMLatency*r.latencyShare), r.sectors.fromDRAM+sectors*r.weight
			} else {
				done = max(done, fromDRAM)
			}
		}
		if loads {
			r.sectors.fromL2 += sectors * r.weight
			cached.ready = max(cached.ready, done)
		}
		if o.kind != atomic {
			cached.sectors |= l.sectors
		}
		ready, backlog = max(ready, done), max(backlog, done-p.DRAMLatency-backlogCycles)
	}
	return ready, backlog
}

// smReadBytes is the link from L2 to an SM, which also takes one request in a clock.
const smReadBytes = 64

func (r *sm) throughL2(o *op, l *line, t *arrayTraffic, sectors, at float64) float64 {
	p, bytes := &r.Card, sectors*access.SectorBytes
	link, linkCycles, cycles := writeLink, bytes/p.SMWriteBytes, max(bytes/p.L2.WriteBytes, 1/p.L2.Writes)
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

func (r *sm) throughDRAM(l *line, t *arrayTraffic, at float64) float64 {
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
		move(l.fresh, p.DRAM.ReadBytes, p.DRAM.Reads)
	}
	if t.written {
		move(l.fresh, p.DRAM.WriteBytes, p.DRAM.Writes)
	}
	return r.serve(&r.queues[dramQueue], at, r.sms*cycles)
}

// random is evenly spread from 0 to 1, and the same on every run.
func (r *sm) random() float64 {
	r.draws += 0x9e3779b97f4a7c15
	return float64(r.draws>>11) / (1 << 53)
}
