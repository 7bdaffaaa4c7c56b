package watch

import (
	"cmp"
	"fmt"
	"image"
	"math"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
)

// zoom is how much of each matrix is in view.
type zoom int

// The zooms, in the order that the key takes them.
const (
	zoomRequest zoom = iota
	zoomBlock
	zoomMatrix
	zoomLane
)

var zoomNames = [...]string{"the request in its surroundings", "the block's tiles", "all their elements", "single elements, around the selected lane's"}

// arrays lists the arrays of a space that have room on the screen.
func (s *kernel) arrays(space ptx.Space) (arrays []*access.Array) {
	const most = 4
	for i := range s.window.Arrays {
		if array := &s.window.Arrays[i]; array.Space == space && array.Bytes > 0 {
			arrays = append(arrays, array)
		}
	}
	if len(arrays) > most {
		arrays = slices.DeleteFunc(arrays, func(a *access.Array) bool { return s.window.footprints[a.Name] == nil && s.result(a.Name) == nil })
	}
	return arrays[:min(len(arrays), most)]
}

// tiles is what the block, the warp and the selected lane's thread touch of an array.
type tiles struct {
	block, warp, thread []image.Rectangle
	request, lane       []image.Rectangle // of the nearest access
	current             bool              // that access is the step on show
	result              bool
	track               image.Rectangle // holds this tile and those that the block takes just before and after
}

// tilesOf derives tiles from the accesses. Those of a result are all that is
// written. Those of any other array are what is touched between two barriers,
// by the warp only so far, so that they slide and grow as the kernel runs.
func (s *kernel) tilesOf(array *access.Array, lane int) (t tiles) {
	steps, now := s.steps()
	if i := s.nearest(func(one step) bool { return one.reaches(array.Name) }); i >= 0 {
		t.request, t.lane, t.current = steps[i].touched(nil, access.AllLanes), steps[i].touched(nil, 1<<lane), i == now
	}
	var counts func(step) bool
	if r := s.result(array.Name); r != nil {
		t.block, t.result = r.footprints[array.Name].whole.areas, true
		steps, counts = r.steps[s.at.warp], func(one step) bool { return one.Site.Op != access.Load }
	} else if f := s.window.footprints[array.Name]; f != nil {
		covered := f.latest(s.phase(), func(coverage) bool { return true })
		t.block, t.track = covered.areas, f.track(covered.phase)
		steps, counts = steps[:min(now+1, len(steps))], func(one step) bool { return one.phase == covered.phase }
	}
	for _, one := range steps {
		if one.reaches(array.Name) && counts(one) {
			t.warp, t.thread = one.touched(t.warp, access.AllLanes), one.touched(t.thread, 1<<lane)
		}
	}
	return t
}

func (s *kernel) phase() int {
	now, _ := s.current()
	return now.phase
}

// focus is the part of the array that the zoom keeps in view.
func (t tiles) focus(level zoom, space ptx.Space) image.Rectangle {
	var choices [][]image.Rectangle
	switch {
	case level == zoomLane && !t.result:
		choices = [][]image.Rectangle{t.lane, t.request, t.block}
	case level == zoomLane:
		choices = [][]image.Rectangle{t.thread[:min(len(t.thread), 1)], t.block}
	case level == zoomMatrix || space == ptx.Shared:
	case level == zoomRequest && !t.track.Empty():
		return t.track
	case level == zoomRequest && !t.result:
		choices = [][]image.Rectangle{t.request, t.block}
	default:
		choices = [][]image.Rectangle{t.block}
	}
	if i := slices.IndexFunc(choices, func(areas []image.Rectangle) bool { return len(areas) > 0 }); i >= 0 {
		return bounds(choices[i])
	}
	return image.Rectangle{}
}

func (s *Screen) matrix(of *kernel, array *access.Array) panel.Matrix {
	g := layoutOf(array)
	m := panel.Matrix{
		Title: array.Name, Colour: panel.Colour(array), Rows: g.rows(), Columns: g.columns, Length: g.length,
		Note: canvas.Line{canvas.Muted.Textf("%d×%d", g.rows(), g.columns)},
	}
	if g.length > g.columns {
		m.Note = canvas.Line{canvas.Muted.Textf("%s elements, %d a row", finding.Count(g.length), g.columns)}
	} else if g.length > 0 {
		m.Note = canvas.Line{canvas.Muted.Text(panel.Plural(g.length, "element"))}
	} else if g.columns != array.Columns {
		m.Note = canvas.Line{canvas.Muted.Textf("%s, 32 words a row", array.Space)}
	}
	if of == s.main {
		m.Pick = func(elements image.Rectangle) tea.Cmd { return s.pickElements(array.Name, elements) }
	}
	return m
}

// eachArray draws the arrays of a space side by side, over a legend.
func (s *Screen) eachArray(of *kernel, space ptx.Space, legend canvas.Line, matrix func(*access.Array) panel.Matrix) part {
	arrays := of.arrays(space)
	return part{6, 3, unlimited, func(c canvas.Canvas) {
		if c.H > 7 && legend.Width() <= c.W {
			var last canvas.Canvas
			c, last = c.SplitBottom(1, 0)
			last.Spans(0, 0, legend...)
		}
		for i, column := range c.Columns(len(arrays), 2) {
			matrix(arrays[i]).Draw(column)
		}
		c.OnWheel(s.zoomBy)
	}}.when(len(arrays) > 0)
}

func (s *Screen) matricesPart(of *kernel, space ptx.Space) part {
	var legend canvas.Line
	if space == ptx.Global {
		legend = panel.Legend(panel.BlockTile, panel.WarpTile, panel.ThreadTile, panel.Touched, panel.TouchedByLane)
	}
	return s.eachArray(of, space, legend, func(array *access.Array) panel.Matrix {
		m, t := s.matrix(of, array), of.tilesOf(array, s.lane)
		m.Focus = t.focus(s.zoom, space)
		m.Layers = []panel.Layer{{Mark: panel.WarpTile, Areas: t.warp}, {Mark: panel.ThreadTile, Areas: t.thread}}
		// Close up, all that a block ever reads of a matrix would only fill the view.
		if t.result || m.Length > 0 || !t.track.Empty() || space == ptx.Shared || s.zoom == zoomBlock || s.zoom == zoomMatrix {
			m.Layers = append(m.Layers, panel.Layer{Mark: panel.BlockTile, Areas: t.block})
		}
		if t.current {
			m.Title = "▶ " + m.Title
			m.Layers = append(m.Layers, panel.Layer{Mark: panel.Touched, Areas: t.request}, panel.Layer{Mark: panel.TouchedByLane, Areas: t.lane})
		}
		return m
	})
}

// tilesSentence gives the sizes of the nested tiles of the first result.
func (s *Screen) tilesSentence() canvas.Line {
	for _, array := range s.main.arrays(ptx.Global) {
		if s.main.result(array.Name) == nil {
			continue
		}
		g, t := layoutOf(array), s.main.tilesOf(array, s.lane)
		return canvas.Line{
			canvas.Plain.Textf("The block writes %s of %s, this warp %s, and ", g.describe(t.block), array.Name, g.describe(t.warp)),
			canvas.Lane.Textf("this lane's thread %s", g.describe(t.thread)), canvas.Plain.Text(". Click an element to find its thread."),
		}
	}
	return nil
}

// describe spells a tile's size, and how many of the elements within it are its own.
func (g arrayLayout) describe(areas []image.Rectangle) string {
	box := bounds(areas)
	areas = slices.Clone(areas)
	slices.SortFunc(areas, func(a, b image.Rectangle) int { return cmp.Or(a.Min.Y-b.Min.Y, a.Min.X-b.Min.X) })
	elements, end := 0, image.Pt(0, -1)
	for _, area := range areas {
		if area.Min.Y != end.Y {
			end = area.Min
		}
		elements += max(area.Max.X-max(area.Min.X, end.X), 0)
		end.X = max(end.X, area.Max.X)
	}
	switch {
	case elements == 0:
		return "nothing"
	case elements == 1:
		return "one element"
	case g.length > 0:
		return finding.Count(elements) + " elements"
	case elements == box.Dx()*box.Dy():
		return fmt.Sprintf("%d×%d", box.Dy(), box.Dx())
	}
	return fmt.Sprintf("%d elements within %d×%d", elements, box.Dy(), box.Dx())
}

// heatOf is how often the block reads an array: a global one in all the recorded
// steps, and a shared one, which is refilled, between two barriers.
func (s *kernel) heatOf(array *access.Array) coverage {
	f := s.window.footprints[array.Name]
	switch {
	case f == nil:
		return coverage{}
	case array.Space == ptx.Global:
		return f.whole
	}
	return f.latest(s.phase(), func(c coverage) bool { return c.reads > 0 })
}

func (c coverage) reuse() string {
	return strconv.FormatFloat(math.Round(10*float64(c.reads)/float64(c.elements))/10, 'f', -1, 64) + "×"
}

func (s *Screen) heatPart(space ptx.Space) part {
	var legend canvas.Line
	if space == ptx.Global {
		legend = append(canvas.Line{canvas.Muted.Text("read  ")}, panel.Legend(panel.Heat1, panel.Heat2, panel.Heat8, panel.Heat32)...)
	}
	return s.eachArray(s.main, space, legend, func(array *access.Array) panel.Matrix {
		m, heat := s.matrix(s.main, array), s.main.heatOf(array)
		if heat.reads > 0 {
			m.Note = canvas.Line{canvas.Muted.Text("each read "), canvas.Bold.Text(heat.reuse())}
		}
		if s.zoom != zoomMatrix {
			// A square around what is read shows a strip as a strip.
			read := bounds(heat.areas)
			side := max(read.Dx(), read.Dy())
			if m.Focus = read; space == ptx.Global && s.zoom == zoomRequest && side > 0 && m.Length == 0 {
				corner := read.Min.Div(side).Mul(side)
				m.Focus = read.Union(image.Rectangle{corner, corner.Add(image.Pt(2*side, 2*side))})
			}
		}
		for mark, areas := range heat.heat {
			m.Layers = append(m.Layers, panel.Layer{Mark: mark, Areas: areas})
		}
		return m
	})
}

func (s *Screen) reuseSentence() canvas.Line {
	var read [2]coverage
	for i, space := range []ptx.Space{ptx.Global, ptx.Shared} {
		for _, array := range s.main.arrays(space) {
			if heat := s.main.heatOf(array); s.main.result(array.Name) == nil {
				read[i].reads, read[i].elements = read[i].reads+heat.reads, read[i].elements+heat.elements
			}
		}
	}
	if read[0].reads == 0 {
		return canvas.Line{canvas.Plain.Text("In the recorded steps this block reads no input from global memory.")}
	}
	steps, _ := s.main.steps()
	line := canvas.Line{
		canvas.Plain.Textf("In steps %d–%d this block's lanes ask global memory for each input ", s.main.window.Skip+1, s.main.window.Skip+max(len(steps), 1)),
		panel.CostColour(read[0].reads, read[0].elements).Text(read[0].reuse()),
	}
	if read[1].reads > 0 {
		return append(line, canvas.Plain.Text(", and between two barriers shared memory for each word "), canvas.Bold.Text(read[1].reuse()), canvas.Plain.Text("."))
	}
	if read[0].reads == read[0].elements {
		return append(line, canvas.Plain.Text("."))
	}
	return append(line, canvas.Plain.Text(". Once is enough, if the block keeps it in shared memory."))
}
