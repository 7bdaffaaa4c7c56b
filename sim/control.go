package sim

import (
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

func fallThrough(_ *warp, p *path) { p.advance() }

func (d *decoder) branch() {
	d.allow("uni")
	if d.require(len(d.segment.Targets) == 1) {
		target := d.segment.Targets[0]
		d.emit(&op{terminator: func(_ *warp, p *path) { p.segment = target }})
	}
}

func (d *decoder) indirectBranch() {
	d.allow("idx uni")
	index, targets := d.source(d.operand(0), ptx.U32), d.segment.Targets
	o := d.emit(&op{reads: []simd.Reg{index}, terminator: fallThrough})
	o.terminator = func(w *warp, p *path) {
		w.divergeByValue(o, index, p, func(p *path, value uint64) {
			if value >= uint64(len(targets)) {
				w.block.stop().InvalidTarget(w.group(o.Source, p.lanes))
				return
			}
			p.segment = targets[value]
		})
	}
}

// divergeByValue splits a path into one for each value that its lanes have in a register.
func (w *warp) divergeByValue(o *op, r simd.Reg, p *path, send func(p *path, value uint64)) {
	w.checkUse(o, r, p.lanes, check.Branches)
	f := p.frame.file
	for left := p.lanes; left != 0 && w.block.err == nil; {
		var same access.Mask
		value := f.Lane(r, left.First())
		for lane := range left.Lanes() {
			same |= access.Mask(arith.Bit(f.Lane(r, lane) == value)) << lane
		}
		left &^= same
		w.diverge(p, same, func(p *path) { send(p, value) })
	}
}

func (d *decoder) returnOrExit() {
	d.allow("uni")
	ends := d.in.Mnemonic == "exit"
	d.emit(&op{terminator: func(w *warp, p *path) {
		if ends || p.frame.caller == nil {
			w.block.noteExit(w, p)
			w.live, p.lanes = w.live&^p.lanes, 0
			return
		}
		p.frame.inside &^= p.lanes
		p.frame, p.segment = p.frame.caller, p.frame.resume
	}})
}

func (d *decoder) trap() {
	at := d.in.Source
	d.emit(&op{terminator: func(w *warp, p *path) { w.block.stop().FailedAssert(w.group(at, p.lanes), "") }})
}
