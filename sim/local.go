package sim

import (
	"encoding/binary"
	"maps"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// Both compilers put all of a function's local arrays in one variable, the depot, but
// take the address of each with an instruction of its own: add.u64 %rd2, %SP, 32. Those
// say where the arrays start. The address that one gives names that start in its high
// bits, and so keeps its bounds through arithmetic, memory and calls.

const localShift = 40

// localBase is the address of the array that starts at a position in the stack.
func localBase(start int) uint64 { return localTag + uint64(start+1)<<localShift + uint64(start) }

// localArrayAt says where in the frame the array lies whose address an instruction takes, if it takes one.
func (f *function) localArrayAt(in *ptx.Instruction) (start int, ok bool) {
	if in.Mnemonic != "add" || !in.Has("u64") || len(in.Operands) != 3 || in.Operands[1].Kind != ptx.InReg || in.Operands[2].Kind != ptx.Integer {
		return 0, false
	}
	if name := f.Registers[in.Operands[1].Reg].Name; name != "%SP" && name != "%SPL" {
		return 0, false
	}
	depot, offset := f.depot(), in.Operands[2].Bits
	return f.locals[depot] + int(offset), depot != nil && offset < uint64(depot.Bytes)
}

func (f *function) depot() *ptx.Variable {
	for _, v := range f.Variables {
		if v.Space == ptx.Local {
			return v
		}
	}
	return nil
}

// findLocalArrays lets each array reach up to the next, so any padding counts as its own.
func (f *function) findLocalArrays() {
	starts := map[int]bool{}
	for i := range f.Body {
		if start, ok := f.localArrayAt(&f.Body[i]); ok {
			starts[start] = true
		}
	}
	for i, start := range slices.Sorted(maps.Keys(starts)) {
		if i > 0 {
			f.localArrays[i-1].High = start
		}
		f.localArrays = append(f.localArrays, memory.Span{Low: start, High: f.locals[f.depot()] + f.depot().Bytes})
	}
}

func (d *decoder) add() {
	start, ok := d.localArrayAt(d.in.Instruction)
	if !ok {
		d.arithmetic()
		return
	}
	key := inputKey{kind: simd.Long, bits: uint64(start), special: "local array"}
	d.copy(d.operand(0), d.input(key, false, func(_ *warp, f *frame, _ int) uint64 { return localBase(f.stackBase + start) }), ptx.U64)
}

// locateLocal gives the position in the stack that an address stands for, and the bounds of
// its array. If it names none, or one whose function has returned, they are the whole stack's.
func (w *warp) locateLocal(address uint64) (position int, bounds memory.Span, named bool) {
	start := int((address-localTag+1<<(localShift-1))>>localShift) - 1
	for f := w.frame; f != nil && start >= 0; f = f.caller {
		for _, array := range f.localArrays {
			if array.Low+f.stackBase == start {
				return start + int(address-localBase(start)), array.Moved(f.stackBase), true
			}
		}
	}
	return int(uint32(address)), memory.Span{High: w.frame.stackTop()}, false
}

// localArray is resolve for a local address.
func (w *warp) localArray(address uint64, lane int) (*array, uint64) {
	position, bounds, named := w.locateLocal(address)
	if !named {
		return w.stack(lane), uint64(position)
	}
	key := laneArray{bounds, lane}
	a := w.stacks.named[key]
	if a == nil {
		if w.stacks.named == nil {
			w.stacks.named = map[laneArray]*array{}
		}
		a = &array{store: w.stack(lane).store, start: bounds.Low, Array: access.Array{
			Name: check.LocalArray, Space: ptx.Local, Base: uint64(bounds.Low), Bytes: bounds.High - bounds.Low,
		}}
		w.stacks.named[key] = a
	}
	return a, uint64(position)
}

// laneArray is one lane's copy of a local array.
type laneArray struct {
	memory.Span
	lane int
}

// stacks is the local memory of a warp's lanes, which also holds the arguments of calls.
type stacks struct {
	arrays [access.WarpSize]*array
	named  map[laneArray]*array // the parts of them that addresses have named
	// written lists, for each word, lanes that are known to have written all of it. That
	// holds until the block's writtenVersion changes.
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

// noteWrittenWords records a transfer all of whose bytes are now written.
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
