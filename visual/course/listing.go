package course

import (
	"slices"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"warpstep/lessons"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

// listing is a kernel's highlighted source, with the lines that it dropped from the kernel before.
type listing struct {
	name, before   string
	rows           []row
	added, removed int
}

type row struct {
	number int // in the kernel; 0 for a dropped line
	change udiff.OpKind
	code   canvas.Line
}

func listFile(name, source string) *listing {
	l := &listing{name: name}
	for i, code := range widget.HighlightFile(name, source) {
		l.rows = append(l.rows, row{i + 1, udiff.Equal, code})
	}
	return l
}

// newListing marks what changed since the kernel before, which may be nil.
func newListing(kernel, before *lessons.Kernel) *listing {
	l := listFile(kernel.Name, kernel.Source)
	if kernel.Builtin {
		l.name += ".cu"
	}
	if before == nil {
		return l
	}
	l.before = before.Name
	old, kept := widget.Highlight(before.Source), l.rows
	l.rows = nil
	// Edits replace whole lines, and come in order.
	shift := 0
	for _, edit := range udiff.Lines(before.Source, kernel.Source) {
		from, to, count := countLines(before.Source[:edit.Start]), countLines(before.Source[:edit.End]), countLines(edit.New)
		start := min(from+shift, len(kept))
		l.rows = append(l.rows, kept[len(l.rows)-l.removed:start]...)
		l.replace(old[min(from, len(old)):min(to, len(old))], kept[start:min(start+count, len(kept))])
		shift += count - (to - from)
	}
	l.rows = append(l.rows, kept[len(l.rows)-l.removed:]...)
	return l
}

func countLines(text string) (count int) {
	for range strings.Lines(text) {
		count++
	}
	return count
}

// replace appends one change. Where it is line for line, what differs within each is marked.
func (l *listing) replace(dropped []canvas.Line, added []row) {
	first := len(l.rows)
	for _, code := range dropped {
		l.rows = append(l.rows, row{0, udiff.Delete, code})
	}
	for i, r := range added {
		if r.change = udiff.Insert; len(dropped) == len(added) {
			l.rows[first+i].code, r.code = markDifferences(dropped[i], r.code), markDifferences(r.code, dropped[i])
		}
		l.rows = append(l.rows, r)
	}
	l.added, l.removed = l.added+len(added), l.removed+len(dropped)
}

// markDifferences underlines the few tokens in which a line differs from another.
func markDifferences(line, other canvas.Line) canvas.Line {
	if len(line) != len(other) || len(line) < 4 {
		return line
	}
	marked := slices.Clone(line)
	for i := range marked {
		if marked[i].Text != other[i].Text {
			marked[i].Style |= canvas.Bold | canvas.Underline
		}
	}
	return marked
}

// gutter is the columns for a line's number, its sign and a space.
func (l *listing) gutter() int { return len(strconv.Itoa(len(l.rows)-l.removed)) + 2 }
