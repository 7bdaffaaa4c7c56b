// Package host holds a product's matrices in the host's memory, with leading
// dimensions. Package gemm fills and judges them as it does a device's.
package host

import (
	"unsafe"

	"warpstep/kernels/problem"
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

// Epsilon is the distance from 1 to the next number of the type.
func Epsilon[T Real]() float64 {
	if Element[T]().Bytes() == 8 {
		return 0x1p-52
	}
	return 0x1p-23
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
