package simd

import "warpstep/sim/access"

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
