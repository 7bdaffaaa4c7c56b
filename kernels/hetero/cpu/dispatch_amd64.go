//go:build !purego

package cpu

import (
	"golang.org/x/sys/cpu"

	"warpstep/kernels/hetero/cpu/tile"
	"warpstep/kernels/hetero/host"
)

// assembled lists the micro-kernels that this processor runs, the fastest first.
func assembled[T host.Real]() []microKernel[T] {
	var kernels []microKernel[T]
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ {
		kernels = append(kernels, either[T](tile.AVX512, float32AVX512, float64AVX512))
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		kernels = append(kernels, either[T](tile.AVX2, float32AVX2, float64AVX2))
	}
	return kernels
}

func either[T host.Real](shape tile.Shape, narrow multiply[float32], wide multiply[float64]) microKernel[T] {
	f, ok := any(narrow).(multiply[T])
	if !ok {
		f = any(wide).(multiply[T])
	}
	return microKernel[T]{shape.Name, shape.Rows, tile.Vectors * shape.VectorBytes / host.Element[T]().Bytes(), f}
}
