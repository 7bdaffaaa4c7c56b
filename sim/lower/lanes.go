package lower

import (
	"slices"
	"strings"

	"warpstep/sim/ptx"
)

// WarpDependent reports whether the kernel's meaning depends on which threads share a warp.
func (k *Kernel) WarpDependent() bool {
	return slices.ContainsFunc(k.Functions, func(f *Function) bool { return slices.ContainsFunc(f.Body, isWarpDependent) })
}

func isWarpDependent(in ptx.Instruction) bool {
	switch in.Mnemonic {
	case "shfl", "vote", "match", "redux", "activemask", "elect", "mma", "wmma", "wgmma", "ldmatrix", "stmatrix", "movmatrix":
		return true
	case "bar", "barrier": // one that counts its threads counts whole warps
		return in.Has("warp") || !in.Has("red") && len(in.Operands) > 1
	case "ld", "st": // warp-synchronous code, which relies on lockstep
		return in.Has("volatile") && in.Space() != ptx.Global
	}
	return slices.ContainsFunc(in.Operands, func(o ptx.Operand) bool {
		return o.Kind == ptx.Special && (strings.HasPrefix(o.Name, "%lane") || o.Name == "%warpid")
	})
}
