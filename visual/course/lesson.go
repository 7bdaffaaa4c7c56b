package course

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"warpstep/lessons"
	"warpstep/lessons/progress"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

// step is one tab of a lesson. Its Init is called whenever it comes into view.
type step interface {
	shell.Screen
	pause()                // it goes out of view
	origin() widget.Origin // of its figures
	text() string          // whose terms the glossary lists first
}

// steps makes each kind of step.
var steps = map[lessons.Step]func(*lesson) step{
	lessons.Idea: newIdea, lessons.Predict: newPredict, lessons.Code: newCode, lessons.Watch: newWatch, lessons.Run: newRun,
	lessons.Exercise: newExercise,
}

// lesson is a lesson that has been opened.
type lesson struct {
	*lessons.Lesson
	course  *Screen
	runner  *runner
	steps   []step
	current int
	presses int // of any key, since the step came into view

	listing      *listing // nil until it is highlighted
	highlighting shell.Job[*listing]
}

func newLesson(s *Screen, content *lessons.Lesson) *lesson {
	l := &lesson{Lesson: content, course: s, runner: s.runner, current: max(s.firstUndone(content), 0)}
	for _, kind := range content.Steps {
		create := steps[kind]
		if content.Study != "" && studySteps[kind] != nil {
			create = studySteps[kind]
		}
		l.steps = append(l.steps, create(l))
	}
	return l
}

func (l *lesson) start() tea.Cmd {
	if l.listing != nil {
		return l.show(l.current)
	}
	return tea.Batch(l.show(l.current), l.highlighting.Start(
		func(context.Context, shell.Report) (*listing, error) { return newListing(l.Kernel, l.Before), nil },
		func(done *listing, _ error) tea.Cmd {
			l.listing = done
			return nil
		}))
}

func (l *lesson) step() step { return l.steps[l.current] }

func (l *lesson) facts() *lessons.Facts { return l.runner.facts(l.Lesson) }

func (l *lesson) pictureView(name lessons.Picture) pictureView {
	return pictureView{runner: l.runner, lesson: l.Lesson, name: name}
}

// opening is the Idea's first page, or an empty one.
func (l *lesson) opening() (page lessons.Page) {
	if len(l.Idea) > 0 {
		return l.Idea[0]
	}
	return page
}

// mayShow reports whether the step in view has a picture.
func (l *lesson) mayShow(name lessons.Picture) bool {
	shown := map[lessons.Step][]lessons.Page{
		lessons.Idea: l.Idea, lessons.Predict: {l.Prediction.Question, l.Prediction.Answer, l.opening()},
		lessons.Code: {{Picture: l.Picture}}, lessons.Run: {l.opening()}, lessons.Exercise: {{Picture: l.Picture}},
	}[l.Steps[l.current]]
	return slices.ContainsFunc(shown, func(p lessons.Page) bool { return p.Picture == name })
}

func (l *lesson) show(index int) tea.Cmd {
	l.step().pause()
	l.current, l.presses = arith.Clamp(index, len(l.steps)), 0
	return tea.Batch(l.step().Init(), l.course.fetch())
}

// complete marks a step as done. The guess may be nil.
func (l *lesson) complete(step lessons.Step, guess *progress.Guess) tea.Cmd {
	return l.course.record(l.Lesson, progress.Lesson{Done: []string{string(step)}, Guess: guess})
}

// advance goes to the next step, then the next lesson, and at last the map.
// Predict, Run and Exercise say for themselves when they are done.
func (l *lesson) advance() tea.Cmd {
	var cmd tea.Cmd
	if step := l.Steps[l.current]; step != lessons.Predict && step != lessons.Run && step != lessons.Exercise {
		cmd = l.complete(step, nil)
	}
	switch next := l.course.following(); {
	case l.current+1 < len(l.steps):
		return tea.Batch(cmd, l.show(l.current+1))
	case next != nil:
		return tea.Batch(cmd, l.course.open(next))
	}
	return tea.Batch(cmd, l.course.showMap())
}

// nextLabel names where advance leads.
func (l *lesson) nextLabel() string {
	switch {
	case l.current+1 < len(l.steps):
		return "to " + string(l.Steps[l.current+1])
	case l.course.following() != nil:
		return "next lesson"
	}
	return "finish"
}

// continueKey is for a step that has nothing more to show.
func (l *lesson) continueKey() shell.Key {
	return shell.Bind("enter", l.nextLabel(), l.advance, "enter")
}

func (l *lesson) Keys() []shell.Key {
	digits := make([]string, len(l.steps))
	for i := range digits {
		digits[i] = strconv.Itoa(i + 1)
	}
	tab := shell.Pair("tab", l.nextLabel(), func(delta int) tea.Cmd {
		if delta > 0 {
			return l.advance()
		}
		return l.show(l.current - 1)
	}, "shift+tab", "tab").Explain("next step; shift+tab back")
	own := []shell.Key{
		shell.Bind("r", "try again", l.runner.queue.Retry, "r").When(l.facts() == nil && l.runner.queue.Failed()),
		l.course.glossaryKey(),
		shell.Bind("esc", "map", l.course.showMap, "esc").Explain("back to the map"),
		shell.Choose(fmt.Sprint("1-", len(digits)), "go to a step", l.show, digits...).Minor(),
	}
	// Watch has more keys than the help line has room for, so the way on comes first.
	if l.Steps[l.current] == lessons.Watch {
		return slices.Concat([]shell.Key{tab}, l.step().Keys(), own)
	}
	return slices.Concat(l.step().Keys(), own, []shell.Key{tab.Minor()})
}

func (l *lesson) Draw(c canvas.Canvas) {
	tabs := widget.Tabs{Current: l.current, Pick: l.show}
	for _, step := range l.Steps {
		tabs.Names = append(tabs.Names, string(step))
	}
	title := fmt.Sprintf("%d %s", slices.Index(l.course.path(), l.Lesson)+1, l.Title)
	c.Sub(0, 0, canvas.Width(title)+1, 1).OnClick(func(int, int) tea.Cmd { return l.course.showMap() })
	widget.TitleBar(c, title, tabs, l.step().origin())
	l.step().Draw(c.From(0, 1))
}

// margins leaves a column at each side, and a row above and below if there are rows to spare.
func margins(c canvas.Canvas) canvas.Canvas {
	if c.H >= 28 {
		return c.Inset(1, 1)
	}
	return c.Inset(1, 0)
}

// staticStep is what the steps share that only show the lesson's own runs.
type staticStep struct{ *lesson }

func (staticStep) Init() tea.Cmd { return nil }

func (staticStep) pause() {}

func (r staticStep) origin() widget.Origin { return r.runner.origin(r.Lesson) }
