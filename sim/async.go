package sim

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
	"warpstep/sim/tensor"
)

// A cp.async moves its bytes at once, which is one of the things that a GPU may
// do. They then count as in flight, and any access to them is a race, until their thread waits.

// asyncCopy is some lanes' copy that has not been waited for.
type asyncCopy struct {
	pattern *check.Pattern
	at      int
	age     int   // commits since it started
	started int64 // by its warp's overlap clock
}

// copiesInFlight sums up the copies of a block's warps.
type copiesInFlight struct {
	count    int
	inFlight memory.Bits
	raced    int // accesses that ran into one
}

// A kernel that never waits runs into its copies at every access, and their list never
// shrinks. So after this many such accesses a block takes its copies for complete.
const maxRacedCopies = 1 << 12

func (d *decoder) asyncCopy() {
	switch {
	case d.in.Has("bulk"):
		d.bulk()
	case d.in.Has("mbarrier"):
		d.arriveAfterCopies()
	case d.in.Has("commit_group"):
		d.allow("async commit_group")
		d.emit(&op{effect: (*warp).commitCopies})
	case d.in.Has("wait_all"):
		d.allow("async wait_all")
		d.waitForCopies(-1)
	case d.in.Has("wait_group"):
		d.allow("async wait_group")
		d.waitForCopies(d.immediate(0))
	default:
		d.startCopy()
	}
}

func (d *decoder) waitForCopies(newest int) {
	after := d.segment.multiplyAdds()
	d.emit(&op{effect: func(w *warp, lanes access.Mask) {
		w.awaitCopies(lanes, newest)
		w.countExposedCopies(nil, after)
	}})
}

func (d *decoder) startCopy() {
	if d.allow("async ca cg shared shared::cta global L2::*"); d.failure != "" {
		return
	}
	size := d.operand(2)
	if !d.require(size.Kind == ptx.Integer && slices.Contains([]uint64{4, 8, 16}, size.Bits) && len(d.in.Requests) > 0) {
		return
	}
	if len(d.in.Requests) == 2 {
		d.countCopyAlignment(d.in.Requests[0], d.in.Requests[1])
	}
	words := d.scratchWords(int(size.Bits) / 4)
	load := d.newTransfer(access.Load, ptx.Global, d.operand(1), 4, words)
	if hints := int(arith.Bit(d.in.Has("L2::cache_hint"))); len(d.in.Operands)-hints == 4 {
		load.length = d.copyLength(d.operand(3), size.Bits)
	}
	last := len(d.in.Requests) - 1
	load.joinable, load.parts[0].ElementBytes = false, 4
	d.emitTransfer(load, d.in.Requests[:last])

	store := d.newTransfer(access.Store, ptx.Shared, d.operand(0), 4, words)
	store.joinable, store.parts[0].Unit, store.parts[0].ElementBytes = false, check.CpAsync, 4
	store.after = d.segment.multiplyAdds()
	d.emitTransfer(store, d.in.Requests[last:])
}

func (d *decoder) scratchWords(count int) []simd.Reg {
	words := make([]simd.Reg, count)
	for i := range words {
		words[i] = d.temporary(forData, simd.Word, i)
	}
	return words
}

// copyLength decodes the bytes to read, or a predicate that says to read none.
func (d *decoder) copyLength(o ptx.Operand, size uint64) simd.Reg {
	if o.Kind != ptx.InReg || d.Types[o.Reg] != ptx.Pred {
		return d.source(o, ptx.U32)
	}
	length := d.temporary(forSource, simd.Word, 1)
	d.emitLanewise(length, d.source(o, ptx.Pred), simd.Reg{}, func(ignore, _ uint64) uint64 { return size * (1 - ignore) })
	return length
}

func (w *warp) startCopy(t *transfer, p *check.Pattern, at int) {
	if w.block.copies.raced >= maxRacedCopies {
		return
	}
	w.copies = append(w.copies, asyncCopy{pattern: p, at: at, started: w.overlap.clock + t.after})
	w.block.copies.count++
	for _, run := range p.Runs {
		w.block.copies.inFlight.Add(run.Moved(at))
	}
}

func (w *warp) startLaneCopy(t *transfer, lane int, a *array, span memory.Span) {
	w.startCopy(t, partOfPattern(&check.Pattern{Shape: new(simd.Shape), Parts: t.parts, Array: &a.Array, Start: a.start}, 1<<lane), span.Low)
}

// partOfPattern is a copy's pattern for some of its lanes.
func partOfPattern(whole *check.Pattern, lanes access.Mask) *check.Pattern {
	part := *whole
	part.Shape = &simd.Shape{Lanes: lanes, Offsets: whole.Shape.Offsets}
	part.Footprint = memory.FootprintOf(part.Shape, []int{0}, part.Parts[0].Width)
	return &part
}

// splitCopies splits any copy that only some of the lanes belong to. The list stays
// in order of age, since a finding names the oldest copy in the way.
func (w *warp) splitCopies(lanes access.Mask) {
	for i, c := range slices.Backward(w.copies) {
		if own := c.pattern.Shape.Lanes; own&lanes != 0 && own&^lanes != 0 {
			w.copies[i].pattern, c.pattern = partOfPattern(c.pattern, own&lanes), partOfPattern(c.pattern, own&^lanes)
			w.copies = slices.Insert(w.copies, i, c)
			w.block.copies.count++
		}
	}
}

func (w *warp) commitCopies(lanes access.Mask) {
	w.splitCopies(lanes)
	for i := range w.copies {
		if w.copies[i].pattern.Shape.Lanes&lanes != 0 {
			w.copies[i].age++
		}
	}
}

// awaitCopies completes the lanes' copies, but for their newest groups.
func (w *warp) awaitCopies(lanes access.Mask, newest int) {
	w.splitCopies(lanes)
	b := w.block
	w.copies = slices.DeleteFunc(w.copies, func(c asyncCopy) bool {
		if c.pattern.Shape.Lanes&lanes == 0 || c.age <= newest {
			return false
		}
		b.races.LogStores(c.pattern, w.index, c.at, w.steps)
		b.copies.count--
		w.overlap.add(c)
		for _, run := range c.pattern.Runs {
			b.copies.inFlight.Remove(run.Moved(c.at))
		}
		return true
	})
	b.races.Tick(w.index, 1)
}

// reportMissingWait finds the copy that an access has run into.
func (b *block) reportMissingWait(e *check.Event, span memory.Span) {
	defer b.countRacedCopy()
	for i := range b.warps {
		for _, c := range b.warps[i].copies {
			in := c.pattern.Parts[0].Instruction
			if !span.Overlaps(c.pattern.Moved(c.at)) {
				continue
			}
			for lane := range c.pattern.Shape.Lanes.Lanes() {
				if low := c.at + int(c.pattern.Shape.Offsets[lane]); low < span.High && span.Low < low+in.Width {
					b.report.MissingWait(*e, in, b.warps[i].thread(lane))
					return
				}
			}
		}
	}
}

func (b *block) countRacedCopy() {
	if b.copies.raced++; b.copies.raced < maxRacedCopies {
		return
	}
	for i := range b.warps {
		b.warps[i].copies = b.warps[i].copies[:0]
	}
	b.copies.count = 0
	clear(b.copies.inFlight)
}

// TMA copies and wgmmas do their work at once, like cp.async. What they read or
// write in shared memory then stays reserved until the right wait has ended.

// pendingAsyncOp is such an instruction's use of shared memory.
type pendingAsyncOp struct {
	check.Event // of its first chunk
	array       *array
	chunks      []int // in the store
	bounds      memory.Span

	// A copy into shared memory ends with a phase of an mbarrier. The others end
	// with a wait for their queue's groups.
	mbarrier *mbarrier
	phase    int
	groups   *commitGroups
	group    int
}

// commitGroups counts the groups of a warp's wgmmas, or of a thread's TMA stores.
type commitGroups struct{ committed, completed int }

// asyncOperand is the address operand of an instruction that reaches memory by itself.
type asyncOperand struct {
	in     *check.Instruction
	space  ptx.Space
	base   simd.Reg
	offset int
}

func (d *decoder) asyncOperand(o ptx.Operand, kind access.Op, width int) asyncOperand {
	o.Elements = nil
	at := asyncOperand{in: d.newInstruction(kind, width), space: d.in.Space()}
	at.base, at.offset = d.address(o)
	return at
}

// emitEachLane adds an op that each lane runs by itself, on values that matter.
func (d *decoder) emitEachLane(reads, writes []simd.Reg, act func(w *warp, lane int)) {
	o := d.emit(&op{reads: reads, writes: writes})
	o.effect = func(w *warp, lanes access.Mask) {
		for _, r := range o.reads {
			w.checkUse(o, r, lanes, check.Addresses)
		}
		for lane := range lanes.Lanes() {
			if w.block.err == nil {
				act(w, lane)
			}
		}
	}
}

// resolveAsync resolves a lane's address, and checks that it is aligned and in an array.
func (w *warp) resolveAsync(at asyncOperand, lane, align int) (*array, check.Event, bool) {
	a, address := w.resolve(at.space, w.frame.file.Lane(at.base, lane)+uint64(at.offset), lane)
	e := w.event(at.in, lane, a, address)
	switch {
	case !a.contains(address, at.in.Width):
		w.block.report.OutOfBounds(e)
	case address%uint64(align) != 0:
		w.block.report.MisalignedStart(e, align)
	default:
		return a, e, true
	}
	return a, e, false
}

// startAsyncOp checks the chunks of shared memory that an instruction is about to use,
// which e's instruction reads or writes. It returns nil if any is out of bounds.
func (w *warp) startAsyncOp(e check.Event, a *array, chunks []int) *pendingAsyncOp {
	u := &pendingAsyncOp{Event: e, array: a, chunks: slices.Clone(chunks), bounds: memory.Span{Low: slices.Min(chunks), High: slices.Max(chunks) + tensor.ChunkBytes}}
	for _, at := range []int{u.bounds.Low, u.bounds.High - tensor.ChunkBytes} {
		if e.Address = a.addressAt(at); !a.contains(e.Address, tensor.ChunkBytes) {
			w.block.report.OutOfBounds(e)
			return nil
		}
	}
	b := w.block
	b.races.Tick(w.index, 1)
	b.spent += int64(len(chunks)) * laneCost
	noConflict := !b.slowPathOnly && b.copies.count == 0 && !b.mayConflictWithAsync(e.Op, u.bounds)
	for _, at := range chunks {
		span := memory.Span{Low: at, High: at + tensor.ChunkBytes}
		if e.Address = a.addressAt(at); noConflict && a.Space == ptx.Shared {
			b.races.CheckAccess(&e, nil, at, nil)
		} else {
			span, _ = w.checkAccess(a, &e, tensor.ChunkBytes, nil)
		}
		if e.Op != access.Load {
			b.unfenced.Remove(span)
		} else if b.unfenced.HasAny(span) {
			b.report.MissingProxyFence(e)
		}
	}
	b.pendingAsyncOps = append(b.pendingAsyncOps, u)
	return u
}

// waitGroups ends all but the newest groups of a queue. Their reads may have gone on
// until now, so they are checked again, at this later time.
func (w *warp) waitGroups(q *commitGroups, newest int) {
	b := w.block
	q.completed = max(q.completed, q.committed-newest)
	b.races.Tick(w.index, 1)
	b.pendingAsyncOps = slices.DeleteFunc(b.pendingAsyncOps, func(u *pendingAsyncOp) bool {
		if u.groups != q || u.group > q.completed {
			return false
		}
		for _, at := range u.chunks {
			e := u.Event
			e.Address, e.Thread.Step = u.array.addressAt(at), w.steps
			b.races.CheckAccess(&e, nil, at, nil)
		}
		return true
	})
}

// mayConflictWithAsync is a quick test of whether an access could conflict with a pending asynchronous one.
func (b *block) mayConflictWithAsync(kind access.Op, span memory.Span) bool {
	return slices.ContainsFunc(b.pendingAsyncOps, func(u *pendingAsyncOp) bool { return u.mayConflict(kind, span) })
}

func (u *pendingAsyncOp) mayConflict(kind access.Op, span memory.Span) bool {
	return u.bounds.Overlaps(span) && (kind != access.Load || u.Op != access.Load)
}

// checkAsyncConflict reports an access that does, and returns whether it did.
func (b *block) checkAsyncConflict(e *check.Event, span memory.Span) bool {
	overlaps := func(at int) bool { return span.Overlaps(memory.Span{Low: at, High: at + tensor.ChunkBytes}) }
	for _, u := range b.pendingAsyncOps {
		if u.mayConflict(e.Op, span) && slices.ContainsFunc(u.chunks, overlaps) {
			b.report.MissingWait(*e, u.Instruction, u.Thread)
			return true
		}
	}
	return false
}

// sharedRange is for a trace.
func (u *pendingAsyncOp) sharedRange() access.SharedRange {
	return access.SharedRange{Addr: u.array.addressAt(u.bounds.Low), Bytes: u.bounds.High - u.bounds.Low}
}
