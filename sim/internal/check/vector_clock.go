package check

import (
	"warpstep/sim/access"
)

const maxWarps = 32

// clockArray has a logical clock for each warp, or for each lane of one. A warp's clock counts its
// memory instructions, and its lanes share it.
type clockArray [maxWarps]uint32

// vectorClock says, for every thread of a grid, up to which clock its accesses are known
// to have happened. A nil one covers no access.
//
// A grid has millions of threads, and a lock hands such a clock from each to the next. So
// it is an immutable radix tree over blocks: a copy is free, and a join visits only the
// subtrees that its two sides do not share.
type vectorClock struct {
	children *[fanOut]*vectorClock  // nil in a leaf, which stands for one block
	warps    *clockArray            // for all of a warp's lanes
	lanes    *[maxWarps]*clockArray // for lanes that are ahead of their warp's entry; may be nil
}

const (
	digitBits = 3
	fanOut    = 1 << digitBits
)

// treeOfBlock returns a tree of the given depth whose only leaf is one block's.
func treeOfBlock(leaf *vectorClock, block uint32, levels int) *vectorClock {
	for ; levels > 0; levels, block = levels-1, block>>digitBits {
		children := new([fanOut]*vectorClock)
		children[block%fanOut] = leaf
		leaf = &vectorClock{children: children}
	}
	return leaf
}

// covers reports whether the epoch is at or before the vector clock's entry for its thread.
func (v *vectorClock) covers(e epoch, levels int) bool {
	for ; levels > 0 && v != nil; levels-- {
		v = v.children[e.block>>(digitBits*(levels-1))%fanOut]
	}
	if v == nil {
		return false
	}
	warp := e.warp()
	return e.clock <= v.warps[warp] || v.lanes != nil && v.lanes[warp] != nil && e.clock <= v.lanes[warp][e.thread()%access.WarpSize]
}

// join returns the elementwise maximum. It reuses either side's subtrees where it can, so that they stay shared.
func join(a, b *vectorClock) *vectorClock {
	return joinNodes(a, b, func() vectorClock {
		return vectorClock{children: joinChildren(a.children, b.children), warps: joinClocks(a.warps, b.warps), lanes: joinLanes(a.lanes, b.lanes)}
	})
}

func joinChildren(a, b *[fanOut]*vectorClock) *[fanOut]*vectorClock {
	return joinNodes(a, b, func() (joined [fanOut]*vectorClock) {
		for i := range joined {
			joined[i] = join(a[i], b[i])
		}
		return joined
	})
}

func joinLanes(a, b *[maxWarps]*clockArray) *[maxWarps]*clockArray {
	return joinNodes(a, b, func() (joined [maxWarps]*clockArray) {
		for i := range joined {
			joined[i] = joinClocks(a[i], b[i])
		}
		return joined
	})
}

func joinClocks(a, b *clockArray) *clockArray {
	return joinNodes(a, b, func() (joined clockArray) {
		for i := range joined {
			joined[i] = max(a[i], b[i])
		}
		return joined
	})
}

// joinNodes joins two parts of a tree, either of which may be nil. It allocates only if the result is neither of them.
func joinNodes[T comparable](a, b *T, compute func() T) *T {
	if a == b || a == nil {
		return b
	} else if b == nil {
		return a
	}
	switch joined := compute(); joined {
	case *b:
		return b
	case *a:
		return a
	default:
		return new(joined)
	}
}

// joinCache remembers its last join, since the lanes of a warp mostly make the same one.
type joinCache struct{ a, b, joined *vectorClock }

func (j *joinCache) join(a, b *vectorClock) *vectorClock {
	if a != j.a || b != j.b {
		*j = joinCache{a, b, join(a, b)}
	}
	return j.joined
}
