package sim

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
	"warpstep/sim/tensor"
)

// TMA copies and wgmmas do their work at once, like cp.async. What they read or
// write in shared memory then stays off limits until the right wait has ended.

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

// mayConflictWithAsync is a quick test of whether an access could get in the way of one underway.
func (b *block) mayConflictWithAsync(kind access.Op, span memory.Span) bool {
	return slices.ContainsFunc(b.pendingAsyncOps, func(u *pendingAsyncOp) bool { return u.mayConflict(kind, span) })
}

func (u *pendingAsyncOp) mayConflict(kind access.Op, span memory.Span) bool {
	return u.bounds.Overlaps(span) && (kind != access.Load || u.Op != access.Load)
}

// checkAsyncConflict reports it if an access does.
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
