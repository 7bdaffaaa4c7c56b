package demo

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"warpstep/sim/arith"
	"warpstep/visual/internal/canvas"
)

// setting is something that a knob turns.
type setting int

const (
	step setting = iota
	stride
	offset
	width
	padding
	swizzle
	tile
	shape
	settingCount
)

// settings are a topic's values.
type settings struct {
	values [settingCount]int
	index  string // a typed expression, which takes the stride's place
}

// turned gives the settings with one value changed.
func (s settings) turned(which setting, value int) settings {
	s.values[which] = value
	if which == stride {
		s.index = ""
	}
	return s
}

// knob turns a setting through its stops.
type knob struct {
	setting setting
	name    string
	key     string // a letter of the name; its capital turns back
	stops   []int
	start   int
	labels  []string // one for each stop, if their numbers will not do
	wraps   bool
}

func between(first, last int) (stops []int) {
	for value := first; value <= last; value++ {
		stops = append(stops, value)
	}
	return stops
}

// The knobs that topics share.
var (
	widthKnob   = knob{setting: width, name: "width", key: "w", stops: []int{1, 2, 4, 8, 16}, start: 4}
	offsetKnob  = knob{setting: offset, name: "offset", key: "o", stops: between(0, 32)}
	swizzleKnob = knob{setting: swizzle, name: "swizzle", key: "z", stops: []int{0, 1}, labels: []string{"off", "on"}, wraps: true}
)

func strideKnob(start int) knob {
	return knob{setting: stride, name: "stride", key: "s", stops: between(0, 33), start: start}
}

func (k knob) label(stop int) string {
	if k.labels != nil {
		return k.labels[stop]
	}
	return strconv.Itoa(k.stops[stop])
}

// stop is where the knob stands.
func (k knob) stop(s settings) int { return slices.Index(k.stops, s.values[k.setting]) }

// overridden reports whether a typed expression has taken the knob's place.
func (k knob) overridden(s settings) bool { return k.setting == stride && s.index != "" }

// next is the neighbouring stop, or the same one at an end.
func (k knob) next(stop, delta int) int {
	if k.wraps {
		return arith.Wrap(stop+delta, len(k.stops))
	}
	return arith.Clamp(stop+delta, len(k.stops))
}

// jump is the nearest stop at 0 or a power of two, in the given direction.
func (k knob) jump(stop, delta int) int {
	for at := stop + delta; 0 <= at && at < len(k.stops); at += delta {
		if value := k.stops[at]; value&(value-1) == 0 {
			return at
		}
	}
	return stop
}

// title is the knob's name, with its key underlined.
func (k knob) title(style canvas.Style) canvas.Line {
	before, after, _ := strings.Cut(k.name, k.key)
	return canvas.Line{style.Text(before), (style | canvas.Underline).Text(k.key), style.Text(after)}
}

// assign turns a knob as text such as "stride=8" says.
func (t *tab) assign(assignment string) error {
	name, value, _ := strings.Cut(strings.ToLower(assignment), "=")
	name, value = strings.TrimSpace(name), strings.TrimSpace(value)
	var names []string
	for i, k := range t.knobs {
		if names = append(names, k.name); k.name == name {
			stop, err := k.stopNamed(value)
			if err == nil {
				t.focus, t.settings = i, t.turned(k.setting, k.stops[stop])
			}
			return err
		}
	}
	return fmt.Errorf("%s has no knob %q; choose from %s", t.name, name, strings.Join(names, ", "))
}

func (k knob) stopNamed(value string) (int, error) {
	labels := make([]string, len(k.stops))
	for stop := range labels {
		labels[stop] = strings.ReplaceAll(k.label(stop), "×", "x")
	}
	stop := slices.Index(labels, strings.ReplaceAll(value, "×", "x"))
	if stop < 0 {
		return 0, fmt.Errorf("%s cannot be %q; choose from %s", k.name, value, strings.Join(labels, ", "))
	}
	return stop, nil
}
