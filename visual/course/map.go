package course

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/run"
	"warpstep/lessons"
	"warpstep/lessons/progress"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/picture"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

func (s *Screen) selectAt(index int) tea.Cmd {
	path := s.path()
	s.selected = path[arith.Clamp(index, len(path))]
	return s.fetch()
}

func (s *Screen) selectBy(delta int) tea.Cmd {
	return s.selectAt(slices.Index(s.path(), s.selected) + delta)
}

// choosePath keeps the selection, or moves it on to the next lesson that is on the path.
func (s *Screen) choosePath(short bool) tea.Cmd {
	all := s.options.Course.Lessons
	s.short = short
	earlier := &lessons.Course{Lessons: all[:slices.Index(all, s.selected)]}
	return tea.Batch(s.selectAt(len(earlier.Path(short))), s.record(s.selected, progress.Lesson{}))
}

func (s *Screen) mapKeys() []shell.Key {
	other := "short path"
	if s.short {
		other = "whole course"
	}
	return []shell.Key{
		shell.Bind("enter", "open", func() tea.Cmd { return s.open(s.selected) }, "enter", "right").Explain("open the lesson"),
		shell.Bind("esc", "stop", s.lab.stop, "esc").Explain("stop measuring").When(s.lab.measuring()),
		shell.Pair("↑/↓", "choose", s.selectBy, "up", "down", "k", "j"),
		shell.Bind("s", other, func() tea.Cmd { return s.choosePath(!s.short) }, "s", "tab").When(s.hasShortPath()),
		s.glossaryKey(),
		shell.Bind("r", "retry", s.lab.queue.Retry, "r").Explain("redo what failed or stopped").When(s.lab.queue.Failed()),
		shell.Pair("home/end", "first, last", func(delta int) tea.Cmd { return s.selectBy(delta * lessons.MaxLessons) }, "home", "end").Minor(),
	}
}

func (s *Screen) drawMap(c canvas.Canvas) {
	var tabs widget.Tabs
	if s.hasShortPath() {
		tabs = widget.Tabs{Names: []string{"Whole course", "Short path"}, Pick: func(i int) tea.Cmd { return s.choosePath(i == 1) }}
	}
	if s.short {
		tabs.Current = 1
	}
	widget.TitleBar(c, "warpstep", tabs, s.device())
	c = c.From(0, 1+min(c.H/28, 1)).Inset(1, 0)
	if end := c.Fit(0, 0, canvas.Bold.Text(s.options.Course.Title)); end+columnGap+s.standing().Width() > c.W {
		c = c.From(0, 1)
		c.Fit(0, 0, s.standing()...)
	} else {
		c.Right(0, s.standing()...)
	}
	c = c.From(0, 2)
	if notices := s.notices(c.W); len(notices) > 0 {
		var last canvas.Canvas
		c, last = c.SplitBottom(min(len(notices), 4), 0)
		widget.Lines(last, notices)
	}
	const summaryRows, leastListRows = 3, 16
	rows, below := len(s.path())+2, 1+picture.LeastHeight
	if c.W < besideWidth {
		below += summaryRows + 1
	}
	switch {
	case c.W >= 2*picture.LeastWidth+columnGap && c.H >= 24:
		columns := c.Columns(2, columnGap)
		s.drawLadder(columns[0], s.path(), 7)
		text, art := columns[1].SplitTop(8, 1)
		s.drawSummary(text)
		s.drawPreview(art.Sub(0, 0, art.W, art.H-1))
	case c.H-below >= min(rows, leastListRows):
		list, rest := c.SplitTop(min(rows, c.H-below), 1)
		s.drawLadder(list, s.path(), 1)
		text, art := divide(rest, summaryRows, picture.LeastHeight)
		s.drawSummary(text)
		s.drawPreview(art)
	default:
		list, rest := c.SplitTop(min(rows, c.H-3), 1)
		s.drawLadder(list, s.path(), 1)
		s.drawSummary(rest)
	}
}

func (s *Screen) drawPreview(c canvas.Canvas) {
	(&figure{lab: s.lab, lesson: s.selected, name: s.selected.Cover()}).draw(c)
	c.OnClick(func(int, int) tea.Cmd { return s.open(s.selected) })
}

// device says where kernels will run.
func (s *Screen) device() widget.Origin {
	switch {
	case s.lab.card == nil:
		return widget.Origin{}
	case s.lab.hasGPU():
		return widget.Origin{Label: "runs on this " + widget.ShortCard(s.lab.card.Name), Measured: true}
	}
	return widget.Origin{Label: "runs in the simulator"}
}

// standing is how far the student has come on the path.
func (s *Screen) standing() canvas.Line {
	finished, guessed, right := 0, 0, 0
	for _, l := range s.path() {
		if s.firstUndone(l) < 0 {
			finished++
		}
		if guess := s.progress.Lessons[l.Name].Guess; guess != nil {
			if guessed++; guess.Right {
				right++
			}
		}
	}
	line := canvas.Line{canvas.Muted.Textf("%d of %d lessons done", finished, len(s.path()))}
	switch {
	case finished+guessed == 0:
		return canvas.Line{canvas.Muted.Text("Each lesson changes one thing, and shows the counter that moved.")}
	case finished == len(s.path()):
		line = canvas.Line{(canvas.Good | canvas.Bold).Text("✓ Every lesson is done")}
	}
	if guessed > 0 {
		line = append(line, canvas.Muted.Textf(" · %d of %d predictions right", right, guessed))
	}
	return line
}

// notices are about the progress file and the GPU.
func (s *Screen) notices(width int) (lines []canvas.Line) {
	s.noticed = s.notice != nil
	problems := []error{s.notice, s.lab.queue.Err(need{kind: needMachine}), s.lab.queue.Err(need{kind: needSize})}
	if err := s.lab.noGPU; err != nil && !errors.Is(err, run.ErrNoGPU) { // there is a card, and its owner will wonder
		problems = append(problems, fmt.Errorf("the GPU is not used: %w", err))
	}
	if s.lab.hasGPU() {
		problems = append(problems, s.selected.Kernel.Lack(*s.lab.card))
	}
	for _, err := range append(problems, s.lab.queue.Err(need{kind: needSpeed, kernel: s.selected.Kernel})) {
		if err != nil && !errors.Is(err, errStopped) {
			lines = append(lines, hang((canvas.Warn|canvas.Bold).Text("! "), width, canvas.Warn.Text(err.Error()))...)
		}
	}
	return lines
}

// drawSummary says what the selected lesson is about and, if there is room, what is in it.
func (s *Screen) drawSummary(c canvas.Canvas) {
	l := s.selected
	next := canvas.Good.Text("✓ done")
	if i := s.firstUndone(l); i >= 0 {
		next = canvas.Muted.Text("next: " + string(l.Steps[i]))
	}
	body := widget.Section(c, l.Title, next)
	lines := canvas.Wrap(body.W, canvas.Plain.Text(l.Summary))
	var topics []canvas.Line
	for _, page := range l.Idea {
		topics = append(topics, hang(canvas.Faint.Text("• "), body.W, canvas.Muted.Text(page.Title))...)
	}
	if len(lines)+len(topics) < body.H {
		lines = paragraphs(lines, topics)
	}
	widget.Lines(body, lines)
}

// stepMarks has a dot for each of a lesson's steps, which is full once it is done.
func (s *Screen) stepMarks(l *lessons.Lesson) canvas.Span {
	var marks strings.Builder
	style := canvas.Faint
	for _, step := range l.Steps {
		if s.done(l, step) {
			style = canvas.Good
			marks.WriteString("●")
		} else {
			marks.WriteString("○")
		}
	}
	return style.Text(marks.String())
}
