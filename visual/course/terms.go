package course

import (
	"regexp"
	"strings"

	"warpstep/lessons"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// mentioned parts the terms that a text uses from the others.
func mentioned(terms []lessons.Page, text string) (used, others []lessons.Page) {
	words := wordsOf(text)
	for _, term := range terms {
		if strings.Contains(words, wordsOf(term.Title)) {
			used = append(used, term)
		} else {
			others = append(others, term)
		}
	}
	return used, others
}

var betweenWords = regexp.MustCompile(`s?[^\pL\d]+`)

// wordsOf drops case, plurals and punctuation, and leaves a space round each word.
func wordsOf(text string) string {
	return betweenWords.ReplaceAllString(" "+strings.ToLower(text)+" ", " ")
}

// drawTerms spends spare room on the glossary's entries for some text, as many as fit whole. It leaves out
// those of the pages above, and any in bold, which the text itself is explaining or asking about.
func (l *lesson) drawTerms(c canvas.Canvas, prose lessons.Prose, above ...lessons.Page) {
	const leastRows = 5
	if c.H < leastRows {
		return
	}
	var earlier lessons.Prose
	for _, page := range above {
		earlier = append(earlier, page.Prose...)
	}
	used, _ := mentioned(l.course.options.Course.Glossary, prose.Text(nil))
	_, unknown := mentioned(used, earlier.Text(nil)+boldText(prose))
	var lines []canvas.Line
	for _, term := range unknown {
		entry := canvas.Wrap(min(c.W, measure)-gutter, canvas.Bold.Text(term.Title+": "), canvas.Muted.Text(strings.TrimSpace(term.Prose.Text(nil))))
		if len(lines)+len(entry) < c.H {
			lines = append(lines, entry...)
		}
	}
	if len(lines) > 0 {
		widget.Lines(widget.Section(c, "Terms"), lines)
	}
}

func boldText(prose lessons.Prose) string {
	var bold []string
	for _, block := range prose {
		for _, span := range block.Spans {
			if span.Emphasis == lessons.Strong {
				bold = append(bold, span.Text)
			}
		}
	}
	return strings.Join(bold, " ")
}
