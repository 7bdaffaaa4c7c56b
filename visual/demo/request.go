package demo

import (
	"fmt"
	"image"
	"slices"
	"strconv"
	"strings"

	"warpstep/kernels/gpu/pattern"
	"warpstep/kernels/toolchain/expr"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/shell"
)

// typeNames spells a lane's width in bytes as a CUDA type.
var typeNames = map[int]string{1: "char", 2: "half", 4: "float", 8: "double", 16: "float4"}

// indexText is the typed expression, or the one that the stride stands for.
func (s settings) indexText() string {
	if s.index != "" {
		return s.index
	}
	return "lane * " + strconv.Itoa(s.values[stride])
}

// indices evaluates the index for each lane.
func (s settings) indices() (indices [access.WarpSize]int, err error) {
	index, err := expr.Parse(strings.NewReplacer("threadidx.x", "lane", "×", "*").Replace(strings.ToLower(s.indexText())))
	if err != nil {
		return indices, illegal("The index cannot be read: %v.", err)
	}
	names := expr.Names{}
	for lane := range indices {
		names["lane"] = lane
		if indices[lane], err = index(names); err != nil {
			return indices, illegal("Lane %d has no index: %v.", lane, err)
		}
	}
	return indices, nil
}

// load is one warp's read from an array that starts at address 0.
type load struct {
	array   access.Array
	site    access.Site
	offsets []int  // in bytes, for each active lane
	advice  string // what to do about a misaligned one
}

// request checks a load as the hardware would.
func (l load) request(card device.Properties) (panel.Request, error) {
	limit, owner := card.MemoryBytes, "memory that the GPU has"
	if l.array.Space == ptx.Shared {
		limit, owner = card.MaxSharedBytesPerBlock, "shared memory that a block can have"
	}
	a := &access.Access{Site: &l.site, Space: l.array.Space}
	for lane, at := range l.offsets {
		switch {
		case at < 0:
			return panel.Request{}, illegal("Lane %d's index is negative: it would read %s bytes before the start of %s.",
				lane, finding.Count(-at), l.array.Name)
		case at+l.site.Width > limit:
			return panel.Request{}, illegal("Lane %d would read byte %s of %s, beyond the %s bytes of %s.",
				lane, finding.Count(at), l.array.Name, finding.Count(limit), owner)
		case at%l.site.Width != 0:
			return panel.Request{}, illegal("Lane %d would read %d bytes from byte %s, which is not a multiple of %[2]d. "+
				"The GPU stops the kernel with a misaligned address. %[4]s", lane, l.site.Width, finding.Count(at), l.advice)
		}
		a.Mask |= 1 << lane
		a.Addr[lane] = uint64(at)
	}
	l.array.Bytes = limit
	return panel.Request{Access: a, Array: &l.array}, nil
}

// patternOf has the GPU repeat a request.
func patternOf(r panel.Request) pattern.Pattern {
	return pattern.Pattern{Space: r.Space, Op: r.Site.Op, Width: r.Site.Width, Mask: r.Mask, Offsets: r.Addr}
}

// costedRequest is what the playgrounds that play with one request have in common.
type costedRequest struct {
	panel.Request
	cost, bandwidth figure
	charts          charts
	sentence        canvas.Line
}

// costRequest costs and times the request that the settings make, and those at the selected knob's other stops.
func (l *runner) costRequest(at setup, build func(settings) (load, error)) (costedRequest, error) {
	request := func(s settings) (panel.Request, error) {
		built, err := build(s)
		if err != nil {
			return panel.Request{}, err
		}
		return built.request(l.machine.Properties())
	}
	r, err := request(at.settings)
	if err != nil {
		return costedRequest{}, err
	}
	r.Lane, r.PickLane = at.lane, at.pickLane
	unit, cost, bandwidth := panel.Unit(r.Space), costBar(r), l.bandwidths.timed(patternOf(r))
	count, units, _ := strings.Cut(panel.Plural(int(cost.value), unit), " ")
	p := costedRequest{Request: r, cost: figure{count, cost.style, units, "modelled"}, bandwidth: l.timedFigure(bandwidth, "GB/s"), sentence: r.Explain()}
	if bandwidth.err != nil {
		p.sentence = failure("Timing", bandwidth.err)
	} else if l.card() != "" && r.DistinctAddresses() < r.Mask.Count() {
		p.noteBroadcast()
	}
	plot := func(what, origin string, height func(panel.Request) bar) {
		p.charts = append(p.charts, sweep(what, origin, at, func(s settings) bar {
			if r, err := request(s); err == nil {
				return height(r)
			}
			return bar{illegal: true}
		}))
	}
	plot(strings.ToUpper(unit[:1])+unit[1:]+"s", "modelled", costBar)
	if l.card() != "" {
		plot("GB/s", "measured", func(r panel.Request) bar {
			return bar{value: l.bandwidths.get(patternOf(r)).value, style: canvas.Accent, outlier: r.DistinctAddresses() < r.Mask.Count()}
		})
	}
	return p, nil
}

// noteBroadcast says why the bandwidth may be more than the memory's own.
func (p *costedRequest) noteBroadcast() {
	p.bandwidth.unit = "GB/s to lanes"
	longer := append(slices.Clip(p.sentence), canvas.Muted.Text(" GB/s counts a byte again for each lane that gets it."))
	if len(canvas.Wrap(shell.MinWidth-2, longer...)) <= 2 {
		p.sentence = longer
	}
}

func costBar(r panel.Request) bar {
	cost := r.Cost()
	return bar{value: float64(cost.Actual), style: panel.CostColour(cost.Actual, cost.Ideal)}
}

// elements gives what some lanes of a request touch, in rows of so many columns.
func elements(r panel.Request, lanes access.Mask, columns int) (areas []image.Rectangle) {
	shaped := *r.Array
	shaped.Columns, r.Array = columns, &shaped
	for lane := range (r.Mask & lanes).Lanes() {
		areas = append(areas, r.Elements(lane))
	}
	return areas
}

// marks shows a request on a matrix, with the selected lane's part of it.
func marks(r panel.Request, columns int) []panel.Layer {
	layers := []panel.Layer{{Mark: panel.Touched, Areas: elements(r, access.AllLanes, columns)}}
	if r.Lane != panel.NoLane {
		layers = append(layers, panel.Layer{Mark: panel.TouchedByLane, Areas: elements(r, 1<<r.Lane, columns)})
	}
	return layers
}

// layout draws where in the array the lanes read, which gives no cost away.
func (p costedRequest) layout(note string, columns int) func(canvas.Canvas) {
	m := panel.Matrix{Title: p.Array.Name, Note: canvas.Line{canvas.Muted.Text(note)}, Colour: panel.Colour(p.Array), Columns: columns, Layers: marks(p.Request, columns), Wide: true}
	for _, area := range m.Layers[0].Areas {
		m.Focus = m.Focus.Union(image.Rect(0, area.Min.Y, columns, area.Max.Y))
	}
	return func(c canvas.Canvas) {
		m.Rows = max(m.Focus.Max.Y, c.H-2)
		m.Draw(c)
	}
}

// centred keeps a matrix of so many columns in the middle of the stage, with cells as wide as fit.
func centred(columns int, draw func(canvas.Canvas)) func(canvas.Canvas) {
	return func(c canvas.Canvas) { draw(c.Inset(max(c.W-columns*max(c.W/columns, 1), 0)/2, 0)) }
}

// drawOverview puts the request's panels, in so many rows, over the charts. A
// wide stage has the array's layout beside the panels, and a low one no charts.
func (p costedRequest) drawOverview(c canvas.Canvas, rows int, panels, layout func(canvas.Canvas)) {
	const minChartRows, layoutWidth, layoutRows, panelsWidth = 7, 66, 18, 106
	wide := c.W >= layoutWidth+columnGap+panelsWidth
	if wide && c.H > layoutRows+minChartRows {
		rows = layoutRows
	}
	if c.H > rows+minChartRows {
		var bottom canvas.Canvas
		c, bottom = c.SplitTop(max(rows, c.H/2), 1)
		p.charts.draw(bottom)
	}
	if wide {
		var left canvas.Canvas
		left, c = c.SplitLeft(layoutWidth, columnGap)
		layout(left)
	}
	panels(c)
}

// coalescing plays with one load from global memory. Its offset moves a pointer
// to float, as a real kernel's does, so a wider load from there can be misaligned.
var coalescing = topic{
	name: "coalescing", title: "Coalescing", indexed: true, compose: composeCoalescing,
	knobs: []knob{strideKnob(1), offsetKnob, widthKnob},
}

const (
	floatBytes = 4
	lineFloats = access.LineBytes / floatBytes
)

func globalLoad(s settings) (load, error) {
	indices, err := s.indices()
	size := s.values[width]
	l := load{
		array:  access.Array{Name: "A", Space: ptx.Global, ElementBytes: floatBytes},
		site:   access.Site{Width: size},
		advice: fmt.Sprintf("For a %s, make the offset a multiple of %d floats.", typeNames[size], size/floatBytes),
	}
	for _, index := range indices {
		l.offsets = append(l.offsets, s.values[offset]*floatBytes+index*size)
	}
	return l, err
}

func globalCode(s settings) canvas.Line {
	element, pointer := typeNames[s.values[width]], source("A")
	if s.values[offset] != 0 {
		pointer = source("(A + ", strconv.Itoa(s.values[offset]), ")")
	}
	if s.values[width] != floatBytes {
		pointer = slices.Concat(source("(("+element+" *)"), pointer, source(")"))
	}
	return slices.Concat(source("", element, " x = "), pointer, source("[", s.indexText(), "];"))
}

func composeCoalescing(l *runner, at setup) scene {
	code := []canvas.Line{globalCode(at.settings)}
	p, err := l.costRequest(at, globalLoad)
	if err != nil {
		return scene{code: code, illegal: err}
	}
	used := figure{fmt.Sprint(100*p.DistinctAddresses()*p.Site.Width/(p.Cost().Actual*access.SectorBytes), "%"), p.cost.style, "of their bytes used", ""}
	layout := p.layout("a 128-byte line in each row", lineFloats)
	sectors := func(c canvas.Canvas) {
		top, bottom := c.SplitTop(3, min(c.H/13, 1))
		p.DrawLanes(top)
		p.DrawSectors(bottom)
	}
	return scene{
		code: code, figures: []figure{p.cost, used, p.bandwidth}, sentence: p.sentence, hasLanes: true,
		views: []view{
			{name: "Overview", draw: func(c canvas.Canvas) { p.drawOverview(c, 13, sectors, layout) }},
			{name: "Memory", draw: centred(lineFloats, layout)},
			{name: "Chart", draw: p.charts.draw},
		},
		quiz: view{draw: centred(lineFloats, layout), sentence: question("How many 32-byte sectors does the warp fetch?")},
	}
}

// banks plays with one load from a tile in shared memory. The index counts the
// tile's elements, and padding and swizzling change only where they are kept.
var banks = topic{
	name: "banks", title: "Banks", indexed: true, compose: composeBanks,
	knobs: []knob{strideKnob(tileColumns), offsetKnob, widthKnob, {setting: padding, name: "padding", key: "p", stops: between(0, 8)}, swizzleKnob},
}

const tileColumns = 32

func sharedLoad(s settings) (load, error) {
	indices, err := s.indices()
	size, columns := s.values[width], tileColumns+s.values[padding]
	l := load{array: access.Array{Name: "tile", Space: ptx.Shared, ElementBytes: size, Columns: columns}, site: access.Site{Width: size}}
	for _, index := range indices {
		index += s.values[offset]
		row, column := index/tileColumns, index%tileColumns
		if s.values[swizzle] == 1 && index >= 0 {
			column ^= row % tileColumns
		}
		l.offsets = append(l.offsets, (row*columns+column)*size)
	}
	return l, err
}

// plus spells an addition in code, unless it adds nothing.
func plus(value int) string {
	if value == 0 {
		return ""
	}
	return " + " + strconv.Itoa(value)
}

func sharedCode(s settings) []canvas.Line {
	index, column := s.indexText(), source("i % 32")
	if s.index != "" && s.values[offset] != 0 {
		index = "(" + index + ")"
	}
	if s.values[swizzle] == 1 {
		column = source("i % 32", " ^ i / 32 % 32")
	}
	return []canvas.Line{
		source("extern __shared__ ", typeNames[s.values[width]], " tile[][32", plus(s.values[padding]), "];"),
		slices.Concat(source("int i = ", index+plus(s.values[offset]), ";  x = tile[i / 32]["), column, source("];")),
	}
}

func composeBanks(l *runner, at setup) scene {
	code := sharedCode(at.settings)
	p, err := l.costRequest(at, sharedLoad)
	if err != nil {
		return scene{code: code, illegal: err}
	}
	layout := p.layout(fmt.Sprint(p.Array.Columns, " columns"), p.Array.Columns)
	return scene{
		code: code, figures: []figure{p.cost, p.bankUse(), p.bandwidth}, sentence: p.sentence, hasLanes: true,
		views: []view{
			{name: "Overview", draw: func(c canvas.Canvas) { p.drawOverview(c, 12, p.DrawBanks, layout) }},
			{name: "Tile", draw: centred(p.Array.Columns, layout), rows: 2 + tileColumns/2, fullRows: 2 + tileColumns},
			{name: "Chart", draw: p.charts.draw},
		},
		quiz: view{draw: centred(p.Array.Columns, layout), fullRows: 2 + tileColumns, sentence: question("How many wavefronts do the 32 banks need to serve the warp?")},
	}
}

// bankUse counts the banks that the request reaches.
func (p costedRequest) bankUse() figure {
	var reached access.Mask
	for lane := range p.Mask.Lanes() {
		for at := 0; at < p.Site.Width; at += access.BankBytes {
			reached |= 1 << ((p.Addr[lane] + uint64(at)) / access.BankBytes % access.Banks)
		}
	}
	return figure{strconv.Itoa(reached.Count()), p.cost.style, "of 32 banks used", ""}
}
