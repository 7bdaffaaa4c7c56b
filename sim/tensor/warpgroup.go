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

// ChunkBytes is the unit in which matrices are swizzled and copied.
const ChunkBytes = 16

// Swizzle gives the place in shared memory of the byte that would otherwise be at
// an offset. Within rows of 32, 64 or 128 bytes, each 16-byte chunk's number is
// XORed with that of its 128-byte line. Rows of 0 bytes mean no swizzle.
func Swizzle(offset, rowBytes int) int {
	return offset ^ offset>>3&(max(rowBytes, ChunkBytes)-ChunkBytes)
}

// Descriptor is how wgmma is told where a matrix lies in shared memory.
type Descriptor uint64

func (d Descriptor) field(shift int) int { return int(d>>shift&0x3fff) * ChunkBytes }

// Chunk is the offset of a 16-byte piece of a matrix whose sides are K and either
// M or N. In a K-major one, it is the given chunk of the row or column i. In the
// other kind, it is the given chunk along M or N, for k = i.
func (d Descriptor) Chunk(kMajor bool, i, chunk int) int {
	start, leading, stride := d.field(0), d.field(16), d.field(32)
	rowBytes := [...]int{ChunkBytes, 128, 64, 32}[d>>62]
	if !kMajor && rowBytes == ChunkBytes {
		leading, stride = stride, leading
	}
	perRow := rowBytes / ChunkBytes
	offset := start + i%8*rowBytes + i/8*stride + chunk%perRow*ChunkBytes + chunk/perRow*leading
	// A base offset says on which line the swizzle's pattern starts.
	shift := int(d>>49&7) * 128
	return Swizzle(offset-shift, rowBytes) + shift
}
