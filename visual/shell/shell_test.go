package shell_test

import (
	"context"
	"fmt"
	"testing"

	tea "charm.land/bubbletea/v2"

	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/screentest"
	"warpstep/visual/internal/widget"
	"warpstep/visual/shell"
)

// counter is the smallest screen with keys, a click and a job.
type counter struct {
	count     int
	job       shell.Job[int]
	cancelled bool
}

func (s *counter) Init() tea.Cmd { return nil }

func (s *counter) Keys() []shell.Key {
	return []shell.Key{
		shell.Pair("←/→", "count", s.add, "left", "right").Explain("count down or up"),
		shell.Bind("d", "double", s.double, "d"),
		shell.Bind("esc", "cancel", func() tea.Cmd { s.job.Cancel(); return nil }, "esc").When(s.job.Running()),
	}
}

func (s *counter) add(delta int) tea.Cmd {
	s.count += delta
	return nil
}

func (s *counter) double() tea.Cmd {
	count := s.count
	return s.job.Start(func(ctx context.Context, report shell.Report) (int, error) {
		report(widget.Progress{Stage: "Doubling", Done: 1, Total: 2})
		s.cancelled = ctx.Err() != nil
		return count, nil
	}, func(more int, _ error) tea.Cmd { return s.add(more) })
}

func (s *counter) Draw(c canvas.Canvas) {
	c.Text(0, 0, canvas.Plain, fmt.Sprint("at ", s.count))
	c.Row(0).OnClick(func(x, _ int) tea.Cmd { return s.add(x) })
	s.job.Progress().Draw(c)
}

func TestKeysClicksAndHelp(t *testing.T) {
	d := screentest.New(t, new(counter)).Shows("←/→ count  d double", "? help  q quit").Lacks("cancel")
	d.Press("right", "right", "left").Shows("at 1").Click(4, 0).Shows("at 5").ClickOn("←").Shows("at 4")
	d.Press("?").Shows("count down or up").Press("q").Lacks("count down or up")
	if d.Quit || !d.Press("q").Quit {
		t.Error("q should close the help, and only then quit")
	}
}

func TestCancelledJobHasNoEffect(t *testing.T) {
	screen := &counter{count: 3}
	d := screentest.New(t, screen).Press("d").Shows("at 6")
	d.Hold().Press("d").Shows("esc cancel").Press("esc").Release().Shows("at 6")
	if !screen.cancelled {
		t.Error("the work's context did not end")
	}
	d.Hold().Press("d", "d").Release().Shows("at 12")
}

func TestSmallTerminal(t *testing.T) {
	screentest.New(t, new(counter)).Resize(79, 24).Shows("needs 80×24", "is 79×24").Monkey(1, 500)
}
