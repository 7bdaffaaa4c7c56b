package course

import (
	"fmt"
	"slices"
	"strings"

	"warpstep/lessons"
	"warpstep/lessons/exercise"
	"warpstep/lessons/grading/grade"
	"warpstep/sim/finding"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

func (e *exercising) Draw(c canvas.Canvas) {
	const leastSourceRows = 5
	if e.viewer != nil {
		e.viewer.Draw(c)
		return
	}
	top, c := margins(c).SplitTop(2, min(c.H/28, 1))
	e.drawStatus(top)
	t, width := e.task, min(textWidth(c.W)-gutter, measure)
	lines := paragraphs(t.brief(width), t.guidance(width), e.outcome(width, c.W < besideWidth))
	text, source := divide(c, len(lines)+1, 0)
	e.pane.draw(widget.Section(text, t.Title), lines)
	e.drawTerms(text.Rest(), lessons.Prose{{Spans: []lessons.Span{{Text: t.Brief}}}})
	if source.H >= leastSourceRows {
		e.code.drawOver(source, t.code, t.focus(), &e.art)
	}
}

func (e *exercising) drawStatus(c canvas.Canvas) {
	t := e.task
	tabs := widget.Tabs{Current: slices.Index(e.tasks, t), Pick: e.pick}
	for _, each := range e.tasks {
		tabs.Names = append(tabs.Names, each.Name+map[bool]string{true: " ✓"}[each.Passed])
	}
	tabs.Draw(c)
	status := canvas.Warn.Text("not graded")
	switch g := t.grade; {
	case e.loading.Running():
		status = canvas.Muted.Text("loading the visualizer")
	case e.grading.Running():
		status = canvas.Muted.Text("grading")
	case !t.exists && g == nil:
		status = canvas.Muted.Text("not started")
	case g != nil && g.Status != grade.Review:
		status = (verdictInk(g.Full()) | canvas.Bold).Textf("%s %d of %d points", grade.Mark(g.Full()), g.Points, g.MaxPoints)
	}
	c.Right(0, status)
	switch path := e.Folder.Path(t.Assignment); {
	case e.notice != "":
		c.Fit(0, 1, canvas.Warn.Text(e.notice))
	case t.exists:
		c.Fit(0, 1, canvas.Muted.Text("Graded at each save: "), canvas.Plain.Text(path))
	default:
		c.Fit(0, 1, canvas.Muted.Text("It will be written to "), canvas.Plain.Text(path))
	}
}

func verdictInk(passed bool) canvas.Style {
	if passed {
		return canvas.Good
	}
	return canvas.Bad
}

// blank reports whether the file is still a starter with gaps, whose faults are no news.
func (t *task) blank() bool {
	return t.source == exercise.Starter(t.Assignment) && strings.Contains(t.source, "TODO")
}

// focus is the line of the first fault, or else the first that is left to do, or else the kernel's start.
func (t *task) focus() lessons.Lines {
	if t.grade != nil && t.grade.FirstFault() != nil && !t.blank() {
		if f := t.grade.FirstFault().Findings[0]; f.File == t.File && f.Line > 0 {
			return lessons.Lines{First: f.Line, Last: f.Line}
		}
	}
	for _, word := range []string{"TODO", "__global__"} {
		if i := slices.IndexFunc(t.code.rows, func(r row) bool { return strings.Contains(r.code.String(), word) }); i >= 0 {
			return lessons.Lines{First: i + 1, Last: i + 1}
		}
	}
	return lessons.Lines{}
}

func (t *task) brief(width int) []canvas.Line {
	return canvas.Wrap(width, canvas.Plain.Text(exercise.Prose(t.Brief)))
}

// rubric says what the points will be for.
func (t *task) rubric(width int) (lines []canvas.Line) {
	for _, item := range t.Rubric {
		lines = append(lines, hang(canvas.Muted.Textf("%3d points  ", item.Points), width, canvas.Plain.Text(item.Name))...)
	}
	return lines
}

// guidance is the hints that were asked for or, after a pass, why the solution works.
func (t *task) guidance(width int) (lines []canvas.Line) {
	if t.grade != nil && t.grade.Full() {
		return hang((canvas.Good | canvas.Bold).Text("Why  "), width, canvas.Plain.Text(exercise.Prose(t.Explanation)))
	}
	hints := t.Assignment.Hints
	for i, hint := range hints[:min(t.State.Hints, len(hints))] {
		lines = append(lines, hang((canvas.Accent|canvas.Bold).Textf("Hint %d/%d  ", i+1, len(hints)), width, canvas.Plain.Text(hint))...)
	}
	return lines
}

// outcome is the first fault, the rubric and the cases. quote is for when the source is not on show.
func (e *exercising) outcome(width int, quote bool) []canvas.Line {
	t := e.task
	switch {
	case t.err != nil:
		return canvas.Wrap(width, canvas.Warn.Text(t.err.Error()))
	case t.exists && t.blank():
		return paragraphs(t.rubric(width), canvas.Wrap(width, canvas.Muted.Text("Fill in each TODO, and save.")))
	case t.grade == nil && t.exists:
		return nil
	case t.grade == nil:
		return paragraphs(t.rubric(width), canvas.Wrap(width, canvas.Muted.Text("Press e to open it in your editor, or w to write it and open it yourself.")))
	case t.grade.Status == grade.Review:
		return canvas.Wrap(width, canvas.Warn.Text("warpstep could not judge this: "+t.grade.Reason))
	case t.grade.Status == grade.Rejected:
		return t.fault(width, quote)
	}
	var rubric, cases []canvas.Line
	for _, item := range t.grade.Items {
		ink := verdictInk(item.Full())
		rubric = append(rubric, hang(ink.Textf("%s %3d/%-3d", grade.Mark(item.Full()), item.Points, item.MaxPoints), width, canvas.Bold.Text(item.Name+"  "), canvas.Muted.Text(item.Message))...)
	}
	for _, c := range t.grade.Cases {
		cases = append(cases, hang(verdictInk(len(c.Findings) == 0).Text(grade.Mark(len(c.Findings) == 0)+" "), width, canvas.Muted.Text(c.Outcome()))...)
	}
	return paragraphs(t.fault(width, quote), rubric, cases)
}

// fault shows even a hidden case's, since nothing is kept from a student who is practising.
func (t *task) fault(width int, quote bool) []canvas.Line {
	c := t.grade.FirstFault()
	if c == nil {
		return nil
	}
	f, where := c.Findings[0], ""
	if f.Line > 0 {
		where = fmt.Sprintf(" at %s:%d", f.File, f.Line)
	}
	if t.grade.Status == grade.Graded {
		where += ", for " + widget.Size(c.Size)
	}
	lines := canvas.Wrap(width, (canvas.Bad|canvas.Bold).Textf("✗ %s", f.Kind), canvas.Muted.Text(where))
	if quote && f.File == t.File && f.Line > 0 && f.Line <= len(t.code.rows) {
		lines = append(lines, hang(canvas.Faint.Text("  │"), width, t.code.rows[f.Line-1].code...)...)
	}
	lines = append(lines, hang(canvas.Plain.Text("  "), width, canvas.Plain.Text(f.Message))...)
	// Where the task is to find the bug, its fix comes only after the last hint.
	if f.Fix != "" && (t.Name == t.Lesson || f.Kind == finding.Compile || t.State.Hints >= len(t.Assignment.Hints)) {
		lines = append(lines, hang(canvas.Good.Text("  Try: "), width, canvas.Plain.Text(f.Fix))...)
	}
	return lines
}
