// Package report writes runs and benchmarks as text for a terminal. It writes
// colour, which a colorprofile.Writer takes out where it is not wanted.
package report

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"warpstep/sim/finding"
)

// width is where prose wraps and source lines are cut.
const width = 80

// Only the terminal's own sixteen colours are used, so any theme reads well.
var (
	plain = ansi.Style{}
	bold  = ansi.Style{}.Bold()
	faint = ansi.Style{}.Faint()
	good  = ansi.Style{}.Bold().ForegroundColor(ansi.Green)
	bad   = ansi.Style{}.Bold().ForegroundColor(ansi.Red)
	wary  = ansi.Style{}.Bold().ForegroundColor(ansi.Yellow)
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
	var p page
	p.prose(span{plain, label}, text)
	return p.String()
}

// span is text in one style. All that is written passes through Safe.
type span struct {
	style ansi.Style
	text  string
}

type page struct{ strings.Builder }

func (p *page) line(spans ...span) {
	for _, s := range spans {
		if len(s.style) == 0 {
			p.WriteString(Safe(s.text))
		} else {
			p.WriteString(s.style.Styled(Safe(s.text)))
		}
	}
	p.WriteByte('\n')
}

func (p *page) heading(title, remark string) {
	p.line()
	switch {
	case remark == "":
		p.line(span{bold, title})
	case ansi.StringWidth(title+"  "+remark) > width:
		p.line(span{bold, title})
		p.line(span{faint, "  " + remark})
	default:
		p.line(span{bold, title}, span{faint, "  " + remark})
	}
}

// prose wraps text to the right of a label.
func (p *page) prose(label span, text string) {
	indent := ansi.StringWidth(label.text)
	// Wrap would break after any hyphen, and so within a flag or a negative number.
	const noBreakHyphen = "\u2011"
	wrapped := ansi.Wrap(strings.ReplaceAll(Safe(text), "-", noBreakHyphen), width-indent, "")
	for line := range strings.SplitSeq(strings.ReplaceAll(wrapped, noBreakHyphen, "-"), "\n") {
		p.line(label, span{plain, strings.TrimRight(line, " ")})
		label = span{plain, strings.Repeat(" ", indent)}
	}
}

// fact is one labelled row of a summary, if there is anything to say.
func (p *page) fact(label, text string) {
	if text != "" {
		p.prose(span{faint, fmt.Sprintf("  %-12s", label)}, text)
	}
}

func (p *page) flush(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

// count spells a number of things: "1 block", "1,024 blocks".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return finding.Count(n) + " " + noun + "s"
}
