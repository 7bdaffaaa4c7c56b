package sim

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// PTX has only addresses, and tile[y][16] has that of tile[y + 1][0]. But where the column is
// a constant plus one of threadIdx's coordinates, and all else in the address is whole rows,
// lanes that differ only in that coordinate belong in one row. If they fall on both sides of
// a row's end, some have a column that is out of range.

// affine is an integer as a sum of terms.
type affine struct {
	shared   *ptx.Variable // its address
	thread   [3]int        // times threadIdx's coordinates
	constant int
	// The other terms are multiples of so much, or 0 if there are none. They may vary with some axes.
	multiple int
	axes     uint8
}

const allAxes = 7

func (a affine) isConstant() bool { return a == affine{constant: a.constant} }

func (a affine) plus(b affine) affine {
	if a.shared != nil && b.shared != nil {
		return affine{multiple: 1, axes: allAxes}
	} else if b.shared != nil {
		a.shared = b.shared
	}
	for axis := range a.thread {
		a.thread[axis] += b.thread[axis]
	}
	a.constant, a.multiple, a.axes = a.constant+b.constant, arith.GCD(a.multiple, b.multiple), a.axes|b.axes
	return a
}

func (a affine) times(n int) affine {
	if a.shared != nil {
		return affine{multiple: 1, axes: allAxes}
	}
	for axis := range a.thread {
		a.thread[axis] *= n
	}
	a.constant, a.multiple = a.constant*n, a.multiple*max(n, -n)
	return a
}

var threadAxes = []string{"%tid.x", "%tid.y", "%tid.z"}

// affineForms takes the registers that one instruction sets, in the order of the text. Any
// other, such as a loop's counter, is a term by itself.
func affineForms(f *ptx.Function) []affine {
	forms, defs := make([]affine, len(f.Registers)), f.Definitions()
	for reg, axes := range varyingAxes(f) {
		forms[reg] = affine{multiple: 1, axes: axes}
	}
	for i := range f.Body {
		in := &f.Body[i]
		if to := in.Writes(); len(to) == 1 && len(defs[to[0]]) == 1 && !slices.ContainsFunc(in.Types(), ptx.Type.Float) {
			if form, ok := affineResult(in, forms); ok {
				forms[to[0]] = form
			}
		}
	}
	return forms
}

func affineResult(in *ptx.Instruction, forms []affine) (_ affine, ok bool) {
	var x [3]affine
	for i, o := range in.Operands[1:min(len(in.Operands), 4)] {
		x[i] = affineOperand(o, forms)
	}
	switch m := in.Mnemonic; {
	case in.Has("hi") || in.Has("sat") || slices.ContainsFunc(in.Types(), func(t ptx.Type) bool { return t.Bits() < 32 }):
	case m == "mov" || m == "cvt" || m == "cvta":
		return x[0], true
	case m == "add":
		return x[0].plus(x[1]), true
	case m == "sub":
		return x[0].plus(x[1].times(-1)), true
	case m == "shl" && x[1].isConstant():
		return x[0].times(1 << (x[1].constant & 63)), true
	case (m == "mul" || m == "mad") && x[1].isConstant():
		return x[0].times(x[1].constant).plus(x[2]), true
	}
	return affine{}, false
}

func affineOperand(o ptx.Operand, forms []affine) (a affine) {
	switch axis := slices.Index(threadAxes, o.Name); {
	case o.Kind == ptx.Integer:
		a.constant = int(o.Bits)
	case o.Kind == ptx.Special && axis >= 0:
		a.thread[axis] = 1
	case o.Variable != nil && o.Variable.Space == ptx.Shared:
		a.shared, a.constant = o.Variable, int(o.Offset)
	case (o.Kind == ptx.InReg || o.Kind == ptx.Address) && o.Reg != ptx.NoReg:
		a = forms[o.Reg].plus(affine{constant: int(o.Offset)})
	default:
		a.multiple, a.axes = 1, allAxes
	}
	return a
}

// varyingAxes has a bit, for each register, for each of threadIdx's coordinates that it may be computed from.
func varyingAxes(f *ptx.Function) []uint8 {
	axes := make([]uint8, len(f.Registers))
	for changed := true; changed; {
		changed = false
		for i := range f.Body {
			in, from := &f.Body[i], uint8(0)
			for _, o := range in.Operands {
				if axis := slices.Index(threadAxes, o.Name); axis >= 0 {
					from |= 1 << axis
				} else if o.Name == "%laneid" || o.Kind == ptx.Address && (in.Space() != ptx.Param || !f.Kernel) {
					from = allAxes
				}
			}
			for _, reg := range in.Reads() {
				from |= axes[reg]
			}
			for _, reg := range in.Writes() {
				changed, axes[reg] = changed || from&^axes[reg] != 0, axes[reg]|from
			}
		}
	}
	return axes
}

// watchColumn adds an op before a shared access whose lanes could straddle the end of a
// row. Few could, so the usual tile costs nothing.
func (d *decoder) watchColumn(address ptx.Operand, t *transfer) {
	if len(d.Shared) == 0 || d.block.X == 0 {
		return
	}
	if d.forms == nil {
		d.forms = affineForms(d.Function.Function)
	}
	a, sides := affineOperand(address, d.forms), [3]int{d.block.X, d.block.Y, d.block.Z}
	for axis, step := range a.thread {
		period := a.multiple
		for other, n := range a.thread {
			if other != axis && sides[other] > 1 {
				period = arith.GCD(period, max(n, -n))
			}
		}
		if a.shared == nil || step <= 0 || period <= 0 || a.axes>>axis&1 != 0 {
			continue
		}
		// The row ends before this coordinate.
		end := arith.Ceil(period-(a.constant%period+period)%period, step)
		if end < sides[axis] && step*(sides[axis]-1) < period {
			d.emitColumnCheck(t, axis, end, 2*end < sides[axis], period, step*(sides[axis]-1))
		}
	}
}

// emitColumnCheck blames the smaller side of the row's end: the lanes before it if early.
func (d *decoder) emitColumnCheck(t *transfer, axis, end int, early bool, period, reach int) {
	outsideRow := make([]access.Mask, arith.Ceil(d.block.Count(), access.WarpSize))
	for thread := range d.block.Count() {
		if at := d.block.At(thread); [3]int{at.X, at.Y, at.Z}[axis] < end == early {
			outsideRow[thread/access.WarpSize] |= 1 << (thread % access.WarpSize)
		}
	}
	d.emit(&op{reads: []simd.Reg{t.address}, effect: func(w *warp, lanes access.Mask) {
		outside, facts := lanes&outsideRow[w.index], w.block.launch.Facts
		if outside == 0 || outside == lanes || facts == nil {
			return
		}
		a, address := w.resolve(t.space, w.frame.file.Lane(t.address, outside.First())+uint64(t.offset), outside.First())
		if !a.contains(address, 1) {
			return // the access itself is reported
		}
		shape, ok := facts.SubscriptedArray(&a.Array)
		if rowBytes := shape.Columns * shape.ElementBytes; ok && reach < rowBytes && period%rowBytes == 0 {
			w.block.report.OutsideRow(w.event(t.parts[0].Instruction, outside.First(), a, address), shape, 2*int(arith.Bit(early))-1)
		}
	}})
}

// subscriptFindings reports the constant subscripts that are out of range in this kernel. The
// compiler removes such an access of a local array, so only its warning tells of it.
func (p *program) subscriptFindings(facts device.Facts, found []finding.Finding) (more []finding.Finding) {
	for _, s := range facts.SubscriptWarnings() {
		known := slices.ContainsFunc(found, func(f finding.Finding) bool { return f.Kind == finding.OutOfBounds && f.SameLine(s.Position) })
		folded := slices.ContainsFunc(s.Conditions, func(lines device.Lines) bool { return !p.hasCode(s.File, lines, "setp") })
		if !known && !folded && p.hasCode(s.File, s.Function, "") {
			more = append(more, finding.Finding{Kind: finding.OutOfBounds, Position: s.Position,
				Message: "A constant index on this line is outside its array. The compiler may drop the access, or give it any value, and warns: " + s.Message + "."})
		}
	}
	return more
}

// hasCode reports whether some lines made an instruction with the mnemonic, or any if that is "".
func (p *program) hasCode(file string, lines device.Lines, mnemonic string) bool {
	within := func(at ptx.Position) bool { return at.File == file && lines.Has(at.Line) }
	return p.Contains(func(in ptx.Instruction) bool {
		return (mnemonic == "" || in.Mnemonic == mnemonic) && slices.ContainsFunc(in.Source.Frames(), within)
	})
}
