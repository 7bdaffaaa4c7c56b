package picture

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"warpstep/lessons"
	"warpstep/sim/access"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// compare gives each kernel a band. The one before usually wastes more, and needs more rows to show it.
func (s scene) compare(c canvas.Canvas, minRows int, draw func(canvas.Canvas, *recording)) {
	if len(s.recordings) == 2 {
		var top canvas.Canvas
		top, c = c.SplitBottom(max(c.H/3, minRows), min(max(c.H-MinHeight, 0), 1))
		draw(top, s.recordings[0])
	}
	draw(c, s.now())
}

func (s scene) drawSectors(c canvas.Canvas) {
	matrix := [...]string{"A", "B"}[s.position(2)]
	s.compare(c, 5, func(c canvas.Canvas, r *recording) {
		loads := r.loads(ptx.Global, matrix)
		if len(loads) == 0 {
			drawNothing(c, r, "does not start by loading "+matrix)
			return
		}
		q := loads[0]
		if q.Remark = "of " + matrix + " in " + r.name; c.H >= 12 {
			q.DrawLanes(c.Sub(0, 0, c.W, 3))
			c = c.From(0, 4)
		}
		q.DrawSectors(c)
	})
}

// drawLaneOrder gives a real request's addresses to other lanes, and prices the result.
func (s scene) drawLaneOrder(c canvas.Canvas) {
	loads := s.now().loads(ptx.Global, "B")
	if len(loads) == 0 {
		drawNothing(c, s.now(), "does not start by loading B")
		return
	}
	original := loads[0]
	orders := []struct {
		name    string
		address func(lane int) uint64
	}{
		{"shuffled", func(lane int) uint64 { return original.Addr[lane*13%access.WarpSize] }},
		{"reversed", func(lane int) uint64 { return original.Addr[access.WarpSize-1-lane] }},
		{"moved by one", func(lane int) uint64 { return original.Addr[lane] + uint64(original.Site.Width) }},
		{"all the same", func(int) uint64 { return original.Addr[0] }},
	}
	order, changed := orders[s.position(len(orders))], original
	changed.Access = new(*original.Access)
	for lane := range access.WarpSize {
		changed.Addr[lane] = order.address(lane)
	}
	original.Remark, changed.Remark = "of B, as run", "of B, "+order.name
	for i, band := range rows(c, 2) {
		q := [...]panel.Request{original, changed}[i]
		lanes, sectors := band.SplitTop(min(band.H/2, 4), min(band.H/10, 1))
		q.DrawLanes(lanes)
		q.DrawSectors(sectors)
	}
}

// worstLoad is the first of the first warp's shared loads that wastes most.
func (r *recording) worstLoad(array string) (worst panel.Request, found bool) {
	loads := r.loads(ptx.Shared, array)
	if len(loads) == 0 {
		return worst, false
	}
	worst = slices.MaxFunc(loads, func(a, b panel.Request) int {
		return (a.Cost().Actual - a.Cost().Ideal) - (b.Cost().Actual - b.Cost().Ideal)
	})
	worst.Remark = "of " + worst.Name() + " in " + r.name
	return worst, true
}

func (s scene) drawBanks(c canvas.Canvas) {
	array := ""
	if before, found := s.recordings[0].worstLoad(""); found && len(s.now().loads(ptx.Shared, before.Name())) > 0 {
		array = before.Name()
	}
	s.compare(c, 6, func(c canvas.Canvas, r *recording) {
		if q, found := r.worstLoad(array); found {
			q.DrawBanks(c)
		} else {
			drawNothing(c, r, "does not load from shared memory")
		}
	})
}

func (s scene) drawBanksBefore(c canvas.Canvas) {
	if q, found := s.recordings[0].worstLoad(""); found {
		q.DrawBanks(caption(c, q.Explain()...))
	} else {
		drawNothing(c, s.recordings[0], "does not load from shared memory")
	}
}

// drawBankMap writes each element's bank in three layouts, and prices a read of one column.
func (s scene) drawBankMap(c canvas.Canvas) {
	const side = access.WarpSize
	layouts := []struct {
		name string
		word func(row, column int) int
	}{
		{"[r * 32 + c]", func(row, column int) int { return row*side + column }},
		{"[r * 33 + c]", func(row, column int) int { return row*(side+1) + column }},
		{"[r * 32 + (c ^ r)]", func(row, column int) int { return row*side + (column ^ row) }},
	}
	c = caption(c.Sub(0, 0, c.W, side+4), canvas.Muted.Text("Each number is the bank of element (r, c), in a corner of a 32×32 tile."))
	for i, part := range c.Columns(len(layouts), 2) {
		body, verdict := widget.Section(part, layouts[i].name).SplitBottom(1, 0)
		columns := max((body.W+1)/3, 1)
		highlighted := s.position(columns)
		read := access.Access{Site: &access.Site{Width: access.BankBytes}, Space: ptx.Shared, Mask: access.AllLanes}
		for row := range side {
			read.Addr[row] = uint64(layouts[i].word(row, highlighted) * access.BankBytes)
			for column := range min(columns, side) {
				style := canvas.Muted
				if column == highlighted {
					style = canvas.MatrixA | canvas.Bold | canvas.Reverse
				}
				put(body, 3*column, row, style.Textf("%2d", layouts[i].word(row, column)%access.Banks))
			}
		}
		put(verdict, 0, 0, canvas.Plain.Textf("column %d: ", highlighted), panel.CostSpan(&read))
	}
}

// drawWidths draws one warp's share of the first tiles, with a box for each request, as wide as its bytes.
func (s scene) drawWidths(c canvas.Canvas) {
	bytesOf := func(q panel.Request) int { return q.Mask.Count() * q.Site.Width }
	shares, totals := make([][]panel.Request, len(s.recordings)), make([]int, len(s.recordings))
	for i, r := range s.recordings {
		shares[i] = r.phases(0, ptx.Global)[0]
		for _, q := range shares[i] {
			totals[i] += bytesOf(q)
		}
	}
	for i, band := range rows(c, len(s.recordings)) {
		if len(shares[i]) == 0 {
			drawNothing(band, s.recordings[i], "does not start by loading from global memory")
			continue
		}
		body := widget.Section(band, s.recordings[i].name+": a warp's share of two tiles",
			canvas.Bold.Text(panel.Plural(len(shares[i]), "request")), canvas.Muted.Textf(" · %d bytes", totals[i]))
		bar, rest := body.SplitTop(min(body.H-2, 3), 0)
		done := 0
		for _, q := range shares[i] {
			left := done * (bar.W + 1) / slices.Max(totals)
			done += bytesOf(q)
			fillBox(bar.Sub(left, 0, done*(bar.W+1)/slices.Max(totals)-left-1, bar.H), panel.Colour(q.Array), q.Name())
		}
		first := shares[i][0]
		put(rest, 0, 0, canvas.Muted.Textf("Each request moves %d bytes a lane, %d in all.", first.Site.Width, bytesOf(first)))
		if first.Remark = "of the first"; rest.H >= 6 {
			first.DrawSectors(rest.From(0, 2))
		}
	}
}

func (s scene) drawBarriers(c canvas.Canvas) {
	r := s.now()
	panel.Warps{Trace: r.Trace, Columns: r.columns, Warp: s.position(len(r.Warps))}.Draw(c)
}

// drawOverlap shows what one warp does between each two barriers.
func (s scene) drawOverlap(c canvas.Canvas) {
	const labelWidth, shown = 9, 6
	c = caption(c, canvas.Warn.Text("┃"), canvas.Muted.Text(" is a barrier. One warp's recorded order; widths are not times."))
	for i, band := range rows(c, len(s.recordings)) {
		r := s.recordings[i]
		body := widget.Section(band, r.name)
		thick, width := min(max((body.H-1)/2, 1), 4), (body.W-labelWidth)/shown
		for n, stage := range []struct {
			name   string
			space  ptx.Space
			colour canvas.Style
		}{{"fetch", ptx.Global, canvas.MatrixB}, {"compute", ptx.Shared, canvas.Good}} {
			lane := body.Sub(0, n*(thick+1), body.W, thick)
			put(lane, 0, (thick-1)/2, canvas.Muted.Text(stage.name))
			phases, tile := r.phases(0, stage.space), 0
			for phase, loads := range phases[:min(len(phases)-1, shown)] {
				if len(loads) > 0 {
					tile++
					fillBox(lane.Sub(labelWidth+phase*width, 0, width-1, thick), stage.colour, fmt.Sprint("tile ", tile))
				}
				body.Sub(labelWidth+(phase+1)*width-1, 0, 1, 2*thick+1).Fill(canvas.Warn, "┃")
			}
		}
	}
}

// DrawTraffic is the whole launch's requests by array, with the kernels side by side. It needs no traces.
func DrawTraffic(c canvas.Canvas, facts *lessons.Facts) {
	const labelWidth = 13
	origin := facts.Now.Counts.Origin
	origin.Card = widget.ShortCard(origin.Card)
	c = caption(c, canvas.Muted.Textf("The launch at %s, %s.", widget.Size(facts.Size.Generic()), origin))
	kernels := facts.Each()
	global, shared := trafficOf(kernels, "global", "sectors"), trafficOf(kernels, "shared", "wavefronts")
	if slices.ContainsFunc(kernels, func(e *lessons.KernelRun) bool { return tmaSectors(e) > 0 }) {
		global.rows = append(global.rows, tmaRow)
	}
	if len(global.rows)+len(shared.rows)+3 > c.H {
		shared.rows = slices.DeleteFunc(shared.rows, func(row trafficRow) bool { return row.op != access.Load.String() })
	}
	gap := min(max(c.H-len(global.rows)-len(shared.rows)-3, 0), 1)
	for i, column := range c.From(labelWidth, 0).Columns(len(kernels), 2) {
		widget.Section(column, kernels[i].Target.Name)
	}
	c = c.From(0, 1)
	for _, memory := range []traffic{global, shared} {
		if len(memory.rows) == 0 {
			continue
		}
		labels, columns := c.SplitLeft(labelWidth-1, 1)
		put(labels, 0, 0, canvas.Muted.Text(memory.space))
		for y, row := range memory.rows {
			put(labels, 0, y+1, canvas.Plain.Text(row.op+" "+row.array))
		}
		for i, column := range columns.Columns(len(kernels), 2) {
			memory.draw(column, kernels[i], max(global.most, shared.most))
		}
		c = c.From(0, 1+len(memory.rows)+gap)
	}
}

func (s scene) drawTraffic(c canvas.Canvas) { DrawTraffic(c, s.Facts) }

// traffic is what any of some kernels does in one memory.
type traffic struct {
	space, unit string
	rows        []trafficRow
	most        int64 // the cost that fills a bar
}

// trafficRow is one operation on one array.
type trafficRow struct{ op, array string }

// tmaRow has the TMA's copies, which are no warp's requests.
var tmaRow = trafficRow{"TMA", "copies"}

func tmaSectors(e *lessons.KernelRun) int64 {
	if e.Counts.Work == nil {
		return 0
	}
	return e.Counts.Work.TMABytes / access.SectorBytes
}

func trafficOf(kernels []*lessons.KernelRun, space, unit string) traffic {
	t := traffic{space: space, unit: unit}
	for _, e := range slices.Backward(kernels) {
		for _, total := range e.Counts.Arrays {
			if total.Space != space {
				continue
			}
			if row := (trafficRow{total.Op, total.Array}); !slices.Contains(t.rows, row) {
				t.rows = append(t.rows, row)
			}
			t.most = max(t.most, total.Cost)
		}
	}
	return t
}

// draw fills one kernel's column, with cells that suit the largest count. Each cost has a bar if there is room.
func (t traffic) draw(c canvas.Canvas, e *lessons.KernelRun, largest int64) {
	const eachWidth, minBar = 6, 6
	width := min((c.W-eachWidth)/2, max(len(finding.Count(largest)), len("wavefronts"))+2)
	table := widget.Table{width, width, eachWidth}
	put(c, 0, 0, table.Texts(canvas.Muted, "requests", t.unit, "each")...)
	for y, row := range t.rows {
		line := c.Row(y + 1)
		switch total := lessons.Total(e.Counts, row.op, row.array); {
		case row == tmaRow && tmaSectors(e) > 0:
			put(line, 0, 0, table.Texts(canvas.Plain, "simulated", fitCount(tmaSectors(e), width))...)
		case total.Requests == 0:
			put(line, 0, 0, table.Texts(canvas.Faint, "–", "")...)
		default:
			style := panel.CostColour(total.Cost, total.Ideal)
			end := put(line, 0, 0, table.Row(canvas.Plain.Text(fitCount(total.Requests, width)), canvas.Plain.Text(fitCount(total.Cost, width)),
				(style|canvas.Bold).Text(lessons.Number(float64(total.Cost)/float64(total.Requests))))...)
			if bar := line.From(end+2, 0); bar.W >= minBar {
				widget.Meter(bar, style, float64(total.Cost)/float64(t.most))
			}
		}
	}
}

// fitCount writes a count in full if that leaves a space before it, and otherwise as in "68.7 G".
func fitCount(count int64, width int) string {
	if text := finding.Count(count); len(text) < width {
		return text
	}
	value, prefix := humanize.ComputeSI(float64(count))
	return fmt.Sprintf("%.1f %s", value, prefix)
}
