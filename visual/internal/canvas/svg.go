package canvas

import (
	"cmp"
	"fmt"
	"html"
	"image/color"
	"strings"
	"unicode/utf8"

	"charm.land/lipgloss/v2"
)

// A cell's size in a picture. The font's size makes its advance a cell wide.
const (
	cellWidth, cellHeight = 10, 20
	fontSize, baseline    = 16.6, 15
	margin                = 10
)

// SVG draws the frame as a picture. Blocks and rules are drawn as shapes, so
// that they join up whichever font the viewer has.
func (b *Buffer) SVG(theme *Theme) string {
	p := picture{theme: theme, background: cmp.Or[color.Color](theme.background, color.Black), foreground: lipgloss.Color("#dde2ea")}
	if !isDark(p.background) {
		p.foreground = lipgloss.Color("#1d2229")
	}
	width, height := b.width*cellWidth+2*margin, b.height*cellHeight+2*margin
	fmt.Fprintf(&p.out, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" width="%[1]d" height="%[2]d" `+
		`font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace" font-size="%v">`+"\n", width, height, fontSize)
	p.rect(0, 0, float64(width), float64(height), p.background)
	for y := range b.height {
		p.backgrounds(b.row(y), y)
		p.foregrounds(b.row(y), y)
		p.out.WriteByte('\n')
	}
	return p.out.String() + "</svg>\n"
}

type picture struct {
	out                    strings.Builder
	theme                  *Theme
	background, foreground color.Color
}

func (p *picture) colours(style Style) (colour, ground color.Color) {
	colour, ground = cmp.Or(p.theme.colours[style.colour()], p.foreground), cmp.Or(p.theme.tint(style), p.background)
	if p.theme.faint(style) {
		colour = blend(ground, colour, 0.55)
	}
	if style&Reverse != 0 {
		return ground, colour
	}
	return colour, ground
}

// runLength counts the cells from the first on that belong with it.
func runLength(cells []cell, belongs func(cell) bool) int {
	length := 1
	for length < len(cells) && cells[length].style == cells[0].style && belongs(cells[length]) {
		length++
	}
	return length
}

func (p *picture) backgrounds(row []cell, y int) {
	for x := 0; x < len(row); {
		length := runLength(row[x:], func(cell) bool { return true })
		if _, ground := p.colours(row[x].style); ground != p.background {
			p.shape(x, y, length, shape{0, 0, 1, 1}, ground)
		}
		x += length
	}
}

func (p *picture) foregrounds(row []cell, y int) {
	for x := 0; x < len(row); {
		first, length := row[x], 1
		colour, ground := p.colours(first.style)
		shapes, density := shapesOf(first.glyph)
		switch {
		case len(shapes) == 1 && shapes[0].width == 1:
			length = runLength(row[x:], func(c cell) bool { return c == first })
		case shapes == nil && first.glyph != " ":
			length = runLength(row[x:], func(c cell) bool {
				return c.glyph == "" || len(first.glyph) == 1 && len(c.glyph) == 1 && c.glyph != " "
			})
			p.text(x, y, row[x:x+length], colour)
		}
		for _, part := range shapes {
			p.shape(x, y, length, part, blend(ground, colour, density))
		}
		x += length
	}
}

func (p *picture) text(x, y int, word []cell, colour color.Color) {
	fmt.Fprintf(&p.out, `<text x="%d" y="%d" fill="%s"`, margin+x*cellWidth, margin+y*cellHeight+baseline, opaque(colour).Hex())
	if len(word) > 1 {
		fmt.Fprintf(&p.out, ` textLength="%d"`, len(word)*cellWidth)
	}
	for i, attribute := range []string{` font-weight="bold"`, ` font-style="italic"`, ` text-decoration="underline"`} {
		if word[0].style&(Bold<<i) != 0 {
			p.out.WriteString(attribute)
		}
	}
	p.out.WriteByte('>')
	for _, c := range word {
		p.out.WriteString(html.EscapeString(c.glyph))
	}
	p.out.WriteString("</text>")
}

// shape is a rectangle in fractions of a cell.
type shape struct{ left, top, width, height float64 }

func (p *picture) shape(x, y, cells int, s shape, fill color.Color) {
	p.rect(margin+(float64(x)+s.left)*cellWidth, margin+(float64(y)+s.top)*cellHeight,
		float64(cells)*s.width*cellWidth, s.height*cellHeight, fill)
}

func (p *picture) rect(x, y, width, height float64, fill color.Color) {
	fmt.Fprintf(&p.out, `<rect x="%.6g" y="%.6g" width="%.6g" height="%.6g" fill="%s"/>`, x, y, width, height, opaque(fill).Hex())
}

var (
	armLeft, armRight = shape{0, 0.5, 0.6, 0.05}, shape{0.5, 0.5, 0.5, 0.05}
	armUp, armDown    = shape{0.5, 0, 0.1, 0.55}, shape{0.5, 0.5, 0.1, 0.5}

	outlines = map[rune][]shape{
		'─': {{0, 0.5, 1, 0.05}}, '━': {{0, 0.45, 1, 0.15}}, '│': {{0.5, 0, 0.1, 1}}, '┃': {{0.4, 0, 0.3, 1}},
		'┌': {armRight, armDown}, '┐': {armLeft, armDown}, '└': {armRight, armUp}, '┘': {armLeft, armUp},
		'├': {armUp, armDown, armRight}, '┤': {armUp, armDown, armLeft},
		'┬': {armLeft, armRight, armDown}, '┴': {armLeft, armRight, armUp}, '┼': {armLeft, armRight, armUp, armDown},
		'▀': {{0, 0, 1, 0.5}}, '▐': {{0.5, 0, 0.5, 1}}, '▔': {{0, 0, 1, 0.125}},
	}
)

// shapesOf gives the rectangles of a block or rule, and their opacity.
func shapesOf(glyph string) (shapes []shape, density float64) {
	switch r, _ := utf8.DecodeRuneInString(glyph); {
	case r >= '▁' && r <= '█':
		height := float64(r-'▁'+1) / 8
		return []shape{{0, 1 - height, 1, height}}, 1
	case r >= '▉' && r <= '▏':
		return []shape{{0, 0, float64('▏'-r+1) / 8, 1}}, 1
	case r >= '░' && r <= '▓':
		return []shape{{0, 0, 1, 1}}, float64(r-'░'+1) / 4
	default:
		return outlines[r], 1
	}
}
