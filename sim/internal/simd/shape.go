package simd

import (
	"math"

	"warpstep/sim/access"
)

// Shape is how the addresses of a warp lie relative to that of its first active
// lane. A load or store in a loop keeps its shape and changes only that address.
type Shape struct {
	Lanes   access.Mask
	Offsets [lanes]int32 // 0 for inactive lanes
}

// ShapeOf reads the shape of an address register. It fails if the lanes are
// more than 2 GiB apart.
func (f File) ShapeOf(r Reg, active access.Mask) (Shape, bool) {
	var addresses Column
	f.Read(r, &addresses)
	shape, first := Shape{Lanes: active}, addresses[active.First()]
	for lane := range active.Lanes() {
		offset := int64(addresses[lane] - first)
		if shape.Offsets[lane] = int32(offset); r.Kind != Word && int64(int32(offset)) != offset {
			return shape, false
		}
	}
	return shape, true
}

// Template is a shape, laid out like the register that it is compared with.
type Template struct {
	offsets, active [lanes]uint64 // an active lane is all ones
	reg             Reg
	lane            int
}

// NewTemplate prepares to look for a shape in a Word or Long.
func NewTemplate(shape *Shape, r Reg) (t Template) {
	t.reg, t.lane = r, shape.Lanes.First()
	for lane := range shape.Lanes.Lanes() {
		File(t.offsets[:]).SetLane(Reg{Kind: r.Kind}, lane, uint64(shape.Offsets[lane]))
		File(t.active[:]).SetLane(Reg{Kind: r.Kind}, lane, math.MaxUint64)
	}
	return t
}

// First is the first lane's address.
func (t *Template) First(f File) uint64 {
	if t.reg.Kind == Long {
		return f[int(t.reg.Slot)*perSlot+t.lane]
	}
	return uint64(f.Words(t.reg)[t.lane])
}

// Matches reports whether ShapeOf would return the shape, but sooner. It also gives
// the first lane's address.
func (t *Template) Matches(f File) (first uint64, ok bool) {
	if t.reg.Kind == Long {
		longs := f.Longs(t.reg)
		if first = longs[t.lane&(lanes-1)]; Accelerated {
			return first, sameOffsets64(&longs[0], &t.offsets[0], &t.active[0], first)
		}
		return first, sameOffsets(longs, &t.offsets, &t.active, first)
	}
	words := f.Words(t.reg)
	if first = uint64(words[t.lane&(lanes-1)]); Accelerated {
		return first, sameOffsets32(&f[t.reg.Slot*perSlot], &t.offsets[0], &t.active[0], first)
	}
	return first, sameOffsets(words, File(t.offsets[:]).Words(Reg{}), File(t.active[:]).Words(Reg{}), uint32(first))
}

func sameOffsets[T uint32 | uint64](addresses, offsets, active *[lanes]T, first T) bool {
	var differ T
	for lane := range addresses {
		differ |= (addresses[lane] ^ (first + offsets[lane])) & active[lane]
	}
	return differ == 0
}
