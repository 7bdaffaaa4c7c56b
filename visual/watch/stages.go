package watch

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/ring"
	"warpstep/visual/shell"
)

// A stage's state depends on all that came before, so events are recorded from the
// block's start: a few at first, and more as the viewer nears their end.
const (
	firstEvents  = 1 << 10
	mostEvents   = 1 << 16
	eventsGrowth = 4
)

// story is the Stages view's own place. It steps through a block's moments, not a warp's accesses.
type story struct {
	*ring.Ring // nil until the first recording
	window     device.Window
	ended      bool // the block has no more events

	want int              // the moment, which may not be recorded yet
	role int              // whose moments are stepped through, or ring.None for all
	goal *finding.Finding // to go to, as soon as the recording reaches it
}

// FirstView is the view that says most about a kernel.
func FirstView(t *target.Target) View {
	if t.HasEvents() {
		return Stages
	}
	return Access
}

func (t *story) now() int { return arith.Clamp(t.want, len(t.Moments)) }

func (t *story) grows() bool { return !t.ended && t.window.Events < mostEvents }

// inStages reports whether the Stages view is on show.
func (s *Screen) inStages() bool { return s.view == Stages && s.hasStages() }

func (s *Screen) hasStages() bool { return s.story.Ring != nil && len(s.story.Moments) > 0 }

// eventsNeeded is the recording that the story lacks, if any.
func (s *Screen) eventsNeeded() []need {
	t, window := &s.story, device.Window{Block: s.main.want.block, Steps: windowSteps, Events: firstEvents}
	switch {
	case !s.hasEvents || t.Ring != nil && s.view != Stages:
		return nil
	case t.Ring == nil || t.window.Block != window.Block:
	case t.grows() && (t.goal != nil || t.want >= len(t.Moments)/2):
		window.Events = t.window.Events * eventsGrowth
	default:
		return nil
	}
	return []need{{needEvents, s.main, window}}
}

// keepEvents takes in a recording. It has the warps' first steps too, which do until more are recorded.
func (s *Screen) keepEvents(r *recording, replayed *ring.Ring) {
	t := &s.story
	t.Ring, t.window, t.ended = replayed, r.Window, len(r.Trace.Events) < r.Events
	if t.role >= len(t.Roles) {
		t.role = ring.None
	}
	if s.note(r.Findings); !s.main.ready() {
		s.main.receive(r)
	}
	s.settleStory()
}

// settleStory goes to the finding if it has been recorded, and keeps the place within the block's end.
func (s *Screen) settleStory() {
	t := &s.story
	if t.goal != nil && t.goal.Thread.Block == t.window.Block {
		var reached bool
		if t.want, reached = t.Find(*t.goal); reached || !t.grows() {
			t.goal = nil
		}
	}
	if !t.grows() {
		t.want = t.now()
	}
}

func (s *Screen) momentTo(moment int) tea.Cmd {
	s.story.want, s.story.goal, s.notice, s.scroll = max(moment, 0), nil, "", 0
	s.settleStory()
	return s.fetch()
}

// momentBy goes over so many of the chosen role's moments that match, as far as there are any.
func (s *Screen) momentBy(delta int, match func(*ring.Moment) bool) tea.Cmd {
	t, way := &s.story, max(min(delta, 1), -1)
	to := t.now()
	for i := to + way; delta != 0 && i >= 0 && i < len(t.Moments); i += way {
		if m := &t.Moments[i]; (t.role == ring.None || m.Role == t.role) && (match == nil || match(m)) {
			to, delta = i, delta-way
		}
	}
	return s.momentTo(to)
}

func (s *Screen) stepMoments(delta int) tea.Cmd {
	s.playing = false
	return s.momentBy(delta, nil)
}

// over reports whether the chosen role does nothing more.
func (t *story) over() bool {
	return !t.grows() && !slices.ContainsFunc(t.Moments[t.now()+1:], func(m ring.Moment) bool { return t.role == ring.None || m.Role == t.role })
}

func (s *Screen) roleBy(delta int) tea.Cmd {
	t := &s.story
	if t.role = arith.Wrap(t.role+1+delta, len(t.Roles)+1) - 1; t.role == ring.None {
		s.notice = ""
		return nil
	}
	var cmd tea.Cmd
	for _, way := range []int{1, -1} {
		if t.Moments[t.now()].Role != t.role {
			cmd = tea.Batch(cmd, s.stepMoments(way))
		}
	}
	return cmd
}

// aimStory turns to the Stages view for a finding that concerns it, and away from it for any other.
func (s *Screen) aimStory(f finding.Finding) {
	if !s.hasStages() || !s.story.Concerns(f) {
		if s.view == Stages {
			s.view = Access
		}
		return
	}
	s.view, s.story.goal, s.story.role = Stages, &f, ring.None
	s.settleStory()
}

// atMoment reports whether a finding is at the moment on show.
func (t *story) atMoment(f finding.Finding) bool {
	if f.Thread == nil || f.Thread.Block != t.window.Block {
		return false
	}
	moment, reached := t.Find(f)
	return moment == t.now() && (reached || !t.grows()) && t.Concerns(f)
}

func (s *Screen) stagesKeys(play shell.Key) []shell.Key {
	return []shell.Key{
		shell.Pair("←/→", "event", s.stepMoments, "left", "right").Explain("event back, forward"),
		play,
		shell.Pair("w", "role", s.roleBy, "W", "w", "up", "down").Explain("follow one role; W previous"),
		shell.Pair("v", "view", s.viewBy, "V", "v").Explain("next view; V previous"),
		shell.Pair("n", "wait", func(delta int) tea.Cmd {
			return s.momentBy(delta, func(m *ring.Moment) bool { return m.Kind == access.Stall })
		}, "N", "n").Explain("next wait; N previous"),
		shell.Pair("b", "block", s.blockBy, "B", "b").Explain("next block; B previous"),
		shell.Pair("-/+", "speed", s.speedBy, "-", "+", "_", "=").Explain("play slower, faster"),
		shell.Pair("pgup/dn", "leap", func(delta int) tea.Cmd { return s.stepMoments(delta * page) }, "pgup", "pgdown").
			Explain("32 events back, forward").Minor(),
		shell.Pair("home/end", "ends", func(delta int) tea.Cmd { return s.momentTo(delta * pastTheEnd) }, "home", "end").
			Explain("first, last event").Minor(),
	}
}

// pickEventLine goes to the next moment on a line, or failing that its first.
func (s *Screen) pickEventLine(file string, line int) tea.Cmd {
	t := &s.story
	for i := range t.Moments {
		if at := (t.now() + 1 + i) % len(t.Moments); t.Moments[at].Source.File == file && t.Moments[at].Source.Line == line {
			return s.momentTo(at)
		}
	}
	s.notice = "No recorded event is on that line."
	return nil
}

func (s *Screen) stagesSentence() canvas.Line {
	t := &s.story
	for _, n := range s.eventsNeeded() {
		if err := s.queue.Err(n); err != nil {
			return canvas.Line{canvas.Bad.Text("No more events can be shown: " + err.Error())}
		}
	}
	switch {
	case s.awaitsEvents():
		return canvas.Line{canvas.Warn.Textf("Recording block %s in the simulator…", s.main.grid().Name(s.main.want.block))}
	case s.notice != "":
		return canvas.Line{canvas.Accent.Text(s.notice)}
	case s.findingHere() != nil:
		return describeFinding(*s.findingHere())
	case t.over() && !t.ended:
		return canvas.Line{canvas.Warn.Text("The recording ends here, though the block goes on. A smaller K shows all of it.")}
	}
	return t.Explain(t.now())
}

func (s *Screen) awaitsEvents() bool {
	t := &s.story
	return t.Ring == nil || t.goal != nil || t.want != t.now() || t.window.Block != s.main.want.block
}

func (s *Screen) drawStages(c canvas.Canvas) {
	const listWidth = 58
	t := &s.story
	v := ring.View{Ring: t.Ring, Now: t.now(), Pick: s.momentTo}
	source := s.sourcePart(s.main, 4)
	if c.W >= mediumWidth {
		source = source.beside(max(min(listWidth+c.W-largeWidth, listWidth+10), stepsWidth+8), v.DrawList)
	}
	stages, order := part{draw: v.DrawStages}, part{draw: v.DrawOrder}
	stages.least, stages.most = t.StageRows()
	if order.least, order.most = t.OrderRows(); c.H >= source.least+stages.least+order.most+8 {
		order.least = order.most
	}
	if order = order.rows(order.least); c.H >= 30 {
		stages.share = 1
	}
	stack(c, source, stages.when(len(t.Stages) > 0), order)
}

// drawStoryPosition is drawPosition for the Stages view.
func (s *Screen) drawStoryPosition(c canvas.Canvas) {
	t, role := &s.story, "all"
	total := finding.Count(len(t.Moments))
	if t.role != ring.None {
		role = t.Roles[t.role].Name
	}
	if !t.ended {
		total += "+"
	}
	x := drawFields(c,
		field{"block", canvas.Bold.Text(s.main.grid().Name(s.main.want.block)), s.blockBy},
		field{"role", canvas.Bold.Text(role), s.roleBy},
		field{"event", canvas.Bold.Textf("%s of %s", finding.Count(t.now()+1), total), s.stepMoments})
	s.drawMeter(c, x, t.now(), len(t.Moments), s.stepMoments, s.momentTo)
}
