package tensor

import (
	"encoding/binary"
	"math"
	"slices"

	"warpstep/sim/internal/alu"
	"warpstep/sim/internal/simd"
	"warpstep/sim/ptx"
)

// A warpgroup is four warps. In a wgmma, each takes 16 of the 64 rows.
const (
	WarpsPerGroup = 4
	RowsPerWarp   = 16
	depthBytes    = 32 // of a row of A
	widest        = 256
)

// GroupProduct is one warp's part of a wgmma with FP32 sums.
type GroupProduct struct {
	Shape // M is that of the warp
	Type  ptx.Type
	a     factor // for an A in registers
}

// GroupProductOf decodes a wgmma.mma_async.
func GroupProductOf(in *ptx.Instruction) (*GroupProduct, error) {
	types, shape := in.Types(), shapeOf(in)
	if len(types) != 3 || types[0] != ptx.F32 || types[1] != types[2] || !slices.Contains([]ptx.Type{ptx.F16, ptx.BF16, ptx.TF32}, types[1]) ||
		shape.M != WarpsPerGroup*RowsPerWarp || shape.N <= 0 || shape.N > widest || shape.N%linesPerTile != 0 || shape.K*types[1].Bytes() != depthBytes {
		return nil, ErrUnknown
	}
	shape.M = RowsPerWarp
	return &GroupProduct{shape, types[1], newFactor(MMA(A, shape, types[1]), shape.K, inOrder)}, nil
}

// Factors are a GroupProduct's A and B, as simd.MultiplyPair wants them.
type Factors struct {
	A [largest]float32
	B [widest * depthBytes / 2]float32

	halves [widest * depthBytes / 2]uint16 // on their way to either
}

// Chunks lists the offsets of a matrix in shared memory: of count rows of A or
// columns of B, from the first on. The list reuses the buffer.
func (p *GroupProduct) Chunks(buffer []int, d Descriptor, kMajor bool, first, count int) []int {
	chunks := buffer[:0]
	for i := range count * depthBytes / ChunkBytes {
		if kMajor {
			chunks = append(chunks, d.Chunk(true, first+i/2, i%2))
		} else {
			chunks = append(chunks, d.Chunk(false, i%p.K, first/linesPerTile+i/p.K))
		}
	}
	return chunks
}

// ReadShared fills in A or B from its chunks.
func (p *GroupProduct) ReadShared(to *Factors, role Role, memory []byte, chunks []int, kMajor bool) {
	values, order := to.A[:], inOrder
	if role == B {
		values, order = to.B[:], evensFirst
	}
	// A chunk's elements go to these places, from where the chunk's first goes.
	var places [linesPerTile]int
	for e := range places {
		if places[e] = order(e); kMajor {
			places[e] = e * linesPerTile
		}
	}
	per := ChunkBytes / p.Type.Bytes()
	for i, at := range chunks {
		first, chunk := i*linesPerTile, (*[ChunkBytes]byte)(memory[at:])
		if line := i / 2; kMajor {
			first = (line/linesPerTile*p.K+i%2*per)*linesPerTile + order(line%linesPerTile)
		}
		if p.Type == ptx.TF32 {
			for e, place := range places[:ChunkBytes/4] {
				values[first+place] = fromTF32(binary.LittleEndian.Uint32(chunk[4*e:]))
			}
			continue
		}
		for e, place := range &places {
			to.halves[first+place] = binary.LittleEndian.Uint16(chunk[2*e:])
		}
	}
	switch halves := to.halves[:len(chunks)*per]; p.Type {
	case ptx.F16:
		simd.WidenHalves(values, halves)
	case ptx.BF16:
		for i, half := range halves {
			values[i] = alu.FromBfloat16(half)
		}
	}
}

func fromTF32(word uint32) float32 { return math.Float32frombits(word &^ (1<<13 - 1)) }

// ReadRegisters fills in A from its fragment.
func (p *GroupProduct) ReadRegisters(to *Factors, f simd.File, regs []simd.Reg) {
	p.a.readSingles(&to.A, f, regs)
}

// Multiply adds the product to the sums, or subtracts it.
func (p *GroupProduct) Multiply(f simd.File, sums []simd.Reg, factors *Factors, subtract bool) {
	for i := 0; subtract && i < p.M*p.K; i++ {
		factors.A[i] = -factors.A[i]
	}
	tile := linesPerTile * p.K
	for i := range len(sums) / 2 {
		pair := [2]*[lanes]uint32{f.Words(sums[2*i]), f.Words(sums[2*i+1])}
		simd.MultiplyPair(pair, pair, factors.A[i%2*tile:][:tile], factors.B[i/2*tile:])
	}
}
