package target

import (
	"fmt"
	"slices"
	"strings"

	"warpstep/kernels/problem"
	"warpstep/sim/device"
)

// Plan lists the launches that solve a problem. The first does the main work,
// which is traced and reported first, and most plans have no other.
type Plan func(problem.Size, device.Properties) ([]Launch, error)

// Launch is a kernel, its geometry and its arguments.
type Launch struct {
	Kernel      string // its name in the PTX
	Grid, Block device.Dim3
	SharedBytes int   // dynamic shared memory
	Args        []Arg // nil for those of the target's Signature
	// Prepares marks a launch that runs before the main one.
	Prepares bool
}

// Order lists a plan's indexes in the order in which its launches run.
func Order(plan []Launch) []int {
	var before, after []int
	for index, launch := range plan {
		if launch.Prepares {
			before = append(before, index)
		} else {
			after = append(after, index)
		}
	}
	return append(before, after...)
}

// Variant is one way to solve a problem, such as a shape of tile.
type Variant struct {
	Name     string // "128x256", or "64x64/8" with K split eight ways
	Launches []Launch
}

// Variants lists the ways that are legal for a problem and a device, of which
// there is always one. The likely fastest comes first.
type Variants func(problem.Size, device.Properties) []Variant

// Default is the plan that takes the first variant.
func (v Variants) Default() Plan {
	return func(size problem.Size, p device.Properties) ([]Launch, error) { return v(size, p)[0].Launches, nil }
}

// Named is the plan that takes one variant, and fails where that is not legal.
func (v Variants) Named(name string) Plan {
	return func(size problem.Size, p device.Properties) ([]Launch, error) {
		legal := v(size, p)
		i := slices.IndexFunc(legal, func(variant Variant) bool { return variant.Name == name })
		if i < 0 {
			names := make([]string, len(legal))
			for i, variant := range legal {
				names[i] = variant.Name
			}
			return nil, fmt.Errorf("there is no variant %q for %v on the %s, only %s", name, size, p.Name, strings.Join(names, ", "))
		}
		return legal[i].Launches, nil
	}
}

// With is a copy of the target that is held to one of its variants.
func (t Target) With(name string) *Target {
	all := t.Variants
	t.Plan = all.Named(name)
	t.Variants = func(size problem.Size, p device.Properties) []Variant {
		return slices.DeleteFunc(all(size, p), func(v Variant) bool { return v.Name != name })
	}
	return &t
}
