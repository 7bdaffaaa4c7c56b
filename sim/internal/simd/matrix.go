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
