// Package host holds a product's matrices in the host's memory, with leading
// dimensions. Package gemm fills and judges them as it does a device's.
package host

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"unsafe"

	"warpstep/kernels/internal/parallel"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/device"
)

// Real is the type of an element.
type Real interface{ float32 | float64 }

// Element is gemm's name for the type.
func Element[T Real]() problem.Element {
	if unsafe.Sizeof(T(0)) == 8 {
		return problem.Double
	}
	return problem.Float
}

// Bytes is the same memory as the values.
func Bytes[T Real](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*Element[T]().Bytes())
}

// Values is the same memory as the bytes, which must be aligned.
func Values[T Real](data []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/Element[T]().Bytes())
}

// Matrix is row-major. Stride is its leading dimension: the distance between rows.
type Matrix[T Real] struct {
	Data                  []T
	Rows, Columns, Stride int
}

// Dense is a matrix whose rows lie back to back, at the start of the data.
func Dense[T Real](data []T, rows, columns int) Matrix[T] {
	return Matrix[T]{data[:rows*columns], rows, columns, columns}
}

// Row is one row, without its padding.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Columns] }

// Block is the part with the given corner and sides, cut off at the edges. It shares the memory.
func (m Matrix[T]) Block(row, column, rows, columns int) Matrix[T] {
	return Matrix[T]{m.Data[row*m.Stride+column:], min(rows, m.Rows-row), min(columns, m.Columns-column), m.Stride}
}

// Product is C = Alpha·A·B + Beta·C. When Beta is 0, C is not read.
type Product[T Real] struct {
	Alpha, Beta T
	A, B, C     Matrix[T]
}

// Shape is a product that has a size but no elements, for planning.
func Shape[T Real](size gemm.Size) (p Product[T]) {
	p.A, p.B, p.C = Matrix[T]{nil, size.M, size.K, size.K}, Matrix[T]{nil, size.K, size.N, size.N}, Matrix[T]{nil, size.M, size.N, size.N}
	return p
}

// Size is the product's M, N and K.
func (p Product[T]) Size() gemm.Size { return gemm.Size{M: p.C.Rows, N: p.C.Columns, K: p.A.Columns} }

// On describes the product with dense matrices at these addresses of a device.
func (p Product[T]) On(signature problem.Signature, a, b, c device.Ptr) *problem.Operands {
	return gemm.Over(p.Size(), signature, float64(p.Alpha), float64(p.Beta), a, b, c)
}

// Placed is room on a device for the matrices of a product.
type Placed struct {
	*problem.Operands
	A, B, C device.Ptr
}

// Place allocates dense matrices of the product's size, and copies nothing.
func (p Product[T]) Place(d device.Device, signature problem.Signature) (Placed, error) {
	o, err := gemm.Problem.Instance(p.Size().Generic(), signature, problem.Random, 0).Place(d)
	if err != nil {
		return Placed{}, err
	}
	return Placed{o, o.Array(gemm.A).At, o.Array(gemm.B).At, o.Array(gemm.C).At}, nil
}

// Block is the product that gives a block of C.
func (p Product[T]) Block(row, column, rows, columns int) Product[T] {
	k := p.A.Columns
	return Product[T]{p.Alpha, p.Beta, p.A.Block(row, 0, rows, k), p.B.Block(0, column, k, columns), p.C.Block(row, column, rows, columns)}
}

// Allocator gives aligned memory.
type Allocator func(bytes int) ([]byte, error)

// Pageable is the allocator of ordinary memory.
func Pageable(bytes int) ([]byte, error) { return Bytes(make([]float64, (bytes+7)/8))[:bytes], nil }

// ErrWrong is wrapped by the verdict on a wrong result.
var ErrWrong = errors.New("wrong result")

// Problem is a product whose result can be judged. Its padding is NaN, so
// whatever reads past the end of a row spoils the result.
type Problem[T Real] struct {
	Product[T]
	operands *problem.Operands
	used     bool // C may no longer be as it started
}

const seed = 1

// NewProblem makes exact inputs, with so many unused elements after each row.
func NewProblem[T Real](ctx context.Context, size gemm.Size, padding int, allocate Allocator) (*Problem[T], error) {
	m := &memory[T]{padding: padding, allocate: allocate}
	exact := gemm.Problem.Instance(size.Generic(), gemm.Course(Element[T]()), problem.Exact, seed)
	operands, err := exact.Place(m)
	if err != nil {
		return nil, err
	}
	product := Product[T]{T(exact.Scalar(gemm.Alpha)), T(exact.Scalar(gemm.Beta)), m.matrices[0], m.matrices[1], m.matrices[2]}
	return &Problem[T]{Product: product, operands: operands}, operands.Upload(ctx)
}

// Randomize changes to the inputs that timings use, in the same memory.
func (p *Problem[T]) Randomize(ctx context.Context) error {
	random := gemm.Problem.Instance(p.Size().Generic(), p.operands.Signature, problem.Random, seed)
	p.operands.Instance, p.Alpha, p.Beta, p.used = random, T(random.Scalar(gemm.Alpha)), T(random.Scalar(gemm.Beta)), true
	return p.operands.Upload(ctx)
}

// Verify has a function compute the product once, and judges the result.
func (p *Problem[T]) Verify(ctx context.Context, name string, multiply func() error) error {
	if p.used {
		if err := p.operands.Reset(ctx); err != nil {
			return err
		}
	}
	p.used = true
	if err := multiply(); err != nil {
		return err
	}
	outcome, err := p.operands.Verify(ctx)
	if err != nil {
		return err
	}
	if outcome.Mistake != nil {
		return fmt.Errorf("%w from %s: %s", ErrWrong, name, outcome.Mistake.Message)
	}
	for row := range p.C.Rows {
		if slices.ContainsFunc(p.C.padding(row), func(v T) bool { return !math.IsNaN(float64(v)) }) {
			return fmt.Errorf("%w from %s: it wrote past the end of row %d of C", ErrWrong, name, row)
		}
	}
	return nil
}

func (m Matrix[T]) padding(row int) []T { return m.Data[row*m.Stride:][m.Columns:m.Stride] }

// memory is a problem.Allocator. An address is a matrix's number, above the offset that
// an element would have without padding.
type memory[T Real] struct {
	padding  int
	allocate Allocator
	matrices []Matrix[T]
}

const offsetBits = 48

func (m *memory[T]) Alloc(buffer device.Buffer) (device.Ptr, error) {
	rows, stride := buffer.Bytes/buffer.ElementBytes/buffer.Columns, buffer.Columns+m.padding
	data, err := m.allocate(rows * stride * buffer.ElementBytes)
	if err != nil {
		return 0, err
	}
	matrix := Matrix[T]{Values[T](data), rows, buffer.Columns, stride}
	for row := range rows {
		for i := range m.padding {
			matrix.padding(row)[i] = T(math.NaN())
		}
	}
	m.matrices = append(m.matrices, matrix)
	return device.Ptr(len(m.matrices)-1) << offsetBits, nil
}

// Free leaves the memory to its allocator.
func (*memory[T]) Free(device.Ptr) error { return nil }

// Fill does nothing, since NewProblem writes every element next.
func (*memory[T]) Fill(device.Ptr, byte, int) error { return nil }

func (m *memory[T]) Write(dst device.Ptr, src []byte) error {
	m.pieces(dst, src, func(held, theirs []byte) int { return copy(held, theirs) })
	return nil
}

func (m *memory[T]) Read(dst []byte, src device.Ptr) error {
	m.pieces(src, dst, func(held, theirs []byte) int { return copy(theirs, held) })
	return nil
}

// pieces pairs the data with the parts of rows that it covers.
func (m *memory[T]) pieces(at device.Ptr, data []byte, move func(held, theirs []byte) int) {
	const minBytesPerWorker = 1 << 18
	matrix, start := m.matrices[at>>offsetBits], int(at&(1<<offsetBits-1))
	rowBytes := len(Bytes(matrix.Row(0)))
	parallel.For(len(data), min(runtime.GOMAXPROCS(0), len(data)/minBytesPerWorker), func(from, to int) {
		for from < to {
			from += move(Bytes(matrix.Row((start + from) / rowBytes))[(start+from)%rowBytes:], data[from:to])
		}
	})
}
