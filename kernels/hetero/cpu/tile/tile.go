// Package tile holds the shapes that package cpu and its generated assembly agree on.
package tile

// Depth is the most steps in K that a micro-kernel takes at a time.
const Depth = 256

// StrideA is the distance between the packed rows of A, in elements. The extra
// keeps them in different sets of the cache.
const StrideA = Depth + 16

// Shape is a micro-kernel's tile of C. With two vectors of B and the broadcasts
// of A, it fills the registers.
type Shape struct {
	Name              string
	Rows, VectorBytes int
}

// Vectors is how many make a row of the tile.
const Vectors = 2

// The shapes, for 16 registers and for 32.
var (
	AVX2   = Shape{"AVX2", 6, 32}
	AVX512 = Shape{"AVX-512", 12, 64}
)
