package sim

import (
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/idiom"
	"warpstep/sim/lower"
	"warpstep/sim/ptx"
)

// This file tells the race check what each instruction means in CUDA's memory model.

// classifyAccesses classes the accesses that are meant to meet other threads', and
// notes which ways of ordering threads the kernel has.
func (p *program) classifyAccesses(functions []*lower.Function) {
	p.syncs = map[*ptx.Instruction]check.Sync{}
	releases, observes := false, false
	for _, f := range functions {
		var analysis *idiom.Function
		if slices.ContainsFunc(f.Body, func(in ptx.Instruction) bool { return idiom.IsStrong(&in) }) {
			analysis = idiom.Of(f.Function)
		}
		for i := range f.Body {
			in := &f.Body[i]
			p.raceInfo.HasPartialBarrier = p.raceInfo.HasPartialBarrier || isPartialBarrier(in)
			if releases = releases || isFence(in); analysis == nil {
				continue
			}
			if sync := syncOf(analysis, in); sync.Strength != check.Weak {
				p.syncs[in], releases, observes = sync, releases || isRelease(in), observes || sync.Observes
				p.raceInfo.BranchesOnFlag = p.raceInfo.BranchesOnFlag || sync.Branches
			}
		}
	}
	p.raceInfo.HasFence, p.raceInfo.HasReleaseAcquire = releases, releases && observes
}

func syncOf(analysis *idiom.Function, in *ptx.Instruction) (s check.Sync) {
	switch {
	case in.Mnemonic == "ld" && in.Space() == ptx.Param:
		return s
	case in.Has("volatile"):
		s.Strength = check.Volatile
	case idiom.IsStrong(in):
		s.Strength, s.Scope, s.Acquires = check.Strong, scopeOf(in), in.Has("acquire") || in.Has("acq_rel")
	case in.Mnemonic != "ld" || !analysis.MayPrepareAtomic(in):
		return s
	}
	if !in.HasDestination() {
		return s
	}
	read := analysis.Read(in)
	if s.Strength == check.Weak {
		if read.SeedsCAS || read.GuardsAtomic {
			s.Strength, s.Branches = check.Precheck, !read.SeedsCAS
		}
		return s
	}
	// Volatile data, unlike a flag, is loaded for its value.
	isFlag := s.Strength == check.Strong || read.SpinWaits || read.Observed && !read.Stored
	s.ControlOnly = s.Strength == check.Volatile && (isFlag || read.SeedsCAS)
	s.SpinWaits, s.Observes, s.Branches, s.Broadcast = read.SpinWaits, isFlag && read.Observed, isFlag && read.Branches, read.Broadcast
	return s
}

func scopeOf(in *ptx.Instruction) check.Scope {
	if in.Has("cta") || in.Has("cluster") { // a cluster is one block here
		return check.BlockScope
	}
	return check.GridScope
}

func isFence(in *ptx.Instruction) bool {
	return (in.Mnemonic == "membar" || in.Mnemonic == "fence") && !in.Has("proxy") && !in.Has("mbarrier_init")
}

func isRelease(in *ptx.Instruction) bool { return in.Has("release") || in.Has("acq_rel") }

func isPartialBarrier(in *ptx.Instruction) bool {
	switch {
	case in.Mnemonic != "bar" && in.Mnemonic != "barrier":
		return in.Mnemonic == "mbarrier" || in.Mnemonic == "wgmma"
	case in.Has("warp"):
		return len(in.Operands) != 1 || in.Operands[0].Kind != ptx.Integer || access.Mask(in.Operands[0].Bits) != access.AllLanes
	case in.Has("red"):
		return len(in.Operands) > 3
	}
	return len(in.Operands) > 1
}

func (d *decoder) fence() {
	switch scope := scopeOf(d.in.Instruction); {
	case isFence(d.in.Instruction) && d.raceInfo.HasReleaseAcquire:
		d.emit(&op{effect: func(w *warp, lanes access.Mask) { w.block.races.Fence(w.index, lanes, scope) }})
	case d.in.Has("async"): // which thread stored what is not followed, so any thread's proxy fence serves
		d.emit(&op{effect: func(w *warp, _ access.Mask) { clear(w.block.unfenced) }})
	}
}

// beginAccess tells the race check of an instruction, before any of its lanes.
func (w *warp) beginAccess(t *transfer, lanes access.Mask) {
	if t.releases {
		w.block.races.Fence(w.index, lanes, t.parts[0].Scope)
	}
	if in := t.parts[0]; w.block.launch.order != nil && in.Strength > check.Precheck && (in.Op != access.Load || in.Branches) {
		// Others can then act on a flag before its writer goes on, and try a lock while it is held.
		w.yields = true
		w.block.tookTicket = w.block.tookTicket || in.Op != access.Load && in.Observes && !in.SpinWaits && t.space != ptx.Shared
	}
	w.block.races.Tick(w.index, 1)
}
