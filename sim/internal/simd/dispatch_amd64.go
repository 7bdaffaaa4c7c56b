//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// Accelerated reports whether this build and processor run the assembly.
var Accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA
