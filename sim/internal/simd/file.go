// Package simd holds a warp's registers as 32-lane arrays, and works on whole
// arrays at once with AVX2. Where that is missing, or with the build tag purego,
// portable code gives the same bits.
package simd

import (
	"unsafe"

	"warpstep/sim/access"
)

//go:generate go run ./asmgen -out avx2_amd64.s -stubs avx2_amd64.go -pkg simd

const lanes = access.WarpSize

// SlotBytes is the room for a 32-bit register of each lane.
const SlotBytes = 4 * lanes

// Kind says how a register is stored.
type Kind uint8

// The kinds. The zero Kind is no register at all.
const (
	Predicate Kind = iota + 1 // a lane mask, at the start of a slot
	Word                      // 32 bits a lane; narrower values are zero-extended
	Long                      // 64 bits a lane, in two slots
)

// Slots is the room that a register of this kind takes.
func (k Kind) Slots() int {
	if k == Long {
		return 2
	}
	return 1
}

// Reg is a register's place in a File.
type Reg struct {
	Slot uint32
	Kind Kind
}

// File is the registers of one warp.
type File []uint64

const perSlot = SlotBytes / 8

// NewFile returns zeroed registers.
func NewFile(slots int) File { return make(File, slots*perSlot) }

// Longs is a Long register.
func (f File) Longs(r Reg) *[lanes]uint64 { return (*[lanes]uint64)(f[r.Slot*perSlot:]) }

// Words is a Word register.
func (f File) Words(r Reg) *[lanes]uint32 {
	return (*[lanes]uint32)(unsafe.Pointer((*[perSlot]uint64)(f[r.Slot*perSlot:])))
}

// Mask is a Predicate register.
func (f File) Mask(r Reg) *access.Mask { return (*access.Mask)(&f.Words(r)[0]) }

// Lane reads one lane of any register. No register at all reads as 0.
func (f File) Lane(r Reg, lane int) uint64 {
	switch r.Kind {
	case Word:
		return uint64(f.Words(r)[lane])
	case Long:
		return f.Longs(r)[lane]
	case Predicate:
		return uint64(*f.Mask(r) >> lane & 1)
	}
	return 0
}

// SetLane writes one lane of any register, or does nothing if there is none.
func (f File) SetLane(r Reg, lane int, value uint64) {
	switch r.Kind {
	case Word:
		f.Words(r)[lane] = uint32(value)
	case Long:
		f.Longs(r)[lane] = value
	case Predicate:
		mask := f.Mask(r)
		*mask = *mask&^(1<<lane) | access.Mask(value&1)<<lane
	}
}

// view is the file as narrower numbers. Like a GPU, every processor that we
// build for is little-endian.
func view[T uint8 | uint16 | uint32](f File) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(f))), uintptr(len(f))*8/unsafe.Sizeof(T(0)))
}

func (f File) bytes(r Reg) []byte { return view[byte](f)[r.Slot*SlotBytes:][:r.Kind.Slots()*SlotBytes] }

// Position is where in a File, in bytes, a lane's part of a Word or Long starts.
func (r Reg) Position(lane int) int { return int(r.Slot)*SlotBytes + lane*4*r.Kind.Slots() }
