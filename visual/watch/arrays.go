package watch

import (
	"cmp"
	"fmt"
	"image"
	"maps"
	"math"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/sim/arith"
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

// arrays lists the arrays of a space. Of many, it leaves out those that the recorded steps do not touch.
func (s *kernel) arrays(space ptx.Space) (arrays []*access.Array) {
	const few = 4
	for i := range s.window.Arrays {
		if array := &s.window.Arrays[i]; array.Space == space && array.Bytes > 0 {
			arrays = append(arrays, array)
		}
	}
	if len(arrays) > few {
		arrays = slices.DeleteFunc(arrays, func(a *access.Array) bool { return s.window.footprints[a.Name] == nil && s.result(a.Name) == nil })
	}
	return arrays
}

// pageOf keeps as many arrays as have room in a width, among them the one that the warp touched last.
func (s *kernel) pageOf(arrays []*access.Array, width int) []*access.Array {
	const leastRoom, leastShown = 16, 4 // with the gap
	shown := max((width+2)/leastRoom, leastShown)
	if len(arrays) <= shown {
		return arrays
	}
	first, steps := 0, s.window.steps[s.at.warp]
	if i := s.nearest(inSpace(arrays[0].Space)); i >= 0 {
		first = max(slices.Index(arrays, steps[i].array), 0) / shown * shown
	}
	return arrays[min(first, len(arrays)-shown):][:shown]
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

func (s *Screen) matrix(of *kernel, array *access.Array, p plane) panel.Matrix {
	g := layoutOf(array)
	m := panel.Matrix{
		Title: array.Name, Colour: panel.Colour(array), Rows: g.rows(), Columns: g.columns, Length: g.length,
		Note: canvas.Line{canvas.Muted.Textf("%d×%d", g.rows(), g.columns)},
	}
	switch {
	case g.length > g.columns:
		m.Note = canvas.Line{canvas.Muted.Textf("%s elements, %d a row", finding.Count(g.length), g.columns)}
		m.Brief = canvas.Line{canvas.Muted.Text(finding.Count(g.length))}
	case g.length > 0:
		m.Note = canvas.Line{canvas.Muted.Text(panel.Plural(g.length, "element"))}
	case g.columns != array.Columns:
		m.Note = canvas.Line{canvas.Muted.Textf("%s, 32 words a row", array.Space)}
	}
	if p.label(&m); of == s.main {
		m.Pick = func(elements image.Rectangle) tea.Cmd { return s.pickElements(array.Name, elements.Add(p.corner())) }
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
		shown := of.pageOf(arrays, c.W)
		for i, column := range c.Columns(len(shown), 2) {
			matrix(shown[i]).Draw(column)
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
		t := of.tilesOf(array, s.lane)
		p := of.planeOf(array, t)
		m, t := s.matrix(of, array, p), p.cropTiles(t)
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
func (s *Screen) tilesSentence(width int) canvas.Line {
	for _, array := range s.main.arrays(ptx.Global) {
		r := s.main.result(array.Name)
		if r == nil {
			continue
		}
		subject, t := "The block", s.main.tilesOf(array, s.lane)
		if !r.hasAllStores(array.Name) {
			subject = "In the recorded steps the block"
		}
		describe := func(areas []image.Rectangle) string {
			return layoutOf(array).describeInPlanes(areas, r.shapes[array.Name])
		}
		line := canvas.Line{
			canvas.Plain.Textf("%s writes %s of %s, this warp %s, and ", subject, describe(t.block), array.Name, describe(t.warp)),
			canvas.Lane.Textf("this lane's thread %s", describe(t.thread)), canvas.Plain.Text("."),
		}
		if longer := append(slices.Clone(line), canvas.Plain.Text(" Click an element to find its thread.")); len(canvas.Wrap(width, longer...)) <= 2 {
			return longer
		}
		return line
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
		p := s.main.planeOf(array, s.main.tilesOf(array, s.lane))
		m, heat := s.matrix(s.main, array, p), s.main.heatOf(array)
		if heat.reads > 0 {
			m.Note = canvas.Line{canvas.Muted.Text("each read "), canvas.Bold.Text(heat.reuse())}
			m.Brief = m.Note[1:]
		}
		if s.zoom != zoomMatrix {
			// A square around what is read shows a strip as a strip.
			read := bounds(p.crop(heat.areas))
			side := max(read.Dx(), read.Dy())
			if m.Focus = read; space == ptx.Global && s.zoom == zoomRequest && side > 0 && m.Length == 0 {
				corner := read.Min.Div(side).Mul(side)
				m.Focus = read.Union(image.Rectangle{corner, corner.Add(image.Pt(2*side, 2*side))})
			}
		}
		for mark, areas := range heat.heat {
			m.Layers = append(m.Layers, panel.Layer{Mark: mark, Areas: p.crop(areas)})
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
	if 2*read[0].reads < 3*read[0].elements { // shared memory would save little
		return append(line, canvas.Plain.Text("."))
	}
	return append(line, canvas.Plain.Text(". Once is enough, if the block keeps it in shared memory."))
}

// arrayLayout lays an array out in rows. One that is no known matrix is folded at 128
// bytes, which makes a row a cache line in global memory and a column a bank in shared.
type arrayLayout struct {
	*access.Array
	elementBytes, columns int
	length                int // of a one-dimensional array in global memory; otherwise 0
}

func layoutOf(array *access.Array) arrayLayout {
	switch size := array.ElementBytes; {
	case size > 0 && array.Columns > 0:
		return arrayLayout{array, size, array.Columns, 0}
	case size > 0 && array.Space == ptx.Global:
		length := arith.Ceil(array.Bytes, size)
		return arrayLayout{array, size, max(min(access.LineBytes/size, length), 1), length}
	}
	return arrayLayout{array, access.BankBytes, access.Banks, 0}
}

func (g arrayLayout) rows() int { return arith.Ceil(g.Bytes, g.elementBytes*g.columns) }

// span is the elements from start up to end, counted along the rows.
type span struct{ start, end int }

// eachSpan yields the elements that some lanes of an access touch. Neighbouring
// lanes' spans are joined, and lanes that repeat one are counted.
func (g arrayLayout) eachSpan(a *access.Access, lanes access.Mask, yield func(s span, lanes int)) {
	var last span
	times := 0
	for lane := range (a.Mask & lanes).Lanes() {
		if !g.Holds(a.Space, a.Addr[lane]) {
			continue
		}
		offset := int(a.Addr[lane] - g.Base) //nolint:gosec // inside the array
		next := span{offset / g.elementBytes, arith.Ceil(min(offset+a.Site.Width, g.Bytes), g.elementBytes)}
		switch {
		case next == last:
			times++
		case next.start == last.end && times == 1 && (lane == access.WarpSize-1 || a.Addr[lane] != a.Addr[lane+1]):
			last.end = next.end
		default:
			if times > 0 {
				yield(last, times)
			}
			last, times = next, 1
		}
	}
	if times > 0 {
		yield(last, times)
	}
}

// cover appends a span's rectangles: one for each row that it crosses.
func (g arrayLayout) cover(areas []image.Rectangle, s span) []image.Rectangle {
	for s.start < s.end {
		row, column := s.start/g.columns, s.start%g.columns
		length := min(s.end-s.start, g.columns-column)
		areas = append(areas, image.Rect(column, row, column+length, row+1))
		s.start += length
	}
	return areas
}

// touched appends what some of a step's lanes touch of its array.
func (s step) touched(areas []image.Rectangle, lanes access.Mask) []image.Rectangle {
	g := layoutOf(s.array)
	g.eachSpan(s.Access, lanes, func(part span, _ int) { areas = g.cover(areas, part) })
	return areas
}

// accessDeltas counts touches of an array's elements, as the changes in the counts from
// each element to the next, so that a span costs two entries however long it is.
type accessDeltas map[int]touches

type touches struct{ all, reads int }

func (t accessDeltas) add(element int, change touches) {
	sum := t[element]
	t[element] = touches{sum.all + change.all, sum.reads + change.reads}
}

func (t accessDeltas) count(g arrayLayout, a *access.Access) {
	g.eachSpan(a, access.AllLanes, func(s span, lanes int) {
		change := touches{all: lanes}
		if a.Site.Op == access.Load {
			change.reads = lanes
		}
		t.add(s.start, change)
		t.add(s.end, touches{-change.all, -change.reads})
	})
}

// coverage is what a block touches of an array, and how often it reads it.
type coverage struct {
	phase           int // barriers before it
	areas           []image.Rectangle
	heat            map[panel.Mark][]image.Rectangle
	reads, elements int // by all lanes; that are read at all
}

func (t accessDeltas) coverage(g arrayLayout, phase int) coverage {
	c := coverage{phase: phase, heat: map[panel.Mark][]image.Rectangle{}}
	var level touches
	start := 0
	for _, end := range slices.Sorted(maps.Keys(t)) {
		if t[end] == (touches{}) {
			continue
		}
		if level.all > 0 {
			c.areas = g.cover(c.areas, span{start, end})
		}
		if mark := panel.HeatOf(level.reads); level.reads > 0 {
			c.heat[mark] = g.cover(c.heat[mark], span{start, end})
			c.reads += level.reads * (end - start)
			c.elements += end - start
		}
		level, start = touches{level.all + t[end].all, level.reads + t[end].reads}, end
	}
	return c
}

// footprint is a block's coverage of an array: in a whole recording, and between
// each two barriers. Tiles are derived from it, and so need no knowledge of the kernel.
type footprint struct {
	whole  coverage
	phases []coverage // in order
	result bool       // it is in global memory, and the block writes it
}

func footprints(warps [][]step) map[string]*footprint {
	type key struct {
		array *access.Array
		phase int
	}
	byPhase, wholes, prints := map[key]accessDeltas{}, map[*access.Array]accessDeltas{}, map[string]*footprint{}
	for _, s := range slices.Concat(warps...) {
		if s.array == nil {
			continue
		}
		if prints[s.array.Name] == nil {
			prints[s.array.Name], wholes[s.array] = new(footprint), accessDeltas{}
		}
		if byPhase[key{s.array, s.phase}] == nil {
			byPhase[key{s.array, s.phase}] = accessDeltas{}
		}
		byPhase[key{s.array, s.phase}].count(layoutOf(s.array), s.Access)
		if s.Space == ptx.Global && s.Site.Op != access.Load {
			prints[s.array.Name].result = true
		}
	}
	for k, t := range byPhase {
		prints[k.array.Name].phases = append(prints[k.array.Name].phases, t.coverage(layoutOf(k.array), k.phase))
		for element, change := range t {
			wholes[k.array].add(element, change)
		}
	}
	for array, t := range wholes {
		f := prints[array.Name]
		f.whole = t.coverage(layoutOf(array), 0)
		slices.SortFunc(f.phases, func(a, b coverage) int { return cmp.Compare(a.phase, b.phase) })
	}
	return prints
}

// latest is the last wanted coverage up to the given phase, or failing that the first after it.
func (f *footprint) latest(phase int, wanted func(coverage) bool) (found coverage) {
	for _, c := range f.phases {
		if wanted(c) && (c.phase <= phase || found.areas == nil) {
			found = c
		}
	}
	return found
}

// track bounds a run of tiles that holds the phase's, so that a view of it shows
// the tile sliding. It is empty for an array that is not taken in tiles.
func (f *footprint) track(phase int) (all image.Rectangle) {
	const tiles = 4
	at := slices.IndexFunc(f.phases, func(c coverage) bool { return c.phase == phase })
	if len(f.phases) < 2 || at < 0 {
		return all
	}
	for _, c := range f.phases[at/tiles*tiles : min((at/tiles+1)*tiles, len(f.phases))] {
		all = all.Union(bounds(c.areas))
	}
	return all
}

func bounds(areas []image.Rectangle) (all image.Rectangle) {
	for _, area := range areas {
		all = all.Union(area)
	}
	return all
}
