// Package page lays out text for a terminal. It writes
// colour, which a colorprofile.Writer takes out where it is not wanted.
package page

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"warpstep/sim/finding"
)

// Width is where Prose wraps and source lines are cut.
const Width = 80

// Style is a colour and a weight.
type Style ansi.Style

// Of is a text in this style.
func (s Style) Of(text string) Span { return Span{s, text} }

// Only the terminal's own sixteen colours are used, so any theme reads well.
var (
	Plain = Style(ansi.Style{})
	Bold  = Style(ansi.Style{}.Bold())
	Faint = Style(ansi.Style{}.Faint())
	Good  = Style(ansi.Style{}.Bold().ForegroundColor(ansi.Green))
	Bad   = Style(ansi.Style{}.Bold().ForegroundColor(ansi.Red))
	Wary  = Style(ansi.Style{}.Bold().ForegroundColor(ansi.Yellow))
)

// Safe makes text harmless to a terminal. Line ends stay, tabs become spaces, and
// other control and direction characters become a replacement mark.
func Safe(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text))
}

// Wrap is text made Safe, and wrapped to the right of a label.
func Wrap(label, text string) string {
	var p Page
	p.Prose(Span{Plain, label}, text)
	return p.String()
}

// Span is text in one style. All that is written passes through Safe.
type Span struct {
	style Style
	text  string
}

// Page is text that is being written.
type Page struct{ strings.Builder }

// Line writes one line.
func (p *Page) Line(spans ...Span) {
	for _, s := range spans {
		if len(s.style) == 0 {
			p.WriteString(Safe(s.text))
		} else {
			p.WriteString(ansi.Style(s.style).Styled(Safe(s.text)))
		}
	}
	p.WriteByte('\n')
}

// Heading starts a section.
func (p *Page) Heading(title, remark string) {
	p.Line()
	switch {
	case remark == "":
		p.Line(Span{Bold, title})
	case ansi.StringWidth(title+"  "+remark) > Width:
		p.Line(Span{Bold, title})
		p.Line(Span{Faint, "  " + remark})
	default:
		p.Line(Span{Bold, title}, Span{Faint, "  " + remark})
	}
}

// Prose wraps text to the right of a label.
func (p *Page) Prose(label Span, text string) {
	indent := ansi.StringWidth(label.text)
	// Wrap would break after any hyphen, and so within a flag or a negative number.
	const noBreakHyphen = "\u2011"
	wrapped := ansi.Wrap(strings.ReplaceAll(Safe(text), "-", noBreakHyphen), Width-indent, "")
	for line := range strings.SplitSeq(strings.ReplaceAll(wrapped, noBreakHyphen, "-"), "\n") {
		p.Line(label, Span{Plain, strings.TrimRight(line, " ")})
		label = Span{Plain, strings.Repeat(" ", indent)}
	}
}

// Fact is one labelled row of a summary, if there is anything to say.
func (p *Page) Fact(label, text string) {
	if text != "" {
		p.Prose(Span{Faint, Columns(-12).Row(label)}, text)
	}
}

// Table lays out rows in columns of fixed widths, so that each can be written as it comes.
type Table struct {
	Indent, Gap string
	Widths      []int // in cells. A negative one aligns to the left, as in fmt
}

// Columns is the usual Table of a report.
func Columns(widths ...int) Table { return Table{"  ", " ", widths} }

// Row pads each cell to its column. A wider one is kept whole, as is any beyond the last column.
func (t Table) Row(cells ...string) string {
	padded := make([]string, len(cells))
	for i, cell := range cells {
		if padded[i] = Safe(cell); i >= len(t.Widths) {
			continue
		}
		width := t.Widths[i]
		if padding := strings.Repeat(" ", max(0, max(width, -width)-ansi.StringWidth(padded[i]))); width < 0 {
			padded[i] += padding
		} else {
			padded[i] = padding + padded[i]
		}
	}
	return t.Indent + strings.Join(padded, t.Gap)
}

// Flush writes the page out.
func (p *Page) Flush(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

// Count spells a number of things: "1 block", "1,024 blocks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return finding.Count(n) + " " + noun + "s"
}

// Percent spells a share.
func Percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// Significant keeps three digits, or all those before the point.
func Significant(value float64) string {
	if value >= 99.95 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%#.3g", value)
}

// Milliseconds spells a time.
func Milliseconds(time float64) string { return Significant(time) + " ms" }

// Bar is so many cells long, to an eighth, and shows a mark that it falls short of.
func Bar(cells float64, mark int) []Span {
	eighths := max(1, int(8*cells+0.5))
	text := strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
	if gap := mark - ansi.StringWidth(text); gap >= 0 {
		return []Span{{Good, text}, {Faint, strings.Repeat(" ", gap) + "│"}}
	}
	return []Span{{Good, text}}
}
