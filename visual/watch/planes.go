package watch

import (
	"fmt"
	"image"
	"slices"

	"warpstep/kernels/problem"
	"warpstep/sim/access"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
)

// An array of three or more dimensions is recorded as a matrix, with its planes one below another.
// It is drawn a plane at a time.

// plane is the rows of an array that are drawn. It is all of them if the shape is nil.
type plane struct {
	shape []int
	index int
}

func (p plane) rows() int { return p.shape[len(p.shape)-2] }

// planeOf is the one that the selected lane touches, or failing that its warp or its block.
func (s *kernel) planeOf(array *access.Array, t tiles) plane {
	p := plane{shape: s.window.shapes[array.Name]}
	for _, areas := range [][]image.Rectangle{t.lane, t.request, t.thread, t.warp, t.block} {
		if p.shape != nil && len(areas) > 0 {
			return plane{p.shape, areas[0].Min.Y / p.rows()}
		}
	}
	return p
}

// crop keeps the areas that lie in the plane, and counts their rows from its first. No area spans two rows.
func (p plane) crop(areas []image.Rectangle) (within []image.Rectangle) {
	if p.shape == nil {
		return areas
	}
	for _, area := range areas {
		if area.Min.Y/p.rows() == p.index {
			within = append(within, area.Sub(p.corner()))
		}
	}
	return within
}

func (p plane) corner() image.Point {
	if p.shape == nil {
		return image.Point{}
	}
	return image.Pt(0, p.index*p.rows())
}

func (p plane) cropTiles(t tiles) tiles {
	t.block, t.warp, t.thread, t.request, t.lane = p.crop(t.block), p.crop(t.warp), p.crop(t.thread), p.crop(t.request), p.crop(t.lane)
	if p.shape != nil && !t.track.Empty() { // the tiles before and after may lie in other planes
		t.track = bounds(slices.Concat(t.block, t.request))
	}
	return t
}

// label names the plane as an index would: "in[2]".
func (p plane) label(m *panel.Matrix) {
	if p.shape == nil {
		return
	}
	shape := problem.SizeOf(p.shape...).String()
	m.Title, m.Rows = m.Title+panel.Indices(p.shape[:len(p.shape)-2], p.index), p.rows()
	m.Note, m.Brief = canvas.Line{canvas.Muted.Text("one plane of " + shape)}, canvas.Line{canvas.Muted.Text("of " + shape)}
}

// describeInPlanes is describe for an array that may have planes.
func (g arrayLayout) describeInPlanes(areas []image.Rectangle, shape []int) string {
	if shape == nil {
		return g.describe(areas)
	}
	var planes []int
	for _, area := range areas {
		planes = append(planes, area.Min.Y/plane{shape: shape}.rows())
	}
	slices.Sort(planes)
	var each []string
	for _, index := range slices.Compact(planes) {
		each = append(each, g.describe(plane{shape, index}.crop(areas)))
	}
	switch {
	case len(each) < 2:
		return g.describe(areas)
	case slices.ContainsFunc(each, func(text string) bool { return text != each[0] }):
		return fmt.Sprintf("parts of %d planes", len(each))
	}
	return fmt.Sprintf("%s in each of %d planes", each[0], len(each))
}
