package builtin

import (
	"cmp"
	"fmt"
	"slices"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/arith"
	"warpstep/sim/device"
)

// hopper is the host's side of a kernel that is built on include/persistent.h.
type hopper struct {
	tiles    []tileShape // as the file's KERNEL lines list them
	piece    problem.Element
	pieces   int // into which each input is split
	products int // of pieces, for each product of inputs
}

type tileShape struct{ rows, columns int }

var (
	wgmma     = hopper{[]tileShape{{128, 256}, {128, 192}, {128, 128}, {64, 128}, {64, 64}}, problem.Half, 1, 1}
	splitFP32 = hopper{[]tileShape{{128, 128}, {64, 64}}, problem.BFloat16, 3, 6}
)

// These are as in the kernels.
const (
	ringBytes       = 192 << 10
	strip           = 64 // the elements in a swizzled row, and in a step along K
	warpgroup       = 128
	rowsPerConsumer = 64
	chunk           = 8 // the elements in 16 bytes
)

// schedule is a way to share a product among the SMs.
type schedule struct {
	tileShape
	splits int
	waves  int // the tasks that each block takes, at most
	blocks int
	steps  int // in a task, at most
}

func (h hopper) variants(size gemm.Size, p device.Properties) []target.Variant {
	var schedules []schedule
	for _, tile := range h.tiles {
		tiles, steps := arith.Ceil(size.M, tile.rows)*arith.Ceil(size.N, tile.columns), arith.Ceil(size.K, strip)
		// Splitting K is for SMs that would be idle: to fill all of them, or half.
		most := max(1, min(p.SMs/tiles, steps))
		for _, splits := range slices.Compact([]int{1, arith.Ceil(most, 2), most}) {
			waves := arith.Ceil(tiles*splits, p.SMs)
			// More blocks than this would finish no sooner, and would share less in the L2 cache.
			schedules = append(schedules, schedule{tile, splits, waves, arith.Ceil(tiles*splits, waves), arith.Ceil(steps, splits)})
		}
	}
	slices.SortStableFunc(schedules, func(a, b schedule) int { return cmp.Compare(h.cycles(size, a), h.cycles(size, b)) })
	variants := make([]target.Variant, len(schedules))
	for i, s := range schedules {
		variants[i] = h.variant(size, s)
	}
	return variants
}

// cycles estimates a schedule's time, just well enough to rank it. The rates are
// those of one of an H100's SMs.
func (h hopper) cycles(size gemm.Size, s schedule) int {
	const (
		multiplyAddsPerCycle = 2048
		loadedPerCycle       = 24 // elements of A and B
		writtenPerCycle      = 4  // elements of C
		reduceLaunchCycles   = 6000
		reducedPerCycle      = 150 // parts, by the whole card
	)
	multiplying := h.products * s.rows * s.columns * strip / multiplyAddsPerCycle
	loading := h.pieces * (s.rows + s.columns) * strip / loadedPerCycle
	cycles := s.waves * (s.steps*max(multiplying, loading) + s.rows*s.columns/writtenPerCycle)
	if s.splits > 1 {
		cycles += reduceLaunchCycles + s.splits*size.M*size.N/reducedPerCycle
	}
	return cycles
}

func (h hopper) variant(size gemm.Size, s schedule) target.Variant {
	a, b := h.input(gemm.A, size, s.rows), h.input(gemm.B, size, strip)
	result, reduce := splitK(size, s.splits)
	name := fmt.Sprintf("%dx%d", s.rows, s.columns)
	multiply := target.Launch{
		Kernel: Entry + "_" + name, Grid: line(s.blocks), Block: line((s.rows/rowsPerConsumer + 1) * warpgroup), SharedBytes: ringBytes,
		Args: []target.Arg{argM, argN, argK, target.Int(s.splits), argAlpha, a.Tensor, b.Tensor, argBeta, result},
	}
	if s.splits > 1 {
		name += fmt.Sprint("/", s.splits)
	}
	return target.Variant{Name: name, Launches: slices.Concat([]target.Launch{multiply}, repack(a, b), reduce)}
}

// hopperInput is A or B as the TMA sees it.
type hopperInput struct {
	target.Tensor
	matrix       problem.Role
	packedStride int // of its copy, or 0 if the TMA can read it as it is
	chunks       int // in that copy, for each piece
}

// repack makes both copies in one launch, since a launch costs a small problem
// as much as its work does.
func repack(a, b hopperInput) []target.Launch {
	if a.chunks+b.chunks == 0 {
		return nil
	}
	const threads = 256
	args := []target.Arg{argM, argN, argK}
	for _, in := range []hopperInput{a, b} {
		args = append(args, target.Operand(in.matrix), target.Int(in.packedStride), in.Of)
	}
	return []target.Launch{{Kernel: "repack", Grid: line(arith.Ceil(a.chunks+b.chunks, threads)), Block: line(threads), Prepares: true, Args: args}}
}

// input maps A or B, or its copy, in boxes one strip wide.
func (h hopper) input(matrix problem.Role, size gemm.Size, boxRows int) (tensor hopperInput) {
	rows, columns := size.Shape(matrix)
	stride := columns
	if tensor.matrix, tensor.Of = matrix, target.Operand(matrix); h.pieces > 1 || columns%chunk != 0 {
		if stride = arith.RoundUp(columns, chunk); stride > strip {
			stride = arith.RoundUp(columns, strip) // a box's row is then one 128-byte line
		}
		tensor.Of = target.Scratch{Name: "packed " + string(matrix), Element: h.piece, Rows: h.pieces * rows, Columns: stride}
		tensor.packedStride, tensor.chunks = stride, rows*stride/chunk
	}
	bytes := h.piece.Bytes()
	tensor.Map = device.TensorMap{
		Element: map[problem.Element]device.TensorElement{problem.Half: device.TensorFloat16, problem.BFloat16: device.TensorBfloat16}[h.piece],
		Sides:   []int{columns, rows, h.pieces}, StrideBytes: []int{stride * bytes, rows * stride * bytes},
		Box: []int{strip, boxRows, h.pieces}, SwizzleBytes: strip * bytes,
	}
	return tensor
}
