package schedule

import (
	"fmt"
	"slices"

	"warpstep/sim/ptx"
)

// MaxLoopDepth is how deeply loops may nest.
const MaxLoopDepth = 64

// orderedBlock is a block in the new order, or the end of the loop that starts at one.
type orderedBlock struct {
	block int
	latch bool
}

// orderBlocks puts each reachable block after all that lead to it, except along
// a jump back to the start of a loop, and keeps each loop's blocks together.
// That is Bourdoncle's weak topological order.
func orderBlocks(blocks []ptx.Block) ([]orderedBlock, error) {
	o := &orderer{blocks: blocks, rank: make([]int, len(blocks))}
	o.place(o.components([]int{0}), 0)
	if o.tooDeep {
		return nil, fmt.Errorf("its loops nest more than %d deep", MaxLoopDepth)
	}
	return o.order, nil
}

type orderer struct {
	blocks  []ptx.Block
	order   []orderedBlock
	tooDeep bool

	rank  []int // when Tarjan's search first saw the block: 0 for not yet
	seen  int
	stack []int
}

// assigned is the rank of a block that searches pass over.
const assigned = 1 << 30

func (o *orderer) place(components [][]int, depth int) {
	for _, component := range components {
		head := component[0]
		o.order = append(o.order, orderedBlock{block: head})
		if len(component) == 1 && !slices.Contains(o.blocks[head].Successors, head) {
			continue
		}
		if depth == MaxLoopDepth {
			o.tooDeep = true
			return
		}
		// Without its head, the loop falls apart into its own components.
		for _, block := range component[1:] {
			o.rank[block] = 0
		}
		o.place(o.components(o.blocks[head].Successors), depth+1)
		o.order = append(o.order, orderedBlock{block: head, latch: true})
	}
}

// components lists, in topological order, the strongly connected components of
// the unsettled blocks that the roots reach. Each starts with its entry.
func (o *orderer) components(roots []int) [][]int {
	var found [][]int
	var visit func(block int) int
	visit = func(block int) int {
		if o.rank[block] != 0 {
			return o.rank[block]
		}
		o.seen++
		o.rank[block] = o.seen
		low, depth := o.seen, len(o.stack)
		o.stack = append(o.stack, block)
		// Going backwards keeps the order of the text where there is a choice.
		for _, next := range slices.Backward(o.blocks[block].Successors) {
			low = min(low, visit(next))
		}
		if low < o.rank[block] {
			return low
		}
		component := slices.Clone(o.stack[depth:])
		o.stack, found = o.stack[:depth], append(found, component)
		for _, member := range component {
			o.rank[member] = assigned
		}
		return assigned
	}
	for _, root := range slices.Backward(roots) {
		visit(root)
	}
	slices.Reverse(found)
	return found
}
