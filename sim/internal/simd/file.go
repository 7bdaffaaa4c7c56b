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

// Column is a register of any kind, with each lane's value widened.
type Column [lanes]uint64

// Read widens a register. No register at all leaves the column as it is.
func (f File) Read(r Reg, to *Column) {
	switch r.Kind {
	case Word:
		for lane, word := range f.Words(r) {
			to[lane] = uint64(word)
		}
	case Long:
		*to = *f.Longs(r)
	case Predicate:
		for lane := range to {
			to[lane] = uint64(*f.Mask(r) >> lane & 1)
		}
	}
}

// Write is the reverse of Read, for some lanes.
func (f File) Write(r Reg, from *Column, active access.Mask) {
	switch r.Kind {
	case Word:
		words := f.Words(r)
		if active == access.AllLanes {
			set(words, func(lane int) uint32 { return uint32(from[lane]) })
			return
		}
		for lane := range active.Lanes() {
			words[lane] = uint32(from[lane])
		}
	case Long:
		copyLanes(f.Longs(r), (*[lanes]uint64)(from), active)
	case Predicate:
		f.setMask(r, access.Mask(where(func(lane int) bool { return from[lane]&1 != 0 })), active)
	}
}

func (f File) setMask(r Reg, value, active access.Mask) {
	*f.Mask(r) = *f.Mask(r)&^active | value&active
}

func copyLanes[T uint32 | uint64](to, from *[lanes]T, active access.Mask) {
	if active == access.AllLanes {
		*to = *from
		return
	}
	for lane := range active.Lanes() {
		to[lane] = from[lane]
	}
}

// Fill gives every lane the same value.
func (f File) Fill(r Reg, value uint64) {
	switch r.Kind {
	case Word:
		pairs := (*[perSlot]uint64)(f[r.Slot*perSlot:])
		for i := range pairs {
			pairs[i] = value<<32 | uint64(uint32(value))
		}
	case Long:
		set(f.Longs(r), func(int) uint64 { return value })
	case Predicate:
		*f.Mask(r) = -access.Mask(value & 1)
	}
}

// Uniform reports whether some lanes of a Word or Long hold one value.
func (f File) Uniform(r Reg, active access.Mask) bool {
	if r.Kind == Long {
		return uniform(f.Longs(r), active)
	}
	return uniform(f.Words(r), active)
}

func uniform[T uint32 | uint64](values *[lanes]T, active access.Mask) bool {
	if active == access.AllLanes {
		return *(*[lanes - 1]T)(values[1:]) == *(*[lanes - 1]T)(values[:])
	}
	var differ T
	first := values[active.First()]
	for lane := range active.Lanes() {
		differ |= values[lane] ^ first
	}
	return differ == 0
}

// CopyFrom takes some lanes of a register from another file.
func (f File) CopyFrom(other File, r Reg, active access.Mask) {
	switch r.Kind {
	case Word:
		copyLanes(f.Words(r), other.Words(r), active)
	case Long:
		copyLanes(f.Longs(r), other.Longs(r), active)
	case Predicate:
		f.setMask(r, *other.Mask(r), active)
	}
}

// Differs lists the lanes in which another file holds a different value.
func (f File) Differs(other File, r Reg) access.Mask {
	switch r.Kind {
	case Word:
		return differs(f.Words(r), other.Words(r))
	case Long:
		return differs(f.Longs(r), other.Longs(r))
	}
	return *f.Mask(r) ^ *other.Mask(r)
}

func differs[T uint32 | uint64](a, b *[lanes]T) access.Mask {
	if *a == *b {
		return 0
	}
	return access.Mask(where(func(lane int) bool { return a[lane] != b[lane] }))
}
