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

// underway is such an instruction's use of shared memory.
type underway struct {
	check.Event // of its first chunk
	array       *array
	chunks      []int // in the store
	hull        memory.Span

	// A copy into shared memory ends with a phase of an mbarrier. The others end
	// with a wait for their queue's groups.
	mbarrier *mbarrier
	phase    int
	queue    *queue
	group    int
}

// queue counts the groups of a warp's wgmmas, or of a thread's TMA stores.
type queue struct{ committed, completed int }

// located is the address operand of an instruction that reaches memory by itself.
type located struct {
	in     *check.Instruction
	space  ptx.Space
	base   simd.Reg
	offset int
}

func (d *decoder) located(o ptx.Operand, kind access.Op, width int) located {
	o.Elements = nil
	at := located{in: d.newInstruction(kind, width), space: d.in.Space()}
	at.base, at.offset = d.address(o)
	return at
}

// emitEachLane adds an op that each lane runs by itself, on values that matter.
func (d *decoder) emitEachLane(reads, writes []simd.Reg, act func(w *warp, lane int)) {
	o := d.emit(&op{reads: reads, writes: writes})
	o.effect = func(w *warp, lanes access.Mask) {
		for _, r := range o.reads {
			w.use(o, r, lanes, check.Addresses)
		}
		for lane := range lanes.Lanes() {
			if w.block.err == nil {
				act(w, lane)
			}
		}
	}
}

// locate resolves a lane's address, and checks that it is aligned and in an array.
func (w *warp) locate(at located, lane, align int) (*array, check.Event, bool) {
	a, address := w.resolve(at.space, w.frame.file.Lane(at.base, lane)+uint64(at.offset), lane)
	e := w.event(at.in, lane, a, address)
	switch {
	case !a.holds(address, at.in.Width):
		w.block.report.OutOfBounds(e)
	case address%uint64(align) != 0:
		w.block.report.MisalignedStart(e, align)
	default:
		return a, e, true
	}
	return a, e, false
}

// begin checks the chunks of shared memory that an instruction is about to use,
// which e's instruction reads or writes. It returns nil if any is out of bounds.
func (w *warp) begin(e check.Event, a *array, chunks []int) *underway {
	u := &underway{Event: e, array: a, chunks: slices.Clone(chunks), hull: memory.Span{Low: slices.Min(chunks), High: slices.Max(chunks) + tensor.ChunkBytes}}
	for _, at := range []int{u.hull.Low, u.hull.High - tensor.ChunkBytes} {
		if e.Address = a.addressAt(at); !a.holds(e.Address, tensor.ChunkBytes) {
			w.block.report.OutOfBounds(e)
			return nil
		}
	}
	b := w.block
	b.races.Tick(w.index, 1)
	b.spent += int64(len(chunks)) * laneCost
	undisturbed := !b.plain && b.copies.count == 0 && !b.mayDisturb(e.Op, u.hull)
	for _, at := range chunks {
		span := memory.Span{Low: at, High: at + tensor.ChunkBytes}
		if e.Address = a.addressAt(at); undisturbed && a.Space == ptx.Shared {
			b.races.Touch(&e, nil, at, nil)
		} else {
			span, _ = w.admit(a, &e, tensor.ChunkBytes, nil)
		}
		if e.Op != access.Load {
			b.unfenced.Remove(span)
		} else if b.unfenced.HasAny(span) {
			b.report.Unfenced(e)
		}
	}
	b.underway = append(b.underway, u)
	return u
}

// await ends all but the newest groups of a queue. Their reads may have gone on
// until now, so they are checked again, at this later time.
func (w *warp) await(q *queue, newest int) {
	b := w.block
	q.completed = max(q.completed, q.committed-newest)
	b.races.Tick(w.index, 1)
	b.underway = slices.DeleteFunc(b.underway, func(u *underway) bool {
		if u.queue != q || u.group > q.completed {
			return false
		}
		for _, at := range u.chunks {
			e := u.Event
			e.Address, e.Thread.Step = u.array.addressAt(at), w.steps
			b.races.Touch(&e, nil, at, nil)
		}
		return true
	})
}

// mayDisturb is a quick test of whether an access could get in the way of one underway.
func (b *block) mayDisturb(kind access.Op, span memory.Span) bool {
	return slices.ContainsFunc(b.underway, func(u *underway) bool { return u.mayConflict(kind, span) })
}

func (u *underway) mayConflict(kind access.Op, span memory.Span) bool {
	return u.hull.Meets(span) && (kind != access.Load || u.Op != access.Load)
}

// disturbs reports it if an access does.
func (b *block) disturbs(e *check.Event, span memory.Span) bool {
	meets := func(at int) bool { return span.Meets(memory.Span{Low: at, High: at + tensor.ChunkBytes}) }
	for _, u := range b.underway {
		if u.mayConflict(e.Op, span) && slices.ContainsFunc(u.chunks, meets) {
			b.report.Unwaited(*e, u.Instruction, u.Thread)
			return true
		}
	}
	return false
}

// stretch is for a trace.
func (u *underway) stretch() access.Stretch {
	return access.Stretch{Addr: u.array.addressAt(u.hull.Low), Bytes: u.hull.High - u.hull.Low}
}
