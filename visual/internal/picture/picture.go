// Package picture draws the lessons' pictures, from their kernels' traces and
// counts and from the card's properties. Each is laid out for MinWidth by
// MinHeight cells or more, and has at most one knob.
package picture

import (
	"warpstep/lessons"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// The room that every picture makes do with.
const (
	MinWidth  = 75
	MinHeight = 13
)

// scene is a picture's data, and how far its knob has been turned.
type scene struct {
	*Data
	knobSteps int
}

var drawings = map[lessons.Picture]struct {
	draw func(scene, canvas.Canvas)
	knob string
}{
	lessons.Card:        {draw: scene.drawCard},
	lessons.Threads:     {scene.drawThreads, "shape"},
	lessons.Memories:    {draw: scene.drawMemories},
	lessons.Launch:      {draw: scene.drawLaunch},
	lessons.Grid:        {scene.drawGrid, "size"},
	lessons.Layout:      {scene.drawLayout, "row or column"},
	lessons.Lanes:       {scene.drawLanes, "k"},
	lessons.Sectors:     {scene.drawSectors, "matrix"},
	lessons.LaneOrder:   {scene.drawLaneOrder, "order"},
	lessons.Tiles:       {scene.drawTiles, "tiles"},
	lessons.Reuse:       {draw: scene.drawReuse},
	lessons.Barriers:    {scene.drawBarriers, "warp"},
	lessons.BankMap:     {scene.drawBankMap, "column"},
	lessons.Banks:       {draw: scene.drawBanks},
	lessons.BanksBefore: {draw: scene.drawBanksBefore},
	lessons.TileLimits:  {draw: scene.drawTileLimits},
	lessons.Occupancy:   {draw: scene.drawOccupancy},
	lessons.Outer:       {scene.drawOuterProduct, "product"},
	lessons.Roofline:    {draw: scene.drawRoofline},
	lessons.Widths:      {draw: scene.drawWidths},
	lessons.Transpose:   {scene.drawTranspose, "k"},
	lessons.Owners:      {scene.drawOwners, "warp"},
	lessons.Overlap:     {draw: scene.drawOverlap},
	lessons.Flow:        {draw: scene.drawFlow},
	lessons.Fragments:   {scene.drawFragments, "lane"},
	lessons.Rounding:    {draw: scene.drawRounding},
	lessons.Traffic:     {draw: scene.drawTraffic},
	lessons.Swizzle:     {scene.drawSwizzle, "column"},
	lessons.InFlight:    {draw: scene.drawInFlight},
	lessons.Carriers:    {draw: scene.drawCopyInstructions},
	lessons.Ring:        {scene.drawRing, "event"},
	lessons.Roles:       {scene.drawRoles, "event"},
	lessons.Tasks:       {draw: scene.drawBlockTiles},
	lessons.Pieces:      {scene.drawPieces, "number"},
	lessons.Products:    {draw: scene.drawProducts},
	lessons.Precisions:  {draw: scene.drawPrecisions},

	// The studies' own.
	lessons.LoopOrder:    {scene.drawLoopOrder, "read"},
	lessons.CPUVersions:  {draw: scene.drawCPUVersions},
	lessons.SpeedBars:    {draw: scene.drawSpeedBars},
	lessons.SpeedChart:   {draw: scene.drawSpeedChart},
	lessons.Columns:      {scene.drawColumns, "Q"},
	lessons.Sides:        {draw: scene.drawSides},
	lessons.Crossing:     {scene.drawCrossing, "kernel"},
	lessons.FastCrossing: {scene.drawFastCrossing, "kernel"},
	lessons.Shares:       {scene.drawShares, "share"},
	lessons.Slices:       {scene.drawSlices, "slice"},
	lessons.Buffers:      {scene.drawBuffers, "iteration"},
	lessons.Schedule:     {draw: scene.drawSchedule},
	lessons.Timeline:     {scene.drawTimeline, "problem"},
	lessons.SliceSteps:   {scene.drawSliceSteps, "slice"},
	lessons.Levels:       {draw: scene.drawLevels},
	lessons.Blocks:       {scene.drawBlocks, "rank"},
	lessons.Panels:       {scene.drawPanels, "step"},
	lessons.Messages:     {draw: scene.drawMessages},
	lessons.KernelNames:  {draw: scene.drawKernelNames},
	lessons.HostNames:    {draw: scene.drawHostNames},
	lessons.Events:       {draw: scene.drawEvents},
}

// Draw draws a picture with its knob turned so many steps, either way.
func Draw(c canvas.Canvas, name lessons.Picture, data *Data, knobSteps int) {
	drawings[name].draw(scene{data, knobSteps}, c)
}

// Rows is how many a picture needs to leave nothing out.
func Rows(name lessons.Picture) int {
	if name == lessons.Fragments {
		return fragmentSide + 1
	}
	return MinHeight
}

// Knob names what turning a picture's knob changes, or is empty if it has none.
func Knob(name lessons.Picture) string { return drawings[name].knob }

// position is where the knob stands, if it has so many positions.
func (s scene) position(count int) int { return arith.Wrap(s.knobSteps, count) }

// put draws as much of a line as there is room for.
func put(c canvas.Canvas, x, y int, spans ...canvas.Span) int { return c.Row(y).Fit(x, 0, spans...) }

// middle puts text in the middle of the canvas, if it fits.
func middle(c canvas.Canvas, spans ...canvas.Span) {
	if c.H > 0 && canvas.Line(spans).Width() <= c.W {
		c.Centre((c.H-1)/2, spans...)
	}
}

// fill covers the canvas with a glyph, under a label.
func fill(c canvas.Canvas, style canvas.Style, glyph string, label canvas.Span) {
	c.Fill(style, glyph)
	middle(c, label)
}

// fillCell gives the canvas a style, under a label in the same.
func fillCell(c canvas.Canvas, style canvas.Style, label string) {
	fill(c, style, " ", style.Text(label))
}

// fillBox is a fillCell in a solid colour.
func fillBox(c canvas.Canvas, colour canvas.Style, label string) {
	fillCell(c, colour|canvas.Reverse, label)
}

// caption says what a drawing shows, and returns the room below.
func caption(c canvas.Canvas, spans ...canvas.Span) canvas.Canvas {
	lines := canvas.Wrap(c.W, spans...)
	top, rest := c.SplitTop(len(lines), min(c.H/(MinHeight+5), 1))
	widget.Lines(top, lines)
	return rest
}

// drawNothing stands in for a picture of something that the kernel does not do.
func drawNothing(c canvas.Canvas, r *recording, what string) {
	widget.Notice(c, canvas.Muted.Textf("There is nothing to draw: %s %s.", r.name, what))
}

// rows divides the canvas into equal bands, with blank rows between them if there is room.
func rows(c canvas.Canvas, count int) []canvas.Canvas {
	gap, bands := min(c.H/(7*count), 1), make([]canvas.Canvas, count)
	for i := range bands {
		top, bottom := i*(c.H+gap)/count, (i+1)*(c.H+gap)/count-gap
		bands[i] = c.Sub(0, top, c.W, bottom-top)
	}
	return bands
}
