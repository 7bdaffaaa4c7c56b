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

	tea "charm.land/bubbletea/v2"

	"warpstep/kernels/launch"
	"warpstep/kernels/run"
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
