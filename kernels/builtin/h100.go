package builtin

import (
	"slices"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

// h100Winners are what "warpstep tune --embedded" chose on an H100.
var h100Winners = map[string]map[gemm.Size]string{
	"pipelined": {
		gemm.Cube(512):              "32x64x32",
		gemm.Cube(1024):             "64x256x16/4",
		gemm.Cube(2048):             "64x256x16",
		gemm.Cube(4096):             "64x256x16",
		gemm.Cube(8192):             "64x128x16",
		{M: 4095, N: 4097, K: 4093}: "128x128x16",
		{M: 8192, N: 128, K: 8192}:  "128x128x16/4",
		{M: 128, N: 128, K: 65536}:  "64x128x16/196",
		{M: 4096, N: 4096, K: 128}:  "64x128x16",
	},
	"mma": {
		gemm.Cube(512):  "64x64x64",
		gemm.Cube(1024): "128x64x64",
		gemm.Cube(2048): "128x128x64",
	},
}

// winnersFirst puts what was measured on an H100 before what is only estimated.
func winnersFirst(kernel string, ranked func(gemm.Size, device.Properties) []target.Variant) target.Variants {
	return func(generic problem.Size, p device.Properties) []target.Variant {
		size := gemm.SizeOf(generic)
		variants, h100 := ranked(size, p), card.H100().Properties
		i := slices.IndexFunc(variants, func(v target.Variant) bool { return v.Name == h100Winners[kernel][size] })
		if i < 0 || p.Major != h100.Major || p.SMs != h100.SMs {
			return variants
		}
		return slices.Concat(variants[i:i+1], variants[:i], variants[i+1:])
	}
}
