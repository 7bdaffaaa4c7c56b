package course

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/lessons"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/picture"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

const (
	columnGap = 3
	// besideWidth is the least in which text stands beside its picture.
	besideWidth = 40 + columnGap + picture.LeastWidth
)

// textWidth is the columns for the text of a page with a picture.
func textWidth(width int) int {
	if width < besideWidth {
		return width
	}
	return min(max(width/3+1, 40), 76)
}

// divide finds room for some lines of text and their picture: side by side, or the text
// on top. There it scrolls, rather than leave the picture fewer than its least rows.
func divide(c canvas.Canvas, lines, leastRows int) (text, art canvas.Canvas) {
	if c.W >= besideWidth {
		return c.SplitLeft(textWidth(c.W), columnGap)
	}
	return c.SplitTop(min(lines, c.H-leastRows-min(leastRows, 1)), 1)
}

// figure is one of a lesson's pictures on the screen.
type figure struct {
	lab    *lab
	lesson *lessons.Lesson
	name   lessons.Picture
	turn   int
}

func (f *figure) leastRows() int {
	if f.name == "" {
		return 0
	}
	return picture.LeastHeight
}

func (f *figure) turnBy(delta int) tea.Cmd {
	f.turn += delta
	return nil
}

func (f *figure) key() shell.Key {
	knob := picture.Knob(f.name)
	return shell.Pair("space", "next "+knob, f.turnBy, "backspace", "space").Explain("turn the picture; backspace back").When(knob != "")
}

func (f *figure) draw(c canvas.Canvas) {
	data := f.lab.data[f.lesson]
	if slices.Contains(lessons.Subjects[f.lesson.Study].Diagrams, f.name) {
		data = new(picture.Data)
	}
	if data == nil {
		f.lab.drawWaiting(c, f.lesson)
		return
	}
	data.Roofline = f.lab.roofline(f.lesson.Kernel)
	if f.name == lessons.Precisions {
		data.Precisions = f.lab.precisions(f.lesson.Kernel)
	}
	picture.Draw(c, f.name, data, f.turn)
	c.OnWheel(f.turnBy)
	c.OnClick(func(int, int) tea.Cmd { return f.turnBy(1) })
}

// drawIfRoom is for a picture that only fills spare room, and may have no name.
func (f *figure) drawIfRoom(c canvas.Canvas) {
	if f.name != "" && c.W >= picture.LeastWidth && c.H >= picture.Rows(f.name) {
		f.draw(c)
	}
}

// drawWaiting stands in for what needs a lesson's runs.
func (l *lab) drawWaiting(c canvas.Canvas, lesson *lessons.Lesson) {
	if err := l.queue.Err(need{kind: needData, lesson: lesson}); err != nil {
		drawFailure(c, err)
		return
	}
	if lesson.Study != "" {
		l.queue.Progress().Draw(c)
		return
	}
	widget.Progress{Stage: "Running " + lesson.Kernel.Name}.Draw(c)
}

func drawFailure(c canvas.Canvas, err error) {
	widget.Notice(c, (canvas.Bad | canvas.Bold).Text("The run did not finish: "), canvas.Plain.Text(err.Error()))
}

func drawCancelled(c canvas.Canvas) {
	widget.Notice(c, canvas.Plain.Text("The run was cancelled. Press r to start it again."))
}
