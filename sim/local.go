package sim

import (
	"maps"
	"slices"

	"warpstep/sim/access"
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
