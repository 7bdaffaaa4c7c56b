// Package demo is the instructor's playground: a few topics, each with knobs to
// turn and figures large enough for a lecture hall.
//
// A topic is a function from its settings to a scene. The screen composes the
// scene again whenever a setting changes or a run ends, and a frame only draws it.
package demo

import (
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/launch"
	"warpstep/kernels/run"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/shell"
)

// topic is one tab of the demo.
type topic struct {
	name, title string
	knobs       []knob
	indexed     bool // it takes a typed index expression
	plays       bool // its first knob can turn by itself
	compose     func(*runner, setup) scene
}

var topics = []topic{lockstep, coalescing, banks, tiling, tensorCores}

// Topics names the topics, in the order of their tabs.
func Topics() (names []string) {
	for _, t := range topics {
		names = append(names, t.name)
	}
	return names
}

// setup is all that a scene follows from, besides the results of runs.
type setup struct {
	settings
	knob     knob // the one that the arrows turn, and that charts sweep
	lane     int
	pickLane func(lane int) tea.Cmd
	pickStop func(stop int) tea.Cmd
}

// scene is a topic at one setup, ready to draw.
type scene struct {
	code    []canvas.Line
	aside   canvas.Line // beside the knobs, for a topic with a single view
	illegal error       // if set, it is explained in place of all that follows

	figures  []figure
	views    []view // the first is the overview
	sentence canvas.Line
	hasLanes bool // a lane can be followed through its pictures

	quiz view // stands in for the views while the answer is hidden
}

// view is a picture that can have the stage to itself.
type view struct {
	name     string
	draw     func(canvas.Canvas)
	rows     int         // the figures give way if that gets it so many
	fullRows int         // or only shrink, for so many
	sentence canvas.Line // in place of the scene's, if set
}

// illegalError says, in whole sentences, why the settings cannot run.
type illegalError string

func (e illegalError) Error() string { return string(e) }

func illegal(format string, args ...any) error { return illegalError(fmt.Sprintf(format, args...)) }

// tab is where the instructor has left a topic.
type tab struct {
	topic
	settings
	focus, view, lane int
}

func newTab(t topic) tab {
	fresh := tab{topic: t, lane: panel.NoLane}
	for _, k := range t.knobs {
		fresh.values[k.setting] = k.start
	}
	return fresh
}

// Options say how the demo opens.
type Options struct {
	Topic    string   // empty for the first
	Set      []string // knobs to turn first, each as "stride=8"
	Recorded *run.Benchmark
	OpenCL   OpenCL // may be nil
	Folder   string // where pictures are saved
}

// Screen is the demo.
type Screen struct {
	tabs    []tab
	current int
	scene   scene
	size    image.Point // of the last frame
	hidden  bool
	notice  canvas.Line // the answer to the last key, until the next
	entry   *entry      // nil unless an expression is being typed
	player  shell.Ticker

	runner *runner
	folder string
	saving shell.Job[string]
}

// New checks the options. The screen shows nothing until it is given a machine.
func New(options Options) (*Screen, error) {
	s := &Screen{folder: options.Folder}
	s.runner = newRunner(options, s.compose)
	for _, t := range topics {
		s.tabs = append(s.tabs, newTab(t))
	}
	if options.Topic != "" {
		asked := strings.NewReplacer("-", " ", "_", " ").Replace(options.Topic)
		s.current = slices.IndexFunc(topics, func(t topic) bool {
			return strings.EqualFold(asked, t.name) || strings.EqualFold(asked, t.title)
		})
	}
	if s.current < 0 {
		return nil, fmt.Errorf("the demo has no topic %q; choose from %s", options.Topic, strings.Join(Topics(), ", "))
	}
	for _, assignment := range options.Set {
		if err := s.tab().assign(assignment); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// On gives the screen the machine that runs its kernels.
func (s *Screen) On(machine Machine) *Screen {
	s.runner.machine = machine
	if err := machine.NoGPU(); err != nil && !errors.Is(err, launch.ErrNoGPU) {
		s.notice = canvas.Line{canvas.Warn.Textf("Nothing will be timed: %v.", err)}
	}
	s.compose()
	return s
}

// Init starts the first topic's runs.
func (s *Screen) Init() tea.Cmd { return s.refresh() }

func (s *Screen) tab() *tab { return &s.tabs[s.current] }

func (s *Screen) compose() {
	t := s.tab()
	s.scene = t.compose(s.runner, setup{t.settings, t.knobs[t.focus], t.lane, s.pickLane, s.pickStop})
}

// changed follows anything that the instructor does.
func (s *Screen) changed() tea.Cmd {
	s.notice = nil
	return s.refresh()
}

// refresh composes the scene, by way of the queue, and starts the run that it most wants.
func (s *Screen) refresh() tea.Cmd { return s.runner.queue.Next() }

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
