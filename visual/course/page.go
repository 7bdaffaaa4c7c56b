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
	besideWidth = 40 + columnGap + picture.MinWidth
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
func divide(c canvas.Canvas, lines, minRows int) (text, pic canvas.Canvas) {
	if c.W >= besideWidth {
		return c.SplitLeft(textWidth(c.W), columnGap)
	}
	return c.SplitTop(min(lines, c.H-minRows-min(minRows, 1)), 1)
}

// pictureView is one of a lesson's pictures on the screen.
type pictureView struct {
	runner    *runner
	lesson    *lessons.Lesson
	name      lessons.Picture
	knobSteps int
}

func (f *pictureView) minRows() int {
	if f.name == "" {
		return 0
	}
	return picture.MinHeight
}

func (f *pictureView) turnKnob(delta int) tea.Cmd {
	f.knobSteps += delta
	return nil
}

func (f *pictureView) key() shell.Key {
	knob := picture.Knob(f.name)
	return shell.Pair("space", "next "+knob, f.turnKnob, "backspace", "space").Explain("step the picture; backspace back").When(knob != "")
}

func (f *pictureView) draw(c canvas.Canvas) {
	data := f.runner.data[f.lesson]
	if slices.Contains(lessons.StudyContents[f.lesson.Study].Diagrams, f.name) {
		data = new(picture.Data)
	}
	if data == nil {
		f.runner.drawWaiting(c, f.lesson)
		return
	}
	data.Roofline = f.runner.roofline(f.lesson.Kernel)
	if f.name == lessons.Precisions {
		data.Precisions = f.runner.precisions(f.lesson.Kernel)
	}
	picture.Draw(c, f.name, data, f.knobSteps)
	c.OnWheel(f.turnKnob)
	c.OnClick(func(int, int) tea.Cmd { return f.turnKnob(1) })
}

// drawIfRoom is for a picture that only fills spare room, and may have no name.
func (f *pictureView) drawIfRoom(c canvas.Canvas) {
	if f.name != "" && c.W >= picture.MinWidth && c.H >= picture.Rows(f.name) {
		f.draw(c)
	}
}

// drawWaiting stands in for what needs a lesson's runs.
func (l *runner) drawWaiting(c canvas.Canvas, lesson *lessons.Lesson) {
	if err := l.queue.Err(taskKey{kind: taskData, lesson: lesson}); err != nil {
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
