package sim

import (
	"warpstep/sim/access"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// Some accesses have no pattern: atomics, those to a thread's own stack, and those
// whose addresses follow the data. Their lanes go one by one, but the array is found,
// the bounds checked and the cost counted once for the warp.

// transferFast runs one instruction's transfer by either fast path, or returns false.
func (w *warp) transferFast(o *op, lanes access.Mask) bool {
	if w.frame.taint.origin(o.reads, 0) != nil {
		return false
	}
	if o.transfer.update == nil { // an atomic's operand may also be its result
		w.frame.clearTaint(o, lanes)
	}
	return w.transferByPattern(o.transfer, lanes, false) || w.transferScattered(o, lanes)
}

// canScatter reports whether the transfer merely moves what its registers hold.
func (t *transfer) canScatter() bool {
	return len(t.parts) > 0 && t.length.Kind == 0 && t.parts[0].Unit == check.Synchronous
}

// patternless reports whether the transfer has no pattern, whatever its addresses.
func (t *transfer) patternless(a *array) bool {
	return a.Space == ptx.Local || t.synchronizes
}

func (w *warp) transferScattered(o *op, lanes access.Mask) bool {
	t, b := o.transfer, w.block
	if !t.canScatter() {
		return false
	}
	var addresses simd.Column
	w.frame.file.Read(t.address, &addresses)
	first := addresses[lanes.First()]
	a, address := w.resolve(t.space, first+uint64(t.offset), lanes.First())
	for lane := range addresses {
		addresses[lane] += address - first
	}
	if a == nil || !b.allLanesValid(a, t.parts[0].Instruction, &addresses, lanes) {
		return false
	}
	// Whether the others have a pattern depends on the blocks that ran before, and the budget must not.
	if t.patternless(a) {
		b.spent += costOfLanes(lanes)
	}
	e := w.event(t.parts[0].Instruction, 0, a, 0)
	e.Thread.Step = max(0, w.steps+t.parts[0].Step)
	w.countScattered(t, a, &addresses, lanes)
	w.beginAccess(t, lanes)
	b.pollsGlobal = b.pollsGlobal || t.polls && a.Space == ptx.Global
	if a.Space == ptx.Local && w.moveOnStacks(t, &addresses, lanes) {
		w.noteWrittenWords(t, lanes)
		return true
	}
	for left := lanes; left != 0; {
		lane := b.launch.nextLane(left)
		if left &^= 1 << lane; a.Space == ptx.Local {
			a, _ = w.localArray(first+uint64(t.offset), lane)
		}
		e.Array, e.Thread.Thread, e.Address = &a.Array, w.index*access.WarpSize+lane, addresses[lane]
		if !w.moveValidLane(o, lane, a, &e) {
			b.err = errInterBlockConflict
			break
		}
	}
	return true
}

// allLanesValid reports whether admit would have nothing to say of any lane, races apart.
func (b *block) allLanesValid(a *array, in *check.Instruction, addresses *simd.Column, lanes access.Mask) bool {
	var bits, furthest uint64
	for lane := range lanes.Lanes() {
		bits, furthest = bits|addresses[lane], max(furthest, addresses[lane]-a.Base)
	}
	switch {
	case bits&uint64(in.Width-1) != 0 || !a.contains(a.Base+furthest, in.Width):
		return false
	case a.Space != ptx.Shared:
		return in.Op == access.Load || a.Space == ptx.Local || a.tracker != nil
	case b.copies.count == 0 && len(b.pendingAsyncOps) == 0:
		return true
	}
	for lane := range lanes.Lanes() {
		if span := a.spanAt(addresses[lane], in.Width); b.copies.inFlight.HasAny(span) || b.mayConflictWithAsync(in.Op, span) {
			return false
		}
	}
	return true
}

func (w *warp) countScattered(t *transfer, a *array, addresses *simd.Column, lanes access.Mask) {
	if a.Space != ptx.Global && a.Space != ptx.Shared {
		return
	}
	for _, r := range t.requests {
		made := access.Access{Site: r.site, Space: a.Space, Mask: lanes}
		for lane := range lanes.Lanes() {
			made.Addr[lane] = addresses[lane] + uint64(r.offset)
		}
		w.count(&made, a)
	}
}

// moveValidLane makes a lane's access. It returns false if that meets another block's.
func (w *warp) moveValidLane(o *op, lane int, a *array, e *check.Event) bool {
	t, f, span := o.transfer, w.frame.file, a.spanAt(e.Address, e.Width)
	if a.record(e.Op, span); a.tracker != nil || a.Space == ptx.Shared {
		var value [maxWidth]byte
		var stored []byte
		if e.Op == access.Store {
			stored = value[:e.Width]
			t.pack(f, lane, stored)
		}
		if !w.block.races.CheckAccess(e, a.tracker, span.Low, stored) {
			return false
		}
	}
	switch {
	case e.Op == access.Atomic:
		w.updateLane(o, lane, a, span, e)
	case e.Op == access.Store:
		t.pack(f, lane, a.store.Data[span.Low:])
		w.block.noteStore(a, span)
	case a.store.IsWritten(span):
		t.unpack(f, lane, a.store.Data[span.Low:])
	default:
		w.loadLane(t, lane, a.store, span, e)
	}
	return true
}

// spanAt is where, in the array's store, so many bytes at an address lie.
func (a *array) spanAt(address uint64, bytes int) memory.Span {
	return memory.Span{High: bytes}.Moved(a.start + int(address-a.Base))
}
