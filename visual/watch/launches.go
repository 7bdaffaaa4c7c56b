package watch

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/shell"
)

// Launches shows the launches of a program, one at a time. Each keeps its place.
type Launches struct {
	screens []Standalone
	current int
}

// NewLaunches opens at one of the launches.
func NewLaunches(launches []Options, first int) *Launches {
	l := &Launches{current: first}
	for _, options := range launches {
		l.screens = append(l.screens, Standalone{New(options)})
	}
	return l
}

// Init starts recording the launch on show.
func (l *Launches) Init() tea.Cmd { return l.screens[l.current].Init() }

// Keys adds tab to those of the launch on show.
func (l *Launches) Keys() []shell.Key {
	verb := fmt.Sprintf("kernel %d/%d", l.current+1, len(l.screens))
	next := shell.Pair("tab", verb, l.launchBy, "shift+tab", "tab").Explain("next kernel's launch").When(len(l.screens) > 1)
	return append([]shell.Key{next}, l.screens[l.current].Keys()...)
}

func (l *Launches) launchBy(delta int) tea.Cmd {
	l.screens[l.current].Pause()
	l.current = arith.Wrap(l.current+delta, len(l.screens))
	return l.Init()
}

// Draw draws the launch on show.
func (l *Launches) Draw(c canvas.Canvas) { l.screens[l.current].Draw(c) }
