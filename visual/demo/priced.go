package demo

import (
	"image"
	"slices"
	"strings"

	"warpstep/sim/access"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/shell"
)

// priced is what the playgrounds that play with one request have in common.
type priced struct {
	panel.Request
	cost, bandwidth figure
	charts          charts
	sentence        canvas.Line
}

// price costs and times the request that the settings make, and those at the lit knob's other stops.
func (l *lab) price(at setup, build func(settings) (load, error)) (priced, error) {
	request := func(s settings) (panel.Request, error) {
		built, err := build(s)
		if err != nil {
			return panel.Request{}, err
		}
		return built.request(l.machine.Properties())
	}
	r, err := request(at.settings)
	if err != nil {
		return priced{}, err
	}
	r.Lane, r.PickLane = at.lane, at.pickLane
	unit, cost, bandwidth := panel.Unit(r.Space), costBar(r), l.bandwidths.timed(patternOf(r))
	count, units, _ := strings.Cut(panel.Plural(int(cost.value), unit), " ")
	p := priced{Request: r, cost: figure{count, cost.style, units, "modelled"}, bandwidth: l.timedFigure(bandwidth, "GB/s"), sentence: r.Explain()}
	if bandwidth.err != nil {
		p.sentence = failure("Timing", bandwidth.err)
	} else if l.card() != "" && r.Places() < r.Mask.Count() {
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
			return bar{value: l.bandwidths.get(patternOf(r)).value, style: canvas.Accent, apart: r.Places() < r.Mask.Count()}
		})
	}
	return p, nil
}

// noteBroadcast says why the bandwidth may be more than the memory's own.
func (p *priced) noteBroadcast() {
	p.bandwidth.unit = "GB/s to lanes"
	longer := append(slices.Clip(p.sentence), canvas.Muted.Text(" GB/s counts a byte again for each lane that gets it."))
	if len(canvas.Wrap(shell.MinWidth-2, longer...)) <= 2 {
		p.sentence = longer
	}
}

func costBar(r panel.Request) bar {
	cost := r.Cost()
	return bar{value: float64(cost.Actual), style: panel.Grade(float64(cost.Actual), float64(cost.Ideal))}
}

// elements gives what some lanes of a request touch, in rows of so many columns.
func elements(r panel.Request, lanes access.Mask, columns int) (areas []image.Rectangle) {
	size := r.Array.ElementBytes
	for lane := range (r.Mask & lanes).Lanes() {
		first := int(r.Addr[lane]-r.Array.Base) / size
		corner := image.Pt(first%columns, first/columns)
		areas = append(areas, image.Rectangle{corner, corner.Add(image.Pt(max(r.Site.Width/size, 1), 1))})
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
func (p priced) layout(note string, columns int) func(canvas.Canvas) {
	m := panel.Matrix{Title: p.Array.Name, Note: canvas.Line{canvas.Muted.Text(note)}, Ink: panel.Ink(p.Array), Columns: columns, Layers: marks(p.Request, columns), Wide: true}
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
func (p priced) drawOverview(c canvas.Canvas, rows int, panels, layout func(canvas.Canvas)) {
	const leastChartRows, layoutWidth, layoutRows, panelsWidth = 7, 66, 18, 106
	wide := c.W >= layoutWidth+columnGap+panelsWidth
	if wide && c.H > layoutRows+leastChartRows {
		rows = layoutRows
	}
	if c.H > rows+leastChartRows {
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
