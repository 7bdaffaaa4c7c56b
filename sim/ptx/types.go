package ptx

import (
	"slices"
	"strings"
)

// Type is one of PTX's fundamental types.
type Type uint8

// The types. The zero Type is none of them.
const (
	NoType Type = iota
	Pred
	B8
	B16
	B32
	B64
	B128
	U8
	U16
	U32
	U64
	S8
	S16
	S32
	S64
	F16
	F16x2
	BF16
	BF16x2
	TF32
	F32
	F64
)

var types = [...]struct {
	name string
	bits int
}{
	Pred: {"pred", 1},
	B8:   {"b8", 8}, B16: {"b16", 16}, B32: {"b32", 32}, B64: {"b64", 64}, B128: {"b128", 128},
	U8: {"u8", 8}, U16: {"u16", 16}, U32: {"u32", 32}, U64: {"u64", 64},
	S8: {"s8", 8}, S16: {"s16", 16}, S32: {"s32", 32}, S64: {"s64", 64},
	F16: {"f16", 16}, F16x2: {"f16x2", 32}, BF16: {"bf16", 16}, BF16x2: {"bf16x2", 32},
	TF32: {"tf32", 32}, F32: {"f32", 32}, F64: {"f64", 64},
}

// TypeNamed returns the type that a modifier names, or NoType.
func TypeNamed(name string) Type {
	for t := Pred; int(t) < len(types); t++ {
		if types[t].name == name {
			return t
		}
	}
	return NoType
}

func (t Type) String() string { return types[t].name }

// Bits is the type's width.
func (t Type) Bits() int { return types[t].bits }

// Bytes is the room that the type takes in memory.
func (t Type) Bytes() int { return t.Bits() / 8 }

// Signed reports whether t is a signed integer type.
func (t Type) Signed() bool { return S8 <= t && t <= S64 }

// Float reports whether t is a floating-point type, packed or not.
func (t Type) Float() bool { return t >= F16 }

// Space is a state space: a kind of memory.
type Space uint8

// The spaces. A Generic address says by its value which space it is in.
const (
	Generic Space = iota
	Global
	Shared
	Local
	Const
	Param
)

var spaceNames = [...]string{"generic", "global", "shared", "local", "const", "param"}

func (s Space) String() string { return spaceNames[s] }

// spaceNamed ignores a sub-qualifier, as in "shared::cta".
func spaceNamed(name string) Space {
	name, _, _ = strings.Cut(name, "::")
	return Space(max(0, slices.Index(spaceNames[:], name)))
}
