package simd

import (
	"math"

	"warpstep/sim/internal/alu"
)

// MultiplyPair adds a product to an 8×8 tile of FP32 sums, laid out as Tensor
// Cores hold it: lane 4i+j has row i, with column 2j in the first register and
// 2j+1 in the second.
//
// For each k, rows holds a factor for each row, and columns one for each even
// column and then each odd one. Each product is rounded, then added, in the order of k.
func MultiplyPair(to, from [2]*[lanes]uint32, rows, columns []float32) {
	columns = columns[:len(rows)]
	if Accelerated {
		multiplyPair(to[0], to[1], from[0], from[1], &rows[0], &columns[0], len(rows)/8)
		return
	}
	var sums [8][8]float32
	for i := range 64 {
		sums[i/8][i%8] = math.Float32frombits(from[i%8/4][i/8*4+i%4])
	}
	for k := 0; k < len(rows); k += 8 {
		ys := (*[8]float32)(columns[k:])
		for i, x := range (*[8]float32)(rows[k:]) {
			for j, y := range ys {
				sums[i][j] += float32(x * y) // the conversion forbids fusing
			}
		}
	}
	for i := range 64 {
		bits := math.Float32bits(sums[i/8][i%8])
		if bits&math.MaxInt32 > 0x7f800000 {
			bits = math.MaxInt32
		}
		to[i%8/4][i/8*4+i%4] = bits
	}
}

// WidenHalves converts FP16 numbers, a multiple of 8 of them.
func WidenHalves(to []float32, halves []uint16) {
	if to = to[:len(halves)]; Accelerated {
		widenHalves(&to[0], &halves[0], len(halves)/8)
		return
	}
	for i, half := range halves {
		to[i] = alu.FromHalf(half)
	}
}

// Shuffle copies elements of one size from any lanes of some registers to any
// lanes of others.
type Shuffle struct {
	Size   int // 1, 2 or 4 bytes
	copies []struct{ to, from uint32 }
}

// Add appends a copy between two positions in a File.
func (s *Shuffle) Add(to, from int) {
	s.copies = append(s.copies, struct{ to, from uint32 }{uint32(to / s.Size), uint32(from / s.Size)})
}

// Compact doubles the size of the elements while each two move as one.
func (s *Shuffle) Compact() {
	for s.Size < 4 && len(s.copies)%2 == 0 {
		for i := 0; i < len(s.copies); i += 2 {
			if a, b := s.copies[i], s.copies[i+1]; (a.to|a.from)%2 != 0 || b.to != a.to+1 || b.from != a.from+1 {
				return
			}
		}
		for i := range len(s.copies) / 2 {
			s.copies[i].to, s.copies[i].from = s.copies[2*i].to/2, s.copies[2*i].from/2
		}
		s.Size, s.copies = 2*s.Size, s.copies[:len(s.copies)/2]
	}
}

// Run makes the copies, in order.
func (s *Shuffle) Run(f File) {
	switch s.Size {
	case 1:
		shuffle(s, view[uint8](f))
	case 2:
		shuffle(s, view[uint16](f))
	default:
		shuffle(s, view[uint32](f))
	}
}

func shuffle[T uint8 | uint16 | uint32](s *Shuffle, elements []T) {
	for _, c := range s.copies {
		elements[c.to] = elements[c.from]
	}
}
