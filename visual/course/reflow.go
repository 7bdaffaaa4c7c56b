package course

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"warpstep/visual/internal/canvas"
)

// wrappedRow is a row of the pane: all of a line, or a part.
type wrappedRow struct {
	row
	continued bool
}

// wrapped breaks the rows that are wider than a pane, as their author might have.
func (l *listing) wrapped(paneWidth int, diff bool) (rows []wrappedRow) {
	width := paneWidth - l.gutter() - 1
	shown := slices.DeleteFunc(slices.Clone(l.rows), func(r row) bool { return r.change == udiff.Delete && !diff })
	for i := range shown {
		r := shown[i] // which reflow may have added to
		switch lead, _ := r.comment(); {
		case r.code.Width() <= width:
			rows = append(rows, wrappedRow{row: r})
		case lead != "" && len(lead) < width/2:
			rows = append(rows, reflow(shown[i:], width)...)
		default:
			rows = append(rows, r.broken(width)...)
		}
	}
	return rows
}

// broken wraps a row of code under its own indentation. A comment at its end gets a row of its own.
func (r row) broken(width int) (rows []wrappedRow) {
	margin := strings.Repeat(" ", min(indentOf(r.code), width/4))
	code, comment := squeezed(unindented(r.code)), canvas.Line(nil)
	if before, _, found := strings.Cut(code.String(), " // "); found && len(margin)+code.Width() > width {
		_, comment = code.Cut(canvas.Width(before) + 1)
		code, _ = code.Cut(canvas.Width(strings.TrimRight(before, " ")))
	}
	head, rest := code.Cut(breakAt(code, width-len(margin)))
	for i, line := range slices.Concat(
		hang(canvas.Plain.Text(margin), width, head...),
		hang(canvas.Faint.Text(margin+"  ↪ "), width, unindented(rest)...),
		hang(canvas.Plain.Text(margin+"    "), width, comment...),
	) {
		rows = append(rows, wrappedRow{row{r.number, r.change, line}, i > 0})
	}
	return rows
}

// breakAt is the columns of some code that stay in its first row: up to the end of a clause, or else of a word.
func breakAt(code canvas.Line, width int) int {
	if code.Width() <= width {
		return width
	}
	fitting, _ := code.Cut(width + 1)
	text := fitting.String()
	end := max(strings.LastIndex(text, ", "), strings.LastIndex(text, ") "), strings.LastIndex(text, "; ")) + 1
	if end < len(text)/3 {
		end = strings.LastIndex(text, " ")
	}
	if end <= 0 {
		return width
	}
	return canvas.Width(text[:end])
}

func indentOf(code canvas.Line) int {
	text := code.String()
	return len(text) - len(strings.TrimLeft(text, " "))
}

func unindented(code canvas.Line) canvas.Line {
	_, code = code.Cut(indentOf(code))
	return code
}

var alignment = regexp.MustCompile(`   +`)

// squeezed drops the spaces that line a row up with its neighbours.
func squeezed(code canvas.Line) canvas.Line {
	code = slices.Clone(code)
	for i := range code {
		code[i].Text = alignment.ReplaceAllString(code[i].Text, "  ")
	}
	return code
}

// comment splits a row that is all prose comment into what leads up to its text, and the text. Other rows have neither.
func (r row) comment() (lead, text string) {
	indent, text, found := strings.Cut(r.code.String(), "// ")
	if !found || strings.TrimSpace(indent) != "" || strings.HasPrefix(text, "launch:") {
		return "", ""
	}
	return indent + "// ", text
}

// reflow wraps the first of some rows, a comment that is too wide. If the
// sentence goes on in the next row, the words left over are moved to that.
func reflow(rows []row, width int) (wrapped []wrappedRow) {
	lead, text := rows[0].comment()
	parts := canvas.Wrap(width-len(lead), canvas.Muted.Text(text))
	if last := len(parts) - 1; last > 0 && len(rows) > 1 && (rows[1].change == udiff.Delete) == (rows[0].change == udiff.Delete) {
		if nextLead, next := rows[1].comment(); nextLead == lead && !strings.HasSuffix(text, ".") {
			rows[1].code, parts = canvas.Line{canvas.Muted.Text(lead + parts[last].String() + " " + next)}, parts[:last]
		}
	}
	for i, part := range parts {
		wrapped = append(wrapped, wrappedRow{row{rows[0].number, rows[0].change, append(canvas.Line{canvas.Muted.Text(lead)}, part...)}, i > 0})
	}
	return wrapped
}
