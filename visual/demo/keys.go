package demo

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/shell"
)

// Keys lists what keys do in the topic on show.
func (s *Screen) Keys() []shell.Key {
	if s.entry != nil {
		return s.entryKeys()
	}
	t := s.tab()
	play, hide := "play", "hide"
	if s.player.Running() {
		play = "pause"
	}
	if s.hidden {
		hide = "reveal"
	}
	keys := []shell.Key{
		shell.Pair("←/→", t.knobs[t.focus].name, s.turn, "left", "right").Explain("turn the selected knob"),
		shell.Bind("space", play, s.togglePlay, "space").Explain("play, pause").When(t.plays),
		shell.Bind("e", "index", s.startEntry, "e", "enter").Explain("type an index expression").When(t.indexed),
		shell.Bind("h", hide, s.toggleHidden, "h").Explain("hide the answer, reveal it"),
		shell.Pair("tab", "topic", func(delta int) tea.Cmd { return s.open(arith.Wrap(s.current+delta, len(s.tabs))) }, "shift+tab", "tab").
			Explain("next topic; shift: previous"),
		shell.Choose("v", "view", func(back int) tea.Cmd { return s.show(t.view + 1 - 2*back) }, "v", "V").
			Explain("next view; V previous").When(len(s.scene.views) > 1 && !s.hidden),
		shell.Choose("x", "SVG", s.save, "x", "X").Explain("save as SVG; X on dark"),
		shell.Pair("↑/↓", "knob", func(delta int) tea.Cmd { return s.focus(arith.Wrap(t.focus+delta, len(t.knobs))) }, "up", "down").
			Explain("select another knob").When(len(t.knobs) > 1),
		shell.Pair("pgup/dn", "jump", s.jump, "pgup", "pgdown").Explain("turn to a power of two"),
		shell.Choose("l", "lane", s.nextLane, "l", "L").Explain("follow a lane; L previous").When(s.scene.hasLanes),
		shell.Bind("r", "reset", s.reset, "r").Explain("start the topic afresh"),
		shell.Choose("1-5", "topic", s.open, "1", "2", "3", "4", "5").Explain("go to a topic").Minor(),
	}
	for i, k := range t.knobs {
		back := strings.ToUpper(k.key)
		turn := func(delta int) tea.Cmd { return s.turnKnob(i, delta) }
		keys = append(keys, shell.Pair(k.key+"/"+back, k.name, turn, back, k.key).Explain(k.name+" up, down").Minor())
	}
	return keys
}

func (s *Screen) open(index int) tea.Cmd {
	s.player.Stop()
	s.current, s.entry = index, nil
	return s.changed()
}

func (s *Screen) reset() tea.Cmd {
	*s.tab() = newTab(s.tab().topic)
	return tea.Batch(s.runner.queue.Retry(), s.open(s.current))
}

func (s *Screen) show(view int) tea.Cmd {
	s.tab().view = arith.Wrap(view, len(s.scene.views))
	return s.changed()
}

func (s *Screen) toggleHidden() tea.Cmd {
	s.hidden = !s.hidden
	return s.changed()
}

func (s *Screen) focus(knob int) tea.Cmd {
	s.tab().focus = knob
	return s.changed()
}

func (s *Screen) turn(delta int) tea.Cmd { return s.turnKnob(s.tab().focus, delta) }

func (s *Screen) turnKnob(index, delta int) tea.Cmd {
	t := s.tab()
	t.focus = index
	k := t.knobs[index]
	return s.pickStop(k.next(k.stop(t.settings), delta))
}

func (s *Screen) jump(delta int) tea.Cmd {
	t := s.tab()
	k := t.knobs[t.focus]
	return s.pickStop(k.jump(k.stop(t.settings), delta))
}

func (s *Screen) pickStop(stop int) tea.Cmd {
	t := s.tab()
	k := t.knobs[t.focus]
	s.player.Stop()
	t.settings, s.entry = t.turned(k.setting, k.stops[stop]), nil
	return s.changed()
}

// nextLane goes through the lanes, and through having none.
func (s *Screen) nextLane(back int) tea.Cmd {
	return s.pickLane(arith.Wrap(s.tab().lane-panel.NoLane+1-2*back, access.WarpSize+1) + panel.NoLane)
}

// pickLane selects a lane, or lets go of the one that is selected.
func (s *Screen) pickLane(lane int) tea.Cmd {
	if lane == s.tab().lane {
		lane = panel.NoLane
	}
	s.tab().lane = lane
	return s.changed()
}

// stepTime lets a class follow each step.
const stepTime = 300 * time.Millisecond

func (s *Screen) togglePlay() tea.Cmd {
	if s.player.Running() {
		s.player.Stop()
		return nil
	}
	t := s.tab()
	k := t.knobs[0]
	if k.stop(t.settings) == len(k.stops)-1 {
		t.settings = t.turned(k.setting, k.stops[0])
	}
	return tea.Batch(s.changed(), s.player.Start(func() time.Duration { return stepTime }, func() tea.Cmd {
		stop := k.next(k.stop(t.settings), 1)
		if t.settings = t.turned(k.setting, k.stops[stop]); stop == len(k.stops)-1 {
			s.player.Stop()
		}
		return s.refresh()
	}))
}

// failure tells of a run that went wrong.
func failure(what string, err error) canvas.Line {
	return canvas.Line{(canvas.Bad | canvas.Bold).Text(what + " failed"), canvas.Plain.Textf(" (r tries again): %v", err)}
}
