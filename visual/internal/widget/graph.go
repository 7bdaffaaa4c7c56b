package widget

import (
	"image"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"warpstep/visual/internal/canvas"
)

// Point is a place on a graph, from 0 to 1 rightwards and upwards.
type Point struct{ X, Y float64 }

// Graph draws lines in Braille, which has 2×4 dots to a cell, and marks and labels over them.
type Graph struct {
	canvas.Canvas
	left, below canvas.Canvas // for the axes' labels
	dots        []rune
	taken       []bool // cells that hold a mark or a label
}

// NewGraph keeps so many columns for the labels on the left, and a row for those below.
func NewGraph(c canvas.Canvas, labelWidth int) Graph {
	g := Graph{Canvas: c.Sub(labelWidth+2, 0, c.W, c.H-1), below: c.From(labelWidth+2, c.H-1)}
	g.left, g.dots, g.taken = c.Sub(0, 0, labelWidth, g.H), make([]rune, g.W*g.H), make([]bool, g.W*g.H)
	c.Sub(labelWidth+1, 0, 1, g.H).Fill(canvas.Faint, "│")
	return g
}

func (g Graph) dot(at Point) (x, y int, inside bool) {
	inside = g.W > 0 && g.H > 0 && at.X >= 0 && at.X <= 1 && at.Y >= 0 && at.Y <= 1
	return int(math.Round(at.X * float64(2*g.W-1))), int(math.Round((1 - at.Y) * float64(4*g.H-1))), inside
}

// Line draws what lies within the graph of a straight line.
func (g Graph) Line(colour canvas.Style, from, to Point) {
	bits := [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}
	steps := max(2*g.W, 4*g.H)
	for step := range steps + 1 {
		t := float64(step) / float64(steps)
		if x, y, inside := g.dot(Point{from.X + t*(to.X-from.X), from.Y + t*(to.Y-from.Y)}); inside {
			cell := &g.dots[y/4*g.W+x/2]
			*cell |= bits[y%4][x%2]
			g.Set(x/2, y/4, colour, string(0x2800+*cell))
		}
	}
}

// VerticalLine draws a line from top to bottom. It goes under the rest, so draw it first.
func (g Graph) VerticalLine(style canvas.Style, share float64) {
	if x, _, inside := g.dot(Point{share, 0}); inside {
		g.Sub(x/2, 0, 1, g.H).Fill(style, "│")
	}
}

// Mark draws one glyph.
func (g Graph) Mark(style canvas.Style, glyph string, at Point) {
	if x, y, inside := g.dot(at); inside {
		g.Set(x/2, y/4, style, glyph)
		g.taken[y/4*g.W+x/2] = true
	}
}

// MarkApart moves a mark sideways, rather than cover an earlier one.
func (g Graph) MarkApart(style canvas.Style, glyph string, at Point) {
	x, y, inside := g.dot(at)
	inward := 1
	if at.X > 0.5 {
		inward = -1
	}
	for x, y = x/2, y/4; inside && x >= 0 && x < g.W; x += inward {
		if !g.taken[y*g.W+x] {
			g.taken[y*g.W+x] = true
			g.Set(x, y, style, glyph)
			return
		}
	}
}

// Label draws text beside a spot, at the nearest place where it touches no mark or
// other label. It prefers one that covers no line either.
func (g Graph) Label(at Point, text ...canvas.Span) {
	x, y, _ := g.dot(at)
	width := canvas.Line(text).Width()
	places := []image.Point{{2, 0}, {-width - 1, 0}, {0, 1}, {1 - width, -1}, {1 - width, 1}, {0, -1}}
	for _, overLines := range []bool{false, true} {
		for _, place := range places {
			if place = place.Add(image.Pt(x/2, y/4)); g.free(place, width, overLines) {
				copy(g.taken[place.Y*g.W+place.X:], slices.Repeat([]bool{true}, width))
				g.Sub(place.X-1, place.Y, width+2, 1).Fill(canvas.Plain, " ")
				g.Spans(place.X, place.Y, text...)
				return
			}
		}
	}
}

// free reports whether text has room at a place, with a space on each side.
func (g Graph) free(at image.Point, width int, overLines bool) bool {
	if at.X < 0 || at.X+width > g.W || at.Y < 0 || at.Y >= g.H {
		return false
	}
	from, to := at.Y*g.W+max(at.X-1, 0), at.Y*g.W+min(at.X+width+1, g.W)
	return !slices.Contains(g.taken[from:to], true) && (overLines || slices.Max(g.dots[from:to]) == 0)
}

// LabelX names a place on the lower axis.
func (g Graph) LabelX(share float64, text string) {
	x, _, _ := g.dot(Point{share, 0})
	width := canvas.Width(text)
	g.below.Row(0).Fit(max(min(x/2-width/2, g.W-width), 0), 0, canvas.Muted.Text(text))
}

// LabelY names a place on the left axis.
func (g Graph) LabelY(share float64, text string) {
	if _, y, inside := g.dot(Point{0, share}); inside {
		g.left.Fit(max(g.left.W-canvas.Width(text), 0), y/4, canvas.Muted.Text(text))
	}
}

// LogScale is a logarithmic axis, by the values at its ends.
type LogScale struct{ From, To float64 }

// Share is how far a value lies along the axis, kept within its ends.
func (s LogScale) Share(value float64) float64 {
	return min(max(math.Log(value/s.From)/math.Log(s.To/s.From), 0), 1)
}

// Decades labels each power of ten on a rising axis.
func (s LogScale) Decades(label func(share float64, text string)) {
	for power := int(math.Ceil(math.Log10(s.From))); math.Pow10(power) <= s.To; power++ {
		label(s.Share(math.Pow10(power)), humanize.Commaf(math.Pow10(power)))
	}
}
