package canvas

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/lucasb-eyer/go-colorful"
)

// Style says what a cell means, and leaves its colours to the Theme. It is one
// colour, joined by | to any attributes.
type Style uint16

// The colours.
const (
	Plain  Style = iota
	Muted        // labels and secondary text
	Faint        // rules, grids and what is absent
	Accent       // the current thing, and keys
	Good
	Warn
	Bad
	MatrixA
	MatrixB
	MatrixC
	Lane // the selected lane, in every panel
	Keyword
	Literal
	colourCount
)

// The attributes. Unlike colours, they survive NO_COLOR.
const (
	Bold Style = 1 << (2*colourBits + iota)
	Italic
	Underline
	Reverse
)

const (
	colourBits = 4
	colourMask = 1<<colourBits - 1
)

// On puts the style on a pale tint of another's colour; Plain is no tint. Terminals
// with few colours show none, so a tint must only repeat what glyphs also say.
func (s Style) On(tint Style) Style { return s&^(colourMask<<colourBits) | tint.colour()<<colourBits }

func (s Style) colour() Style { return s & colourMask }
func (s Style) tint() Style   { return s >> colourBits & colourMask }

// Theme gives styles their colours. It is not for concurrent use.
type Theme struct {
	colours    [colourCount]color.Color // nil is the terminal's own foreground
	background color.Color              // nil when unknown, and then nothing is tinted
	greys      bool                     // 256 colours have no faint tints, and would turn them teal
	codes      map[Style]string
}

// palette holds each colour for a dark and a light background, and as one of the
// terminal's own 16 colours, which suit whatever background it has.
var palette = [colourCount]struct {
	dark, light string
	basic       color.Color
}{
	Muted:   {"#939cab", "#5b6472", nil},
	Faint:   {"#505866", "#aab1bc", nil},
	Accent:  {"#6cb2ff", "#0a5fd1", ansi.Blue},
	Good:    {"#6fd08c", "#177a3a", ansi.Green},
	Warn:    {"#ecc55e", "#8f6400", ansi.Yellow},
	Bad:     {"#ff7570", "#c81330", ansi.Red},
	MatrixA: {"#4fd1d9", "#067d8a", ansi.Cyan},
	MatrixB: {"#f5a35c", "#b26200", ansi.Yellow},
	MatrixC: {"#b49cff", "#6c43d4", ansi.Blue},
	Lane:    {"#ff7ad1", "#c8168a", ansi.Magenta},
	Keyword: {"#c3a6f5", "#7a3fc0", ansi.Magenta},
	Literal: {"#e5b487", "#9c4e0c", ansi.Cyan},
}

// NewTheme suits a terminal. The background is nil until the terminal has told
// it, which some never do; its own 16 colours serve meanwhile.
func NewTheme(profile colorprofile.Profile, background color.Color) *Theme {
	theme := &Theme{greys: profile == colorprofile.ANSI256, codes: map[Style]string{}}
	if profile >= colorprofile.ANSI256 {
		theme.background = background
	}
	for colour := Muted; colour < colourCount && profile >= colorprofile.ANSI; colour++ {
		switch {
		case theme.background == nil:
			theme.colours[colour] = palette[colour].basic
		case isDark(background):
			theme.colours[colour] = lipgloss.Color(palette[colour].dark)
		default:
			theme.colours[colour] = lipgloss.Color(palette[colour].light)
		}
		if theme.greys && theme.background != nil && colour <= Faint {
			theme.colours[colour] = color.GrayModel.Convert(theme.colours[colour])
		}
	}
	return theme
}

// Dark is the theme of a picture on a dark ground.
func Dark() *Theme { return NewTheme(colorprofile.TrueColor, lipgloss.Color("#14171c")) }

// Light is the theme of a picture on white.
func Light() *Theme { return NewTheme(colorprofile.TrueColor, color.White) }

// Monochrome is the theme under NO_COLOR.
func Monochrome() *Theme { return NewTheme(colorprofile.ASCII, nil) }

// faint reports whether the style recedes by an attribute, for want of a grey.
func (t *Theme) faint(style Style) bool {
	return t.background == nil && (style.colour() == Muted || style.colour() == Faint)
}

// tint is the style's background, or nil.
func (t *Theme) tint(style Style) color.Color {
	if t.background == nil || style.tint() == Plain {
		return nil
	}
	tint := blend(t.background, t.colours[style.tint()], 0.17)
	if t.greys {
		return color.GrayModel.Convert(tint)
	}
	return tint
}

// code is the escape sequence that replaces any other style with this one.
func (t *Theme) code(style Style) string {
	code, cached := t.codes[style]
	if !cached {
		code = t.sequence(style).String()
		t.codes[style] = code
	}
	return code
}

func (t *Theme) sequence(style Style) ansi.Style {
	sequence := ansi.Style{}.Reset()
	if colour := t.colours[style.colour()]; colour != nil {
		sequence = sequence.ForegroundColor(colour)
	}
	if tint := t.tint(style); tint != nil {
		sequence = sequence.BackgroundColor(tint)
	}
	if t.faint(style) {
		sequence = sequence.Faint()
	}
	if style&Bold != 0 {
		sequence = sequence.Bold()
	}
	if style&Italic != 0 {
		sequence = sequence.Italic(true)
	}
	if style&Underline != 0 {
		sequence = sequence.Underline(true)
	}
	if style&Reverse != 0 {
		sequence = sequence.Reverse(true)
	}
	return sequence
}

func opaque(c color.Color) colorful.Color {
	converted, _ := colorful.MakeColor(c)
	return converted
}

func blend(from, to color.Color, share float64) color.Color {
	return opaque(from).BlendRgb(opaque(to), share)
}

func isDark(c color.Color) bool {
	lightness, _, _ := opaque(c).Lab()
	return lightness < 0.5
}
