package panel

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"warpstep/sim/arith"
	"warpstep/sim/finding"
	"warpstep/sim/occupancy"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// DrawOccupancy shows how full the blocks that fit make one SM, and which
// resource keeps another out. It needs 6 rows, and adds the warp slots in more.
func DrawOccupancy(c canvas.Canvas, o occupancy.Occupancy) {
	bound := ""
	if !o.RegistersKnown {
		bound = "at most "
	}
	body := widget.Section(c, "Occupancy", canvas.Bold.Textf("%s%.0f%%", bound, 100*o.Fraction()),
		canvas.Muted.Textf(" · %d of %d warps", o.Warps, o.MaxWarps))
	limits := len(o.Limits)
	if !o.RegistersKnown {
		limits++
	}
	if body.H < limits {
		return
	}
	if slots := min((body.W+1)/2/16*16, 32); slots > 0 && body.H > limits+arith.Ceil(o.MaxWarps, slots) {
		drawSlots(body, o, slots)
		body = body.From(0, arith.Ceil(o.MaxWarps, slots))
	}
	for y, limit := range o.Limits {
		drawLimit(body.Row(y), o, limit)
	}
	if !o.RegistersKnown {
		body.Fit(0, limits-1, canvas.Muted.Text("registers     unknown without ptxas or a GPU"))
	}
	if body.H > limits && len(o.LimitedBy) > 0 {
		var scarce []string
		for _, resource := range o.LimitedBy {
			scarce = append(scarce, string(resource))
		}
		widget.Lines(body.From(0, limits), canvas.Wrap(body.W,
			canvas.Plain.Textf("An SM holds %s%s at a time, limited by ", bound, Plural(o.Blocks, "block")),
			canvas.Warn.Text(english.WordSeries(scarce, "and")), canvas.Plain.Text(".")))
	}
}

// drawSlots draws the SM's warp slots, in a shape for each block in turn.
func drawSlots(c canvas.Canvas, o occupancy.Occupancy, perRow int) {
	for slot := range o.MaxWarps {
		style, glyph := canvas.Faint, "·"
		if slot < o.Warps {
			style, glyph = canvas.Accent, [...]string{"■", "●"}[slot*o.Blocks/o.Warps%2]
		}
		c.Set(slot%perRow*2, slot/perRow, style, glyph)
	}
}

func drawLimit(c canvas.Canvas, o occupancy.Occupancy, limit occupancy.Limit) {
	const nameWidth, fitsWidth, amountWidth = 14, 12, 20
	style, mark := canvas.Accent, " "
	if slices.Contains(o.LimitedBy, limit.Resource) {
		style, mark = canvas.Warn, "◀"
	}
	c.Fit(0, 0, canvas.Muted.Text(string(limit.Resource)))
	meter, fits := c.From(nameWidth, 0).SplitLeft(c.W-nameWidth-fitsWidth, 1)
	fits.Fit(0, 0, canvas.Plain.Textf("%4d fit ", limit.Blocks), style.Text(mark))
	if meter.W > amountWidth+10 {
		meter.Right(0, canvas.Muted.Textf("%s of %s", finding.Count(o.Blocks*limit.PerBlock), finding.Count(limit.PerSM)))
		meter = meter.Sub(0, 0, meter.W-amountWidth, 1)
	}
	widget.Meter(meter, style, float64(max(o.Blocks, 1)*limit.PerBlock)/float64(limit.PerSM))
}
