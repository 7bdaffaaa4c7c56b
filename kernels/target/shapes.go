package target

import (
	"slices"

	"warpstep/kernels/problem"
	"warpstep/sim/access"
	"warpstep/sim/device"
)

// Shapes gives the extents of those of a launch's arrays that have three or more dimensions, by name.
// A device knows only the length of their rows.
func (t *Target) Shapes(size problem.Size, on device.Properties, arrays []access.Array) map[string][]int {
	if t.Problem == nil || size.IsZero() {
		return nil
	}
	type named struct {
		name  string
		shape []int
	}
	var known []named
	for _, a := range t.Problem.Arrays {
		known = append(known, named{string(a.Role), a.Shape(size)})
	}
	plan, _ := t.Plan(size, on) // the arrays show that it was launched
	for _, l := range plan {
		for _, arg := range l.Args {
			if s, ok := arg.(Scratch); ok && s.Planes > 0 {
				known = append(known, named{s.Name, []int{s.Planes, s.Rows / s.Planes, s.Columns}})
			}
		}
	}
	// A host function's kernels have names of their own for the arrays, so there the size must tell.
	shapes := map[string][]int{}
	for _, array := range arrays {
		var fitting [][]int
		for _, k := range known {
			bytes := array.ElementBytes
			for _, extent := range k.shape {
				bytes *= extent
			}
			if bytes != array.Bytes || k.shape[len(k.shape)-1] != array.Columns {
				continue
			} else if k.name == array.Name {
				fitting = [][]int{k.shape}
				break
			}
			fitting = append(fitting, k.shape)
		}
		if fitting = slices.CompactFunc(fitting, slices.Equal); len(fitting) == 1 && len(fitting[0]) > 2 {
			shapes[array.Name] = fitting[0]
		}
	}
	return shapes
}
