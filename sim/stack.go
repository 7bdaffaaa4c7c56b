package sim

import (
	"encoding/binary"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// stacks is the local memory of a warp's lanes, which also holds the arguments of calls.
type stacks struct {
	arrays [access.WarpSize]*array
	named  map[laneArray]*array // the parts of them that addresses have named
	// written lists, for each word, lanes that are known to have written all of it. That
	// holds until the block's count of erasures changes.
	written        []access.Mask
	writtenVersion int
}

const stackWordBytes = 4

// stack is a lane's local memory, up to the top of the running frame.
func (w *warp) stack(lane int) *array {
	if a := w.stacks.arrays[lane]; a != nil && a.Bytes == w.frame.stackTop() {
		return a
	}
	return w.resizeStack(lane)
}

func (w *warp) resizeStack(lane int) *array {
	if w.stacks.arrays[lane] == nil {
		w.stacks.arrays[lane] = &array{Array: access.Array{Name: "the thread's local memory", Space: ptx.Local}, store: memory.NewStore(0)}
	}
	a := w.stacks.arrays[lane]
	a.Bytes = w.frame.stackTop()
	a.store.Grow(a.Bytes)
	return a
}

// clearStacks makes the running frame's part unwritten.
func (w *warp) clearStacks(lanes access.Mask) {
	span := memory.Span{Low: w.frame.stackBase, High: w.frame.stackTop()}
	for lane := range lanes.Lanes() {
		w.stack(lane).store.MarkUnwritten(span)
	}
	for word := span.Low / stackWordBytes; word < len(w.stacks.written) && word*stackWordBytes < span.High; word++ {
		w.stacks.written[word] &^= lanes
	}
}

// inStack reports whether an address is local.
func inStack(space ptx.Space, address uint64) bool {
	return space == ptx.Local || space != ptx.Global && space != ptx.Shared && address&tagMask == localTag
}

// commonOffset is where in their stacks the lanes make a transfer, and within which bounds, if that is one place.
func (w *warp) commonOffset(t *transfer, lanes access.Mask) (at int, bounds memory.Span, common bool) {
	f := w.frame.file
	at, bounds, _ = w.locateLocal(f.Lane(t.address, lanes.First()) + uint64(t.offset))
	return at, bounds, t.named || f.Uniform(t.address, lanes)
}

// noteWrittenWords follows a transfer all of whose bytes are now written.
func (w *warp) noteWrittenWords(t *transfer, lanes access.Mask) {
	at, _, common := w.commonOffset(t, lanes)
	if !common {
		return
	}
	s, end := &w.stacks, (at+t.parts[0].Width)/stackWordBytes
	if s.writtenVersion != w.block.writtenVersion {
		s.written, s.writtenVersion = s.written[:0], w.block.writtenVersion
	}
	s.written = append(s.written, make([]access.Mask, max(0, end-len(s.written)))...)
	for word := arith.Ceil(at, stackWordBytes); word < end; word++ {
		s.written[word] |= lanes
	}
}

// transferOnStacks is the fast path of lanes that use the same place in their stacks,
// and have written it before.
func (w *warp) transferOnStacks(t *transfer, lanes access.Mask) bool {
	s, f := &w.stacks, w.frame.file
	if !t.joinable || !t.canScatter() || s.writtenVersion != w.block.writtenVersion {
		return false
	}
	at, bounds, common := w.commonOffset(t, lanes)
	for _, part := range t.parts {
		low, high := at+part.Offset, at+part.Offset+part.Width
		if !common || low < bounds.Low || low&(part.Width-1) != 0 || high > min(bounds.High, len(s.written)*stackWordBytes) {
			return false
		}
		for word := low / stackWordBytes; word*stackWordBytes < high; word++ {
			if lanes&^s.written[word] != 0 {
				return false
			}
		}
	}
	for _, move := range t.moves {
		if t.parts[0].Op == access.Store {
			s.store(f, move.Reg, at+int(move.Offset), t.size, lanes)
		} else {
			s.load(f, move.Reg, at+int(move.Offset), t.size, lanes)
		}
	}
	w.block.spent += int64(len(t.parts)) * costOfLanes(lanes)
	w.block.races.Tick(w.index, len(t.parts))
	return true
}

func (s *stacks) load(f simd.File, r simd.Reg, at, size int, lanes access.Mask) {
	if r.Kind == simd.Word && size == 4 {
		words := f.Words(r)
		for lane := range lanes.Lanes() {
			words[lane] = binary.LittleEndian.Uint32(s.arrays[lane].store.Data[at : at+4])
		}
		return
	}
	for lane := range lanes.Lanes() {
		f.SetLane(r, lane, simd.Load(s.arrays[lane].store.Data[at:], size))
	}
}

func (s *stacks) store(f simd.File, r simd.Reg, at, size int, lanes access.Mask) {
	if r.Kind == simd.Word && size == 4 {
		words := f.Words(r)
		for lane := range lanes.Lanes() {
			binary.LittleEndian.PutUint32(s.arrays[lane].store.Data[at:at+4], words[lane])
		}
		return
	}
	for lane := range lanes.Lanes() {
		simd.Store(s.arrays[lane].store.Data[at:], size, f.Lane(r, lane))
	}
}

// moveOnStacks moves a register at a time, since nobody else can see a stack. It
// returns false at an atomic, or at bytes that are unwritten.
func (w *warp) moveOnStacks(t *transfer, addresses *simd.Column, lanes access.Mask) bool {
	if t.update != nil {
		return false
	}
	var values simd.Column
	stores := t.parts[0].Op == access.Store
	for _, move := range t.moves {
		if stores {
			w.frame.file.Read(move.Reg, &values)
		}
		for lane := range lanes.Lanes() {
			stack, span := w.stack(lane).store, memory.Span{High: t.size}.Moved(int(addresses[lane])+int(move.Offset))
			switch unwritten := stack.Written.Missing(span) != 0; {
			case !stores && unwritten:
				return false
			case !stores:
				values[lane] = simd.Load(stack.Data[span.Low:], t.size)
			default:
				if simd.Store(stack.Data[span.Low:], t.size, values[lane]); unwritten {
					stack.Written.Add(span)
				}
			}
		}
		if !stores {
			w.frame.file.Write(move.Reg, &values, lanes)
		}
	}
	return true
}
