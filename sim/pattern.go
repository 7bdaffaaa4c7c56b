package sim

import (
	"unique"

	"warpstep/sim/access"
	"warpstep/sim/internal/check"
	"warpstep/sim/internal/memory"
	"warpstep/sim/internal/simd"
)

// pattern is what is known of a transfer whose addresses have a certain shape.
// Nearly every access repeats a shape, so this is worked out seldom.
type pattern struct {
	shape    unique.Handle[simd.Shape]
	template simd.Template
	check.Pattern
	mover    simd.Mover
	transfer *transfer
	array    *array
	// unchecked marks a load from memory that is all written, and that the launch only reads.
	unchecked bool
	// least and most are the offsets in the array at which the first lane may be.
	least, most int
	misaligned  uint64 // the bits that its address must not have
	// hits counts the runs by where in a sector they started, which is all else
	// that their cost depends on.
	hits [access.SectorBytes]int64
}

type patternKey struct {
	transfer *transfer
	array    *array
	shape    simd.Shape
}

// maxPatterns bounds the memory of a kernel whose addresses follow its data.
const maxPatterns = 1 << 13

// A new pattern costs as much as many uses of it save. A transfer that keeps
// needing new ones runs up a debt, and does without until it has paid some off.
const (
	missPenalty    = 64
	maxMissPenalty = 256 * missPenalty
)

func (b *block) patternOf(t *transfer, a *array, f simd.File, lanes access.Mask) *pattern {
	penalty := &b.missPenalties[t.index]
	if *penalty = max(0, *penalty-1); *penalty > maxMissPenalty && t.canScatter() {
		return nil
	}
	shape, ok := f.ShapeOf(t.address, lanes)
	if !ok {
		return nil
	}
	key := patternKey{t, a, shape}
	p := b.patterns[key]
	if p == nil {
		if len(b.patterns) == maxPatterns {
			b.countPatterns()
		}
		p = newPattern(t, a, shape)
		b.patterns[key], *penalty = p, *penalty+missPenalty
	}
	return p
}

func newPattern(t *transfer, a *array, shape simd.Shape) *pattern {
	p := &pattern{shape: unique.Make(shape), template: simd.NewTemplate(&shape, t.address), mover: simd.NewMover(shape, t.size, t.moves), transfer: t, array: a}
	offsets, width := []int{0}, 1
	if len(t.parts) > 0 {
		offsets, width = nil, t.parts[0].Width
		for _, part := range t.parts {
			offsets = append(offsets, part.Offset)
		}
	}
	p.Pattern = check.Pattern{
		Footprint: memory.FootprintOf(&shape, offsets, width),
		Shape:     &p.mover.Shape, Parts: t.parts, Array: &a.Array, Start: a.start,
	}
	p.least, p.most, p.misaligned = -p.Low, a.Bytes-p.High, uint64(width-1)
	p.unchecked = t.canScatter() && t.parts[0].Op == access.Load && p.Aligned && a.tracker == nil && a.footprint == nil && a.store.Written == nil
	return p
}

// access is one of the pattern's requests, with its first lane at the address.
func (p *pattern) access(r request, address uint64) access.Access {
	made := access.Access{Site: r.site, Space: p.array.Space, Mask: p.mover.Lanes}
	for lane := range made.Mask.Lanes() {
		made.Addr[lane] = address + uint64(r.offset+int(p.mover.Offsets[lane]))
	}
	return made
}

// countPatterns prices what the patterns have run, and forgets them.
func (b *block) countPatterns() {
	for _, p := range b.patterns {
		for start, hits := range p.hits {
			if hits == 0 {
				continue
			}
			for _, r := range p.transfer.requests {
				made := p.access(r, uint64(1<<32+start))
				b.tally(&made, p.array, hits)
			}
		}
	}
	clear(b.patterns)
	for i := range b.warps {
		clear(b.warps[i].patternCache)
	}
}
