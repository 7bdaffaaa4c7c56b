package lower

import (
	"slices"

	"warpstep/sim/ptx"
)

// dominators follows a walk through the blocks in the order of the text, and says
// which of those behind it were certainly run, since the last top of a loop, on
// the way to the present one.
type dominators struct {
	stack     []int
	dominates []bool // by block
}

func newDominators(blocks int) dominators { return dominators{dominates: make([]bool, blocks)} }

// enter moves on to a block that can be reached from as far back as the block
// from; a negative from forgets every block.
func (s *dominators) enter(block, from int) {
	for n := len(s.stack); n > 0 && s.stack[n-1] > from; n-- {
		s.dominates[s.stack[n-1]] = false
		s.stack = s.stack[:n-1]
	}
	s.stack = append(s.stack, block)
	s.dominates[block] = true
}

// earliestPredecessor is negative where nothing leads, and at the top of a loop of
// several blocks. A block of which IsLoop holds has one way back that is its own.
func earliestPredecessor(blocks []ptx.Block, block int, isLoop bool) int {
	predecessors := blocks[block].Predecessors // rising
	above, _ := slices.BinarySearch(predecessors, block)
	if isLoop {
		predecessors = predecessors[:len(predecessors)-1]
	}
	if above == 0 || above < len(predecessors) {
		return -1
	}
	return predecessors[0]
}
