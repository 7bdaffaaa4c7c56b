package demo

import (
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
