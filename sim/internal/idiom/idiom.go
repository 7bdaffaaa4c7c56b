// Package idiom recognizes, from a function's data flow, how it uses memory that other
// threads update: flags that it waits for, loads that only prepare an atomic, and updates
// that should have been atomic. The race check needs this because PTX spells a harmless
// load and a racy one alike.
package idiom

import (
	"slices"

	"warpstep/sim/ptx"
)

// Read says what becomes of the value that a load or an atomic returns.
type Read struct {
	// Observed says that a branch or an address depends on it, so that what the thread
	// does next cannot happen before the read. Branches says that it is a branch.
	Observed, Branches bool
	// SpinWaits says that the thread spins on the location, or tries it as a lock.
	SpinWaits bool
	// Broadcast says that it reaches other lanes through a shuffle or a vote.
	Broadcast bool
	// Stored says that it reaches global memory as data.
	Stored bool
	// SeedsCAS says that it is the first guess of a compare-and-swap loop, and GuardsAtomic that it
	// decides whether an atomic would change anything. A stale value then only costs time.
	SeedsCAS, GuardsAtomic bool
}

// Read analyses a load or an atomic of the function's body.
func (f *Function) Read(in *ptx.Instruction) (r Read) {
	at := f.index[in]
	reached := f.sliceFrom(at)
	r.Branches, r.Broadcast = reached.decidesOrEscapes(), reached.shuffled
	r.Observed = r.Branches || reached.addresses
	r.SpinWaits = reached.escapes || len(reached.branches) > 0 && (in.Has("cas") || in.Has("exch"))
	stores := reached.stores
	for _, other := range f.strong {
		if f.noAlias(at, other) {
			continue
		}
		guarded := slices.ContainsFunc(reached.branches, func(branch int) bool { return f.controls(branch, other) })
		expected := slices.Contains(reached.compares, other) // a swap that expects a stale value fails, so it must be retried
		seeds := expected && f.sliceFrom(other).decidesOrEscapes()
		skips := guarded && f.isIdempotent(other) && (seeds || !expected)
		r.SpinWaits = r.SpinWaits || guarded && f.Body[other].Name() == in.Name() && f.spins(other)
		if r.SeedsCAS, r.GuardsAtomic = r.SeedsCAS || seeds, r.GuardsAtomic || skips; (seeds || skips) && other != at {
			// Where the value merges with the atomic's result, it stands in for that.
			stores = slices.DeleteFunc(slices.Clone(stores), func(store int) bool { return slices.Contains(f.sliceFrom(other).stores, store) })
		}
	}
	r.Stored = len(stores) > 0
	r.SeedsCAS, r.GuardsAtomic = r.SeedsCAS && !r.Stored, r.GuardsAtomic && !r.Stored
	return r
}

// spins reports whether a read decides when its loop ends. Compilers often copy the first read of such a loop before it.
func (f *Function) spins(at int) bool {
	return slices.ContainsFunc(f.sliceFrom(at).branches, func(branch int) bool { return f.controls(branch, at) && f.controls(branch, branch) })
}

// Polls reports whether a load decides when a loop that does nothing else ends. The compiler may have
// moved it before the loop.
func (f *Function) Polls(load *ptx.Instruction) bool {
	idles := func(b int) bool {
		return slices.Contains(f.blocks[b].Successors, b) && !slices.ContainsFunc(f.Body[f.blocks[b].Start:f.blocks[b].End], func(in ptx.Instruction) bool {
			return !in.Is("ld", "setp", "bra", "nanosleep")
		})
	}
	at, ok := f.index[load]
	return ok && slices.ContainsFunc(f.sliceFrom(at).branches, func(branch int) bool { return slices.ContainsFunc(f.blocks[f.blockOf[branch]].Successors, idles) })
}

// MayPrepareAtomic is a quick test that rules out most plain loads as SeedsCAS or GuardsAtomic.
func (f *Function) MayPrepareAtomic(load *ptx.Instruction) bool {
	return slices.ContainsFunc(f.strong, func(other int) bool { return f.isIdempotent(other) && !f.noAlias(f.index[load], other) })
}

// isIdempotent reports whether an atomic changes nothing once another thread has done the like.
func (f *Function) isIdempotent(at int) bool {
	in := &f.Body[at]
	if in.Has("exch") {
		return !f.sourcesOf(in.LastOperand()).varies()
	}
	return in.Is("atom", "red") && in.HasAny("min", "max", "and", "or", "cas")
}

// MayTolerate reports whether a load could do with the value from before or after another thread's write: that is an
// idempotent atomic, or every thread stores the same value and the load only decides branches.
func (f *Function) MayTolerate(load, write *ptx.Instruction) bool {
	_, hasLoad := f.index[load]
	at, hasWrite := f.index[write]
	if !hasLoad || !hasWrite || load.Mnemonic != "ld" || f.Polls(load) {
		return false
	}
	read := f.Read(load)
	return f.isIdempotent(at) || write.Mnemonic == "st" && read.Branches && !read.Stored && !f.sourcesOf(write.LastOperand()).varies()
}

// Update describes a store or an exchange whose value, or whose running at all, depends on
// a load of the same location: a read-modify-write that is not atomic.
type Update struct {
	Load *ptx.Instruction // nil if there is none
	// Atomic is CUDA's function for the same update, such as "atomicAdd", or empty.
	Atomic string
	// Common says that threads are evidently meant to share the location: its address is
	// the same for a whole block, or follows the data as a histogram's does.
	Common bool
}

// Update analyses a store or an atomic of the function's body.
func (f *Function) Update(in *ptx.Instruction) (u Update) {
	at, ok := f.index[in]
	if !ok || in.Mnemonic != "st" && !in.Has("exch") {
		return u
	}
	from := f.sourcesOf(in.Address())
	u.Common = from.memory || !from.thread
	for load := range f.Body {
		if f.Body[load].Mnemonic != "ld" || !f.mustAlias(load, at) {
			continue
		}
		reached := f.sliceFrom(load)
		name := f.atomicForOperation(load, at)
		for _, branch := range reached.branches {
			// A loop that ends on a flag, and sets it for the next iteration, updates nothing.
			if name == "" && f.controls(branch, at) && !f.controls(branch, branch) && !f.synchronizesBetween(load, at) {
				name, u.Load = f.atomicForComparison(load, branch, at), &f.Body[load]
			}
		}
		if name != "" || slices.Contains(reached.writes, at) {
			u.Load = &f.Body[load]
		}
		if u.Atomic = name; name != "" {
			break
		}
	}
	return u
}

var atomicNames = map[string]string{
	"add": "atomicAdd", "sub": "atomicAdd", "max": "atomicMax", "min": "atomicMin", "or": "atomicOr", "and": "atomicAnd", "xor": "atomicXor",
}

// atomicForOperation names the atomic for a stored value that is one operation on the loaded one.
func (f *Function) atomicForOperation(load, store int) string {
	at := f.definition(f.Body[store].LastOperand())
	if at < 0 {
		return ""
	}
	in := &f.Body[at]
	operand := slices.IndexFunc(in.Operands[1:], func(o ptx.Operand) bool { return f.definition(o) == load })
	switch {
	case operand < 0 || in.Mnemonic == "sub" && operand > 0:
		return ""
	case (in.Mnemonic == "fma" || in.Mnemonic == "mad") && operand == 2:
		return atomicNames["add"]
	}
	return atomicNames[in.Mnemonic]
}

// atomicForComparison names the atomic for if (v > *p) *p = v, whichever way it was compiled.
func (f *Function) atomicForComparison(load, branch, store int) string {
	jump := &f.Body[branch]
	at := f.definition(ptx.Operand{Kind: ptx.InReg, Reg: jump.Guard})
	if at < 0 || f.Body[at].Mnemonic != "setp" || len(f.Body[at].Operands) != 3 || len(f.Body[at].Modifiers[0]) < 2 {
		return ""
	}
	test, value := &f.Body[at], f.definition(f.Body[store].LastOperand())
	left, right, relation := f.definition(test.Operands[1]), f.definition(test.Operands[2]), test.Modifiers[0][:2]
	greater := slices.Contains([]string{"gt", "ge", "hi", "hs"}, relation)
	if relation == "eq" || relation == "ne" || value < 0 || [2]int{left, right} != [2]int{value, load} && [2]int{left, right} != [2]int{load, value} {
		return ""
	}
	storesIfSet := branch == store || jump.Mnemonic == "bra" && f.blockOf[jump.Targets()[0]] == f.blockOf[store]
	if greater == (left == value) == (storesIfSet != jump.GuardNegated) {
		return atomicNames["max"]
	}
	return atomicNames["min"]
}

// Gate is an instruction that passes a value on only in the lanes where a predicate has a certain value.
type Gate struct {
	*ptx.Instruction
	Predicate ptx.Operand
	When      bool
}

// maxGated bounds the arithmetic between a load and its gates. Compilers speculate only a little.
const maxGated = 64

// Gates lists the selects through which a load's value must pass to have any effect, or
// none if it has another way, or if a barrier lies between.
func (f *Function) Gates(load *ptx.Instruction) (gates []Gate) {
	source := f.index[load]
	reached := []int{source}
	for i := 0; i < len(reached); i++ {
		for _, reg := range f.Body[reached[i]].Writes() {
			for _, use := range f.uses(reached[i], reg) {
				in := &f.Body[use]
				switch gate, ok := gateOf(in, reg); {
				case ok && !f.synchronizesBetween(source, use):
					gates = append(gates, gate)
				case !in.HasDestination() || in.Guard != ptx.NoReg || in.Address().Kind == ptx.Address || synchronizes(in) || len(reached) == maxGated:
					return nil
				case !slices.Contains(reached, use):
					reached = append(reached, use)
				}
			}
		}
	}
	return gates
}

func gateOf(in *ptx.Instruction, value ptx.Reg) (Gate, bool) {
	o := in.Operands
	switch {
	case in.Guard != ptx.NoReg:
	case in.Mnemonic == "selp" && len(o) == 4 && o[3].Reg != value:
		return Gate{in, o[3], o[1].Reg == value}, o[1].Reg != o[2].Reg
	case (in.Mnemonic == "and" || in.Mnemonic == "or") && in.Type() == ptx.Pred && len(o) == 3:
		other := o[1]
		if other.Reg == value {
			other = o[2]
		}
		return Gate{in, other, in.Mnemonic == "and"}, other.Reg != value
	}
	return Gate{}, false
}

func synchronizes(in *ptx.Instruction) bool {
	return in.IsStrong() || isCollective(in) || in.Is("membar", "fence", "mbarrier", "call")
}

// synchronizesBetween reports whether any way from one instruction to another passes one that synchronizes.
func (f *Function) synchronizesBetween(from, to int) bool {
	type state struct {
		at     int
		synced bool
	}
	seen := map[state]bool{}
	for queue := []state{{at: from + 1}}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		block := f.blocks[f.blockOf[s.at]]
		for ; s.at < block.End && s.at != from; s.at++ {
			if s.at == to && s.synced {
				return true
			}
			s.synced = s.synced || synchronizes(&f.Body[s.at])
		}
		for _, successor := range block.Successors {
			if next := (state{f.blocks[successor].Start, s.synced}); s.at == block.End && !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return false
}
