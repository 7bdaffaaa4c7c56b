package sim

import (
	"warpstep/sim/access"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/idiom"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// A variable is always there to be read, so nvcc compiles t < 32 ? s[0] : 0 to a load by every
// lane and a select. The lanes that drop the value never read it in the source, and cannot
// race. Such a load is therefore checked at its selects, for the lanes that keep the value.

// speculativeLoad is such a load. The race check knows it as two instructions, and ignores the first.
type speculativeLoad struct{ checked *check.Instruction }

type gate struct {
	idiom.Gate
	*speculativeLoad
}

// speculated is where some lanes have made a speculative load that has not been checked.
type speculated struct {
	lanes   access.Mask
	array   *array
	address uint64
}

func maySpeculate(in *ptx.Instruction) bool {
	if in.Mnemonic != "ld" || len(in.Operands) != 2 || in.Guard != ptx.NoReg || idiom.IsStrong(in) {
		return false
	}
	from := in.Operands[1]
	return from.Reg == ptx.NoReg && from.Variable != nil && (from.Variable.Space == ptx.Shared || from.Variable.Space == ptx.Global)
}

// findSpeculation notes the function's speculative loads, and their gates.
func (d *decoder) findSpeculation() {
	d.speculative, d.gates = map[*ptx.Instruction]*speculativeLoad{}, map[*ptx.Instruction][]gate{}
	var analysis *idiom.Function
	for i := range d.Body {
		in := &d.Body[i]
		if !maySpeculate(in) || d.syncs[in].Strength != check.Weak {
			continue
		}
		if analysis == nil {
			analysis = idiom.Of(d.Function.Function)
		}
		load := new(speculativeLoad)
		for _, g := range analysis.Gates(in) {
			d.speculative[in], d.gates[g.Instruction] = load, append(d.gates[g.Instruction], gate{g, load})
		}
	}
}

// deferCheck leaves the race check of a speculative load to its gates.
func (d *decoder) deferCheck(t *transfer) {
	s := d.speculative[d.in.Instruction]
	if s == nil {
		return
	}
	s.checked = d.newInstruction(access.Load, t.parts[0].Width)
	s.checked.Hoisted = true
	s.checked.Cached, t.parts[0].Speculative, t.synchronizes, t.joinable = t.parts[0].Cached, true, true, false
	d.emit(&op{reads: []simd.Reg{t.address}, effect: func(w *warp, lanes access.Mask) {
		a, address := w.resolve(t.space, w.frame.file.Lane(t.address, lanes.First())+uint64(t.offset), lanes.First())
		if w.speculated == nil {
			w.speculated = map[*speculativeLoad]speculated{}
		}
		if width := s.checked.Width; a.contains(address, width) && address%uint64(width) == 0 && (a.Space == ptx.Shared || a.tracker != nil) {
			w.speculated[s] = speculated{w.speculated[s].lanes | lanes, a, address}
		}
	}})
}

// checkSpeculation adds an op before each gate.
func (d *decoder) checkSpeculation() {
	for _, g := range d.gates[d.in.Instruction] {
		predicate := d.source(g.Predicate, ptx.Pred)
		d.emit(&op{reads: []simd.Reg{predicate}, effect: func(w *warp, lanes access.Mask) {
			made, kept := w.speculated[g.speculativeLoad], *w.frame.file.Mask(predicate)
			if !g.When {
				kept = ^kept
			}
			if kept &= lanes & made.lanes; kept == 0 {
				return
			}
			w.block.races.Tick(w.index, 1)
			for lane := range kept.Lanes() {
				e := w.event(g.checked, lane, made.array, made.address)
				w.block.races.CheckAccess(&e, made.array.tracker, made.array.spanAt(made.address, 0).Low, nil) // the load has claimed the bytes
			}
			made.lanes &^= kept
			w.speculated[g.speculativeLoad] = made
		}})
	}
}
