package report

import (
	"bytes"
	"slices"
	"testing"

	"warpstep/kernels/problem"
	"warpstep/kernels/run/page"
)

func TestMaps(t *testing.T) {
	var p runPage
	for _, c := range []struct {
		shape     []int
		unwritten func(offset int) bool
	}{
		{[]int{2049}, func(i int) bool { return i >= 1500 }},
		{[]int{5, 40}, func(i int) bool { return i%40 >= 32 }},
		{[]int{11, 19, 37}, func(i int) bool { return i/37%19 == 18 }}, // the last row of each plane
		{[]int{11, 19, 37}, func(i int) bool { return i/37/19 >= 9 }},  // the last two planes
		{[]int{2, 3, 4, 5}, func(i int) bool { return i/20 == 4 }},
	} {
		a := problem.Placed{Arg: problem.Arg{Role: "out"}, Shape: c.shape, Rows: 1, Columns: c.shape[len(c.shape)-1]}
		for _, extent := range c.shape[:len(c.shape)-1] {
			a.Rows *= extent
		}
		s := problem.Survey{Array: a, Rows: problem.Spread(a.Rows, a.Rows, 0), Columns: problem.Spread(a.Columns, a.Columns, 0)}
		s.States = slices.Repeat([]problem.State{problem.Right}, a.Rows*a.Columns)
		for i := range s.States {
			if c.unwritten(i) {
				s.States[i] = problem.Unwritten
			}
		}
		mistake := s.Mistake(nil, "")
		p.Prose(page.Span{}, mistake.Message)
		p.wrongMap(mistake.Map)
	}
	var out bytes.Buffer
	requireGolden(t, &out, p.Flush(&out))
}
