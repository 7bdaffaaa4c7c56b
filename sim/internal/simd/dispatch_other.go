//go:build !amd64 || purego

package simd

// Accelerated reports whether this build and processor run the assembly.
const Accelerated = false

const noAssembly = "simd: this build has no assembly"

func run(*uint64, *uint32, int) int                             { panic(noAssembly) }
func sameOffsets32(_, _, _ *uint64, _ uint64) bool              { panic(noAssembly) }
func sameOffsets64(_, _, _ *uint64, _ uint64) bool              { panic(noAssembly) }
func gatherWindows8(*uint64, *byte, *int32, *uint32, int, int)  { panic(noAssembly) }
func gatherWindows16(*uint64, *byte, *int32, *uint32, int, int) { panic(noAssembly) }
func gatherWindows32(*uint64, *byte, *int32, *uint32, int, int) { panic(noAssembly) }
func gatherWindows64(*uint64, *byte, *int32, *uint32, int, int) { panic(noAssembly) }
func gatherQuads(*uint64, *byte, *[32]int32, *uint32, int)      { panic(noAssembly) }
func widenHalves(*float32, *uint16, int)                        { panic(noAssembly) }
func multiplyPair(_, _, _, _ *[32]uint32, _, _ *float32, _ int) { panic(noAssembly) }
