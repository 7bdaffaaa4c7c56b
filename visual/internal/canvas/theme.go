package canvas

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/lucasb-eyer/go-colorful"
)

// Theme gives styles their colours. It is not for concurrent use.
type Theme struct {
	inks       [inks]color.Color // nil is the terminal's own foreground
	background color.Color       // nil when unknown, and then nothing is washed
	greys      bool              // 256 colours have no faint tints, and would turn them teal
	codes      map[Style]string
}

// palette holds each ink for a dark and a light background, and as one of the
// terminal's own 16 colours, which suit whatever background it has.
var palette = [inks]struct {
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
	for ink := Muted; ink < inks && profile >= colorprofile.ANSI; ink++ {
		switch {
		case theme.background == nil:
			theme.inks[ink] = palette[ink].basic
		case isDark(background):
			theme.inks[ink] = lipgloss.Color(palette[ink].dark)
		default:
			theme.inks[ink] = lipgloss.Color(palette[ink].light)
		}
		if theme.greys && theme.background != nil && ink <= Faint {
			theme.inks[ink] = color.GrayModel.Convert(theme.inks[ink])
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
	return t.background == nil && (style.ink() == Muted || style.ink() == Faint)
}

// wash is the style's background, or nil.
func (t *Theme) wash(style Style) color.Color {
	if t.background == nil || style.wash() == Plain {
		return nil
	}
	wash := blend(t.background, t.inks[style.wash()], 0.17)
	if t.greys {
		return color.GrayModel.Convert(wash)
	}
	return wash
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
	if ink := t.inks[style.ink()]; ink != nil {
		sequence = sequence.ForegroundColor(ink)
	}
	if wash := t.wash(style); wash != nil {
		sequence = sequence.BackgroundColor(wash)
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
