package course

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/lessons"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/picture"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

// code is the kernel's source and its diff, with a tour of notes.
type code struct {
	staticStep
	note    int
	flipped bool // the student wants the diff where it starts hidden, or the reverse
	pane    codePane
	notes   scroller
	pic     pictureView
	counts  pictureView // under a short listing
}

// maxDropped is the longest diff that is shown unasked. A longer one is a new kernel, and reads better whole.
const maxDropped = 12

func newCode(l *lesson) step {
	c := &code{staticStep: staticStep{l}, pic: l.pictureView(l.Picture)}
	if l.Study == "" && l.Picture != lessons.Traffic {
		c.counts = l.pictureView(lessons.Traffic)
	}
	c.pane.pick = func(line int) tea.Cmd {
		if i := slices.IndexFunc(l.Notes, func(n lessons.Note) bool { return n.Hold(line) }); i >= 0 {
			return c.goTo(i)
		}
		return nil
	}
	return c
}

func (c *code) current() lessons.Note {
	if len(c.Notes) == 0 {
		return lessons.Note{}
	}
	return c.Notes[c.note]
}

func (c *code) text() string { return c.current().Prose.Text(nil) }

func (c *code) goTo(note int) tea.Cmd {
	c.note, c.notes.first = arith.Clamp(note, len(c.Notes)), 0
	return nil
}

func (c *code) Keys() []shell.Key {
	next := c.continueKey()
	if c.note+1 < len(c.Notes) {
		next = shell.Bind("enter", "next note", func() tea.Cmd { return c.goTo(c.note + 1) }, "enter")
	}
	other := "diff"
	if c.pane.diff {
		other = "source"
	}
	return slices.Concat([]shell.Key{
		next,
		shell.Bind("d", other, func() tea.Cmd { c.flipped = !c.flipped; return nil }, "d").Explain("show, hide the dropped lines").When(c.Before != nil),
	}, c.pane.keys(), []shell.Key{
		shell.Pair("←/→", "note", func(delta int) tea.Cmd { return c.goTo(c.note + delta) }, "left", "right").When(len(c.Notes) > 1),
	})
}

// Draw lists all the notes if there is room beside the source or below it, and otherwise shows the current one.
func (c *code) Draw(area canvas.Canvas) {
	const codeWidth, minNotesRows = 100, 7
	if area = margins(area); c.listing == nil {
		return
	}
	c.pane.diff = (c.listing.removed <= maxDropped) != c.flipped
	source := func(room canvas.Canvas) canvas.Canvas { return c.pane.draw(room, c.listing, c.current().Lines) }
	switch {
	case len(c.Notes) == 0:
		c.pane.drawWithPicture(area, c.listing, lessons.Lines{}, &c.pic)
	case area.W >= codeWidth+columnGap+picture.MinWidth:
		left, right := area.SplitLeft(codeWidth, columnGap)
		c.counts.drawIfRoom(source(left))
		c.pic.drawIfRoom(c.drawAllNotes(right))
	case area.H-len(c.listing.wrapped(area.W, c.pane.diff))-2 >= minNotesRows:
		c.pic.drawIfRoom(c.drawAllNotes(source(area)))
	default:
		text := wrapProse(c.current().Prose, c.facts(), area.W-gutter)
		above, below := area.SplitBottom(min(max(len(text), 3), area.H/3)+1, area.H/28)
		source(above)
		c.notes.draw(widget.Section(below, place(c.current()), canvas.Muted.Textf("note %d/%d", c.note+1, len(c.Notes))), text)
	}
}

func place(n lessons.Note) string {
	switch n.First {
	case 0:
		return "The kernel"
	case n.Last:
		return fmt.Sprint("Line ", n.First)
	}
	return fmt.Sprintf("Lines %d–%d", n.First, n.Last)
}

// drawAllNotes lists the notes, from the current one on if not all fit, and returns the room below them.
func (c *code) drawAllNotes(area canvas.Canvas) canvas.Canvas {
	const labelWidth = 17
	body := widget.Section(area, "Notes")
	var all []canvas.Line
	var owners []int
	for i, note := range c.Notes {
		label := canvas.Muted.Textf("  %-*s", labelWidth-2, place(note))
		if i == c.note {
			label = (canvas.Accent | canvas.Bold).Textf("▶ %-*s", labelWidth-2, place(note))
		}
		lines := wrapProse(note.Prose, c.facts(), body.W-labelWidth-gutter)
		if body.H >= 3*len(c.Notes) {
			lines = append(lines, nil)
		}
		all, owners = append(all, labelled(label, lines)...), append(owners, slices.Repeat([]int{i}, len(lines))...)
	}
	if first := slices.Index(owners, c.note); len(all) > body.H {
		all, owners = all[first:], owners[first:]
	}
	list, rest := body.SplitTop(len(all), 0)
	c.notes.draw(list, all)
	list.OnClick(func(_, y int) tea.Cmd { return c.goTo(owners[y+c.notes.first]) })
	return rest
}
