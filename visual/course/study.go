package course

import (
	"context"
	"errors"
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/run"
	"warpstep/lessons"
	"warpstep/lessons/study"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/picture"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

// studySteps take the place of those that need a kernel.
var studySteps = map[lessons.Step]func(*lesson) step{lessons.Watch: newStepping, lessons.Run: newStudying}

// conduct makes a study's one run, which all the steps of its lesson show.
func (l *lab) conduct(ctx context.Context, m lessons.Machine, n need, report shell.Report) (commit func(), err error) {
	o := study.Options{Card: m.Properties(), Progress: func(p run.Progress) { report(widget.Progress(p)) }}
	if n.kind == needMPI {
		o.MPI = l.MPI
	}
	facts, err := n.lesson.Conduct(ctx, l.Conduct, o)
	return func() {
		// Real ranks' data serves the other steps too, which must not replace it.
		l.data[n.lesson] = &picture.Data{Facts: facts}
		l.queue.Finish(need{kind: needData, lesson: n.lesson}, nil)
	}, err
}

// need is the run that the step in sight shows. Only Run starts a cluster with MPI, which takes a while.
func (l *lesson) need() need {
	if l.Study == study.Cluster && l.Steps[l.current] == lessons.Run {
		return need{kind: needMPI, lesson: l.Lesson}
	}
	return need{kind: needData, lesson: l.Lesson}
}

// stepping is a study's Watch: a picture whose knob the arrows turn.
type stepping struct {
	reading
	art figure
}

func newStepping(l *lesson) step {
	plots := lessons.Subjects[l.Study].Plots
	return &stepping{reading{l}, l.figure(plots[len(plots)-1])}
}

func (s *stepping) text() string { return s.Tip.Text(nil) }

func (s *stepping) Keys() []shell.Key {
	knob := picture.Knob(s.art.name)
	return []shell.Key{
		shell.Pair("←/→", knob, s.art.turnBy, "left", "right", "backspace", "space").When(knob != ""),
		s.continueKey().Minor(),
	}
}

func (s *stepping) Draw(c canvas.Canvas) {
	c = margins(c)
	tip := s.tip(c.W)
	art, strip := c.SplitBottom(min(len(tip), c.H/4), 1)
	s.art.draw(art)
	widget.Lines(strip, tip)
	strip.Wash(canvas.Accent)
}

// studying is a study's Run.
type studying struct {
	reading
	art    figure
	scroll scroller
}

func newStudying(l *lesson) step { return &studying{reading: reading{l}, art: l.figure(l.Picture)} }

func (s *studying) text() string { return s.Outcome.All().Text(nil) }

func (s *studying) again() tea.Cmd {
	s.lab.queue.Forget(s.need())
	return s.lab.queue.Retry()
}

func (s *studying) Keys() []shell.Key {
	finished := s.lab.queue.Finished(s.need())
	done, onward := finished && s.lab.queue.Err(s.need()) == nil, s.continueKey()
	if done {
		onward = shell.Bind("enter", s.ahead(), func() tea.Cmd { return tea.Batch(s.complete(lessons.Run, nil), s.advance()) }, "enter", "tab")
	}
	return append([]shell.Key{
		shell.Bind("esc", "cancel", s.lab.stop, "esc").Explain("stop the run").When(!finished),
		onward.When(finished),
		shell.Bind("r", "again", s.again, "r").Explain("run again").When(finished),
		s.art.key().When(done && picture.Knob(s.art.name) != ""),
	}, s.scroll.keys()...)
}

func (s *studying) Draw(c canvas.Canvas) {
	c = margins(c)
	switch err := s.lab.queue.Err(s.need()); {
	case !s.lab.queue.Finished(s.need()):
		s.lab.queue.Progress().Draw(c)
	case errors.Is(err, errStopped):
		drawCancelled(c)
	case err != nil:
		drawFailure(c, err)
	default:
		width, most := min(c.W-gutter, measure), c.H-picture.LeastHeight-1
		lines := within(most-1, s.verdict(width), typeset(s.remarks(), s.facts(), width))
		text, art := c.SplitTop(min(len(lines), most), 1)
		s.scroll.draw(text, lines)
		s.art.draw(art)
	}
}

// verdict says what ran on this machine.
func (s *studying) verdict(width int) []canvas.Line {
	result := s.facts().Study
	mark, text := (canvas.Good | canvas.Bold).Text("✓ Right  "), canvas.Line{canvas.Plain.Text(result.Verified + " ")}
	if result.Verified == "" {
		mark, text = (canvas.Warn | canvas.Bold).Text("○ Not run  "), nil
	}
	for _, note := range result.Notes {
		text = append(text, canvas.Warn.Text(note+" "))
	}
	return hang(mark, width, text...)
}

// remarks are the lesson's, with those that suit its gain.
func (s *studying) remarks() lessons.Prose {
	// Times taken on the host are noisier than a kernel's.
	const leastGain = 1.1
	switch o := s.Outcome; {
	case o.Gain == nil:
		return o.Prose
	case o.Gain.Value(s.facts()) >= leastGain:
		return slices.Concat(o.IfFaster, o.Prose)
	default:
		return slices.Concat(o.IfNotFaster, o.Prose)
	}
}
