package demo

import (
	"fmt"
	"slices"
	"strings"

	"warpstep/visual/internal/canvas"
)

// figure is a number in large type.
type figure struct {
	text         string // of the letters in font
	style        canvas.Style
	unit, origin string
}

// What a figure shows in place of a number.
const (
	pendingText = "..."
	absentText  = "-"
	hiddenText  = "?"
)

// timedFigure shows a speed, or why there is none.
func (l *runner) timedFigure(speed result[float64], unit string) figure {
	switch {
	case l.card() == "":
		return figure{absentText, canvas.Faint, unit, "needs a GPU"}
	case speed.err != nil:
		return figure{absentText, canvas.Bad, unit, "failed"}
	case !speed.ready:
		return figure{pendingText, canvas.Faint, unit, "timing"}
	}
	return figure{brief(speed.value), canvas.Accent, unit, "measured"}
}

// brief spells a number in at most four digits.
func brief(value float64) string {
	switch {
	case value >= 9999.5:
		return fmt.Sprintf("%.0fk", value/1000)
	case value >= 99.95 || value == float64(int(value)):
		return fmt.Sprintf("%.0f", value)
	case value >= 0.995:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

func (f figure) caption() canvas.Line {
	caption := canvas.Line{canvas.Bold.Text(f.unit)}
	if f.origin != "" {
		caption = append(caption, canvas.Muted.Text(" · "+f.origin))
	}
	return caption
}

// drawFigures spreads figures over a row. Each has the same room, so that they
// keep still as they change, unless one needs more to stand clear of the next.
func drawFigures(c canvas.Canvas, figures []figure, scale int, hidden bool) {
	figures = slices.Clone(figures)
	widths, spare := make([]int, len(figures)), c.W
	for i := range figures {
		if hidden && figures[i].text != absentText {
			figures[i].text, figures[i].style = hiddenText, canvas.Accent
		}
		widths[i] = max(digitsWidth(figures[i].text, scale), figures[i].caption().Width(), c.W/(len(figures)+1))
		spare -= widths[i]
	}
	gap := spare / len(figures)
	x := gap / 2
	for i, f := range figures {
		column := c.Sub(x, 0, widths[i], c.H)
		drawDigits(column.From((column.W-digitsWidth(f.text, scale))/2, 0), f.text, f.style, scale)
		column.Centre(c.H-1, f.caption()...)
		x += widths[i] + gap
	}
}

// font has a letter for each of fontLetters, seven dots high.
const (
	fontLetters = "0123456789.-?%k×"
	font        = `
.###. ..#.. .###. ####. ...#. ##### .###. ##### .###. .###. . ..... .###. ##..# #... .....
#...# .##.. #...# ....# ..##. #.... #.... ....# #...# #...# . ..... #...# ##..# #... .....
#...# ..#.. ....# ....# .#.#. ####. #.... ...#. #...# #...# . ..... ....# ...#. #..# #...#
#...# ..#.. ..##. .###. #..#. ....# ####. ..#.. .###. .#### . ##### ..##. ..#.. #.#. .#.#.
#...# ..#.. .#... ....# ##### ....# #...# .#... #...# ....# . ..... ..#.. .#... ##.. ..#..
#...# ..#.. #.... ....# ...#. #...# #...# .#... #...# ....# . ..... ..... #..## #.#. .#.#.
.###. .###. ##### ####. ...#. .###. .###. .#... .###. .###. # ..... ..#.. #..## #..# #...#`
	fontHeight = 7
)

var letters = func() map[rune][]string {
	letters := map[rune][]string{}
	for row := range strings.Lines(strings.TrimSpace(font)) {
		for i, letter := range []rune(fontLetters) {
			letters[letter] = append(letters[letter], strings.Fields(row)[i])
		}
	}
	return letters
}()

// digitRows is the height of large type. A dot is a column wide and half a row high, times the scale.
func digitRows(scale int) int { return (fontHeight*scale + 2) / 2 }

func digitsWidth(text string, scale int) (columns int) {
	for _, letter := range text {
		columns += (len(letters[letter][0]) + 1) * scale
	}
	return columns - scale
}

func drawDigits(c canvas.Canvas, text string, style canvas.Style, scale int) {
	left := 0
	for _, letter := range text {
		dots := letters[letter]
		dot := func(x, half int) int {
			if half/scale < fontHeight && dots[half/scale][x/scale] == '#' {
				return 1
			}
			return 0
		}
		for x := range len(dots[0]) * scale {
			for y := range digitRows(scale) {
				if halves := dot(x, 2*y) + 2*dot(x, 2*y+1); halves != 0 {
					c.Set(left+x, y, style, [...]string{1: "▀", "▄", "█"}[halves])
				}
			}
		}
		left += (len(dots[0]) + 1) * scale
	}
}
