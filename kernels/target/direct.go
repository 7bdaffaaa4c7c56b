package target

import (
	"fmt"
	"slices"

	"warpstep/kernels/problem/gemm"
	"warpstep/sim/device"
)

// Direct is one launch that solves a problem on dense matrices that the caller
// has placed. It uses no other memory, so it passes over variants that would.
func (t *Target) Direct(d device.Device, size gemm.Size, alpha, beta float64, a, b, c device.Ptr) (device.Launch, error) {
	plan, err := t.Plan(size, d.Properties())
	if err != nil {
		return device.Launch{}, err
	}
	ways := []Variant{{Launches: plan}}
	if t.Variants != nil {
		ways = append(ways, t.Variants(size, d.Properties())...)
	}
	i := slices.IndexFunc(ways, func(v Variant) bool { return len(v.Launches) == 1 })
	if i < 0 {
		return device.Launch{}, fmt.Errorf("%s needs several launches and memory of its own at %v", t.Name, size)
	}
	problem := &gemm.Problem{Size: size, Signature: t.Signature, Alpha: alpha, Beta: beta}
	bound, err := Bind(ways[i].Launches, d, problem.Over(a, b, c))
	if err != nil {
		return device.Launch{}, err
	}
	return bound.Calls[0], nil
}
