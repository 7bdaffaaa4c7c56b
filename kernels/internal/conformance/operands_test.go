package conformance

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/x448/float16"

	"warpstep/sim/alutest"
	"warpstep/sim/ptx"
)

// Any change to what this file generates needs a new recording.

// encoding describes the elements of a floating-point type.
type encoding struct {
	bits, fractionBits int
	from               func(float64) uint64
	value              func(uint64) float64
}

var (
	half = encoding{16, 10,
		func(x float64) uint64 { return uint64(float16.Fromfloat32(float32(x))) },
		func(x uint64) float64 { return float64(float16.Frombits(uint16(x)).Float32()) }}
	bfloat = encoding{16, 7,
		func(x float64) uint64 { return single.from(x) >> 16 },
		func(x uint64) float64 { return single.value(x << 16) }}
	single = encoding{32, 23,
		func(x float64) uint64 { return uint64(math.Float32bits(float32(x))) },
		func(x uint64) float64 { return float64(math.Float32frombits(uint32(x))) }}
	double = encoding{64, 52, math.Float64bits, math.Float64frombits}

	encodings = map[ptx.Type]encoding{
		ptx.F16: half, ptx.F16x2: half, ptx.BF16: bfloat, ptx.BF16x2: bfloat, ptx.F32: single, ptx.F64: double,
	}
)

func ones(n int) uint64 { return 1<<n - 1 }

// boundaries are where a conversion ties, overflows or underflows.
var boundaries = []float64{
	0.5, 1.5, 2.5, 127.5, 128.5, 255.5, 448, 464, 32767.5, 57344, 61440, 65504, 65520, 65535.5, 0x1p23, 0x1p31, 0x1p32, 0x1p52, 0x1p63, 0x1p64,
	1 + 0x1p-8, 1 + 0x1p-11, 1 + 0x1p-24, 0x1p-14, 0x1p-24, 0x1p-25, 0x1p126, 0x1p-126, 0x1p-126 - 0x1p-151, 0x1p-149, 0x1p-150, math.MaxFloat32,
}

func (e encoding) edges(many bool) []uint64 {
	one, normal, infinity, sign := e.from(1), uint64(1)<<e.fractionBits, e.from(math.Inf(1)), uint64(1)<<(e.bits-1)
	sizes := []uint64{0, 1, normal - 1, normal, normal + 1, e.from(0.5), one - 2, one - 1, one, one + 1, e.from(3), infinity - 1, infinity}
	if many {
		for _, x := range boundaries {
			sizes = append(sizes, e.from(x)-1, e.from(x), e.from(x)+1)
		}
	}
	values := []uint64{sign - 1, infinity + 5, sign | infinity | normal/2 | normal/8} // NaNs
	for _, size := range sizes {
		values = append(values, size&(sign-1), size&(sign-1)|sign)
	}
	return values
}

func (e encoding) random(r *rand.Rand) uint64 {
	x := r.Uint64() & ones(e.bits)
	if r.Uint64()%2 == 0 { // short fractions give ties and exact results
		x &^= ones(int(r.Uint64() % uint64(e.fractionBits)))
	}
	if r.Uint64()%4 == 0 {
		return x
	}
	return x&(1<<(e.bits-1)|ones(e.fractionBits)) | e.from(math.Ldexp(1, int(r.Uint64()%16)-6))
}

func edges(t ptx.Type, many bool) []uint64 {
	if e, ok := encodings[t]; ok {
		values := e.edges(many)
		if t.Bits() > e.bits {
			for i, low := range e.edges(many) {
				values[len(values)-1-i] |= low << e.bits
			}
		}
		return values
	}
	if t == ptx.Pred {
		return []uint64{0, 1}
	}
	all := ones(t.Bits())
	values := []uint64{0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 63, 64, 255, 256, 0x8000, 0x800000, all / 3, all/2 - 1, all / 2, all/2 + 1, all/2 + 2, all - 6, all - 1, all}
	if many {
		for _, n := range []int{7, 8, 11, 15, 16, 24, 31, 32, 53} {
			values = append(values, 1<<n-1, 1<<n, 1<<n+1, 1<<n+3, -(1<<n - 1), -(1 << n), -(1<<n + 1))
		}
	}
	for i := range values {
		values[i] &= all
	}
	return values
}

func random(t ptx.Type, r *rand.Rand) uint64 {
	if e, ok := encodings[t]; ok {
		return (e.random(r) | e.random(r)<<e.bits) & ones(t.Bits())
	}
	x := r.Uint64() & ones(t.Bits())
	switch r.Uint64() % 4 {
	case 0:
		x %= 40 // a place or a length in bits
	case 1:
		x >>= r.Uint64() % uint64(t.Bits())
	}
	return x
}

// inputs lists the types of everything that an instruction reads.
func inputs(op alutest.Op) []ptx.Type {
	if op.CarryIn {
		return append(slices.Clone(op.Sources), ptx.Pred)
	}
	return op.Sources
}

// operands returns a column of values for each input. The first two start with
// every pair of edge values; after that, edges and random values are mixed.
func operands(types []ptx.Type, cases int) [][]uint64 {
	r := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // It must repeat.
	columns, paired := make([][]uint64, len(types)), 1
	for i, t := range types {
		edge := edges(t, len(types) == 1)
		for n := range cases {
			columns[i] = append(columns[i], edge[r.Uint64()%uint64(len(edge))])
			if i < 2 {
				columns[i][n] = edge[n/paired%len(edge)]
			}
		}
		if i < 2 {
			paired *= len(edge)
		}
	}
	for n := paired; n < cases; n++ {
		for i, t := range types {
			if r.Uint64()%8 != 0 {
				columns[i][n] = random(t, r)
			}
		}
		if e, ok := encodings[types[0]]; ok && len(types) == 3 && types[2] == types[0] && n%4 == 0 {
			// A multiply-add that nearly cancels.
			if product := e.value(columns[0][n]) * e.value(columns[1][n]); !math.IsNaN(product) {
				columns[2][n] = e.from(-product)
			}
		}
	}
	return columns
}
