package idiom

import (
	"slices"
	"strings"

	"warpstep/sim/ptx"
)

// Function is a function's data and control flow. Instructions go by their index in its
// body. It caches what it works out, and so is not for concurrent use.
type Function struct {
	*ptx.Function
	index       map[*ptx.Instruction]int
	blocks      []ptx.Block
	blockOf     []int
	defs, users [][]int // by register
	loads       []int
	strong      []int // atomics, and loads that poll

	forwardSlices map[int]*forwardSlice
	regions       map[int][]bool
	addresses     map[int]*address
}

// Of prepares to analyse a function.
func Of(function *ptx.Function) *Function {
	f := &Function{
		Function: function, index: map[*ptx.Instruction]int{}, blocks: function.Blocks(), blockOf: make([]int, len(function.Body)+1),
		defs: function.Definitions(), users: make([][]int, len(function.Registers)),
		forwardSlices: map[int]*forwardSlice{}, regions: map[int][]bool{}, addresses: map[int]*address{},
	}
	for b, block := range f.blocks {
		for i := block.Start; i < max(block.End, block.Start+1); i++ {
			f.blockOf[i] = b
		}
	}
	for i := range f.Body {
		in := &f.Body[i]
		f.index[in] = i
		for _, reg := range in.Reads() {
			f.users[reg] = append(f.users[reg], i)
		}
		if in.Mnemonic == "ld" && in.Space() != ptx.Global && in.Space() != ptx.Param {
			f.loads = append(f.loads, i)
		}
		if in.IsStrong() && in.Mnemonic != "st" {
			f.strong = append(f.strong, i)
		}
	}
	return f
}

// forwardSlice is the forward slice of an instruction's result: the instructions that it reaches.
type forwardSlice struct {
	branches []int // guarded by it
	compares []int // compare-and-swaps that expect it
	writes   []int // that put it in any memory
	stores   []int // those of them that make it a result

	addresses, shuffled bool
	escapes             bool // to the caller, where it is not followed
}

func (r *forwardSlice) decidesOrEscapes() bool { return len(r.branches) > 0 || r.escapes }

func (f *Function) sliceFrom(source int) *forwardSlice {
	if f.forwardSlices[source] != nil {
		return f.forwardSlices[source]
	}
	r, seen := new(forwardSlice), map[int]bool{source: true}
	for queue := []int{source}; len(queue) > 0; queue = queue[1:] {
		for _, reg := range f.Body[queue[0]].Writes() {
			for _, use := range f.uses(queue[0], reg) {
				for _, next := range f.addUse(r, use, reg) {
					if !seen[next] {
						seen[next], queue = true, append(queue, next)
					}
				}
			}
		}
	}
	f.forwardSlices[source] = r
	return r
}

// addUse adds a use of a register to the slice, and lists the instructions whose results then depend on it.
func (f *Function) addUse(r *forwardSlice, at int, reg ptx.Reg) []int {
	in := &f.Body[at]
	switch {
	case in.Guard == reg || in.Mnemonic == "brx":
		r.branches = append(r.branches, at)
	case in.Address().Reg == reg:
		r.addresses = true
		return nil
	case in.Has("cas"):
		if len(in.Operands) > 2 && in.Operands[2].Reg == reg {
			r.compares = append(r.compares, at)
		}
		return nil
	case in.Mnemonic == "st" && in.Space() == ptx.Param:
		if slices.Contains(f.Results, in.Address().Variable) {
			r.escapes = true
		} else { // a call's argument, which is not followed
			r.addresses, r.stores = true, append(r.stores, at)
		}
		return nil
	case in.Mnemonic == "st" && f.isScratch(at):
		r.writes = append(r.writes, at)
		return slices.DeleteFunc(slices.Clone(f.loads), func(load int) bool { return f.noAlias(at, load) })
	case in.Is("st", "atom", "red"):
		r.writes, r.stores = append(r.writes, at), append(r.stores, at)
		return nil
	case isCollective(in):
		r.shuffled = true
	}
	return []int{at}
}

// isCollective reports whether an instruction waits for other lanes, and may pass values between them.
func isCollective(in *ptx.Instruction) bool {
	return in.Is("shfl", "vote", "match", "redux", "bar", "barrier")
}

// uses lists the instructions that may read the value that one writes to a register.
func (f *Function) uses(writer int, reg ptx.Reg) (found []int) {
	if len(f.defs[reg]) == 1 {
		return f.users[reg]
	}
	entered := map[int]bool{}
	for queue := []int{writer + 1}; len(queue) > 0; queue = queue[1:] {
		block := f.blocks[f.blockOf[queue[0]]]
		end, killed := block.End, false
		if i := slices.IndexFunc(f.defs[reg], func(w int) bool { return queue[0] <= w && w < end && f.Body[w].Guard == ptx.NoReg }); i >= 0 {
			end, killed = f.defs[reg][i]+1, true
		}
		for _, reader := range f.users[reg] {
			if queue[0] <= reader && reader < end {
				found = append(found, reader)
			}
		}
		for _, next := range block.Successors {
			if !killed && !entered[next] {
				entered[next], queue = true, append(queue, f.blocks[next].Start)
			}
		}
	}
	return found
}

// definition finds the only instruction that computes an operand, through any copies, or returns -1.
func (f *Function) definition(o ptx.Operand) int {
	for range maxDepth {
		if o.Kind != ptx.InReg || o.Reg == ptx.NoReg || len(f.defs[o.Reg]) != 1 {
			break
		}
		at := f.defs[o.Reg][0]
		if in := &f.Body[at]; in.Mnemonic != "mov" || in.LastOperand().Kind != ptx.InReg {
			return at
		}
		o = f.Body[at].LastOperand()
	}
	return -1
}

// maxDepth bounds the chains of definitions that are followed, which malformed PTX could make circular.
const maxDepth = 16

// sources sums up the backward slice of an operand.
type sources struct{ thread, block, memory bool }

func (s sources) varies() bool { return s != sources{} }

func (f *Function) sourcesOf(operand ptx.Operand) (s sources) {
	follow := func(in *ptx.Instruction) bool {
		loads := in.Address().Kind == ptx.Address
		s.memory = s.memory || loads && in.Space() != ptx.Param
		s.thread = s.thread || loads && in.Space() == ptx.Param && !f.Kernel // an argument may be anything
		return !loads
	}
	for _, o := range f.BackwardSlice(f.defs, []ptx.Operand{operand}, follow) {
		s.thread = s.thread || strings.HasPrefix(o.Name, "%tid") || o.Name == "%laneid"
		s.block = s.block || strings.HasPrefix(o.Name, "%ctaid")
	}
	return s
}

// controls reports whether an instruction is control dependent on a guarded one: it lies
// between that branch and the point where its two sides reconverge.
func (f *Function) controls(branch, at int) bool {
	if !f.Body[branch].Jumps() {
		return branch == at
	}
	from := f.blockOf[branch]
	if f.regions[from] == nil {
		f.regions[from], _ = f.reachable(from, f.postDominator(from))
	}
	return f.regions[from][f.blockOf[at]]
}

// postDominator finds the first block that every way out of the function passes, or returns -1.
func (f *Function) postDominator(from int) int {
	_, path := f.reachable(from, -1)
	for _, candidate := range path {
		if _, around := f.reachable(from, candidate); around == nil {
			return candidate
		}
	}
	return -1
}

// reachable marks the blocks that follow one without passing another. It also gives a
// shortest path through them out of the function, which is nil only if there is none.
func (f *Function) reachable(from, avoid int) (marked []bool, path []int) {
	marked = make([]bool, len(f.blocks))
	previous := make([]int, len(f.blocks))
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		block := f.blocks[queue[0]]
		if path == nil && (block.Start == block.End || f.Body[block.End-1].Is("ret", "exit")) {
			path = []int{}
			for b := queue[0]; b != from; b = previous[b] {
				path = append(path, b)
			}
			slices.Reverse(path)
		}
		for _, next := range block.Successors {
			if next != avoid && !marked[next] {
				marked[next], previous[next], queue = true, queue[0], append(queue, next)
			}
		}
	}
	return marked, path
}
