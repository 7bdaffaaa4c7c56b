package ptx

import "slices"

// Block is a run of instructions that is entered only at its start.
type Block struct {
	Start, End   int   // it holds Body[Start:End]
	Successors   []int // indexes of blocks
	Predecessors []int
}

// Blocks splits the body into basic blocks, in the order of the text. The last
// is empty: it is where control falls off the end.
func (f *Function) Blocks() []Block {
	starts := []int{0, len(f.Body)}
	for i := range f.Body {
		if in := &f.Body[i]; in.Jumps() {
			starts = append(append(starts, i+1), in.Targets()...)
		}
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)

	blocks := make([]Block, len(starts))
	blocks[len(blocks)-1] = Block{Start: len(f.Body), End: len(f.Body)}
	for b := range blocks[:len(blocks)-1] {
		block := &blocks[b]
		block.Start, block.End = starts[b], starts[b+1]
		last := &f.Body[block.End-1]
		next := last.Targets()
		if !last.Jumps() || last.Guard != NoReg {
			next = append(next, block.End)
		}
		slices.Sort(next)
		for _, start := range slices.Compact(next) {
			successor, _ := slices.BinarySearch(starts, start)
			block.Successors = append(block.Successors, successor)
			blocks[successor].Predecessors = append(blocks[successor].Predecessors, b)
		}
	}
	return blocks
}

// Reachable marks the roots of a graph, and all the nodes that they lead to. The nodes,
// such as blocks or registers, are numbered from 0.
func Reachable[Node int | Reg](nodes int, roots []Node, successors func(Node) []Node) []bool {
	marked := make([]bool, nodes)
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if !marked[queue[0]] {
			marked[queue[0]] = true
			queue = append(queue, successors(queue[0])...)
		}
	}
	return marked
}

// Definitions lists, for each register, the instructions that write it, as indexes of the body.
func (f *Function) Definitions() [][]int {
	defs := make([][]int, len(f.Registers))
	for i := range f.Body {
		for _, reg := range f.Body[i].Writes() {
			defs[reg] = append(defs[reg], i)
		}
	}
	return defs
}

// BackwardSlice lists some operands, and those that they are computed from by way of the
// definitions that follow accepts.
func (f *Function) BackwardSlice(defs [][]int, roots []Operand, follow func(*Instruction) bool) []Operand {
	found, seen := slices.Clone(roots), map[Reg]bool{NoReg: true}
	for i := 0; i < len(found); i++ {
		if o := found[i]; o.Kind != InReg && o.Kind != Address {
			found = append(found, o.Elements...)
		} else if !seen[o.Reg] {
			seen[o.Reg] = true
			for _, at := range defs[o.Reg] {
				if in := &f.Body[at]; follow(in) {
					found = append(found, in.Operands[1:]...)
				}
			}
		}
	}
	return found
}
