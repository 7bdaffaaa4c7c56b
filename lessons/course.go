// Package lessons is the course: its text, and the figures that runs fill into
// it. Our own lessons and an instructor's are the same files, read the same way.
package lessons

import (
	"math"
	"slices"

	"warpstep/kernels/problem/gemm"
	"warpstep/lessons/study"
)

// Course is some lessons in order, and the words that they use.
type Course struct {
	ID       string // what progress is kept under
	Title    string
	Lessons  []*Lesson
	Glossary []Page // a term on each, in alphabetical order
}

// Step is one part of a lesson, spelled as its heading is.
type Step string

// The steps.
const (
	Idea    Step = "Idea"
	Predict Step = "Predict"
	Code    Step = "Code"
	Watch   Step = "Watch"
	Run     Step = "Run"
	// Exercise has no heading: the exercise package attaches it.
	Exercise Step = "Exercise"
)

// Steps are all that a lesson can have, in order.
var Steps = []Step{Idea, Predict, Code, Watch, Run}

// Lesson changes one thing in a kernel, and shows the counter that moved.
type Lesson struct {
	Name    string // its file's, without the extension
	Title   string
	Summary string
	Short   bool // it is on the short path

	// Study is empty unless the lesson goes beyond one kernel. Its Kernel is then only a source to read.
	Study  study.Kind
	Kernel *Kernel
	Before *Kernel   // what it is compared with; may be nil
	Size   gemm.Size // at which it is counted and watched
	// Picture stands for the lesson wherever there is room to spare.
	Picture Picture
	View    View

	Steps      []Step // those that it has
	Idea       []Page
	Prediction Prediction
	Notes      []Note
	Tip        Prose // what to try in Watch
	Outcome    Outcome

	needsAccuracy bool // in some figure, so that it must be measured
}

// Page is some text under a heading, and perhaps a picture.
type Page struct {
	Title   string
	Prose   Prose
	Picture Picture // empty for none

	line int
}

// Prediction is a question whose answer is not stored, but counted.
type Prediction struct {
	Question Page
	Choices  []Choice
	Figure   *Figure // what is asked for
	Lines    Lines   // that it is about
	Answer   Page    // explains it
}

// Choice is a possible answer. Its text starts with its value.
type Choice struct {
	Text  []Span
	value *Figure
}

// Nearest is the choice that lies nearest to what was counted, or -1 if that is unknown.
func (p Prediction) Nearest(facts *Facts) int {
	counted, nearest, least := p.Figure.Value(facts), -1, math.Inf(1)
	for i, choice := range p.Choices {
		value := choice.value.Value(facts)
		// The distance is relative, since choices differ by factors.
		distance := math.Abs(value-counted) / max(math.Abs(value)+math.Abs(counted), math.SmallestNonzeroFloat64)
		if distance < least {
			nearest, least = i, distance
		}
	}
	return nearest
}

// Lines are some of the kernel's, counted from 1. The zero value is none.
type Lines struct{ First, Last int }

// Contains reports whether a line is among them.
func (l Lines) Contains(number int) bool { return number > 0 && l.First <= number && number <= l.Last }

// Note remarks on some lines.
type Note struct {
	Lines
	Prose Prose
}

// Outcome is what Run shows beside the verdict.
type Outcome struct {
	Prose    Prose
	Counters []Counter
	// One of these follows when both kernels have a speed.
	IfFaster, IfNotFaster Prose
	Gain                  *Figure // chooses between them for a study; may be nil
}

// All is the text for every case.
func (o Outcome) All() Prose { return slices.Concat(o.Prose, o.IfFaster, o.IfNotFaster) }

// Counter is a figure that is shown for both kernels.
type Counter struct {
	Label  string
	Figure *Figure
}

// Picture names a drawing that is made from the lesson's runs.
type Picture string

// The pictures. docs/own-course.md says what each shows.
const (
	Card        Picture = "card"
	Threads     Picture = "threads"
	Memories    Picture = "memories"
	Launch      Picture = "launch"
	Grid        Picture = "grid"
	Layout      Picture = "layout"
	Lanes       Picture = "lanes"
	Sectors     Picture = "sectors"
	LaneOrder   Picture = "lane-order"
	Tiles       Picture = "tiles"
	Reuse       Picture = "reuse"
	Barriers    Picture = "barriers"
	BankMap     Picture = "bank-map"
	Banks       Picture = "banks"
	BanksBefore Picture = "banks-before"
	TileLimits  Picture = "tile-limits"
	Occupancy   Picture = "occupancy"
	Outer       Picture = "outer-product"
	Roofline    Picture = "roofline"
	Widths      Picture = "widths"
	Transpose   Picture = "transpose"
	Owners      Picture = "owners"
	Overlap     Picture = "overlap"
	Flow        Picture = "flow"
	Fragments   Picture = "fragments"
	Rounding    Picture = "rounding"
	Traffic     Picture = "traffic"
	Swizzle     Picture = "swizzle"
	InFlight    Picture = "in-flight"
	Carriers    Picture = "carriers"
	Ring        Picture = "ring"
	Roles       Picture = "roles"
	Tasks       Picture = "tasks"
	Pieces      Picture = "pieces"
	Products    Picture = "products"
	Precisions  Picture = "precisions"
)

// Pictures lists them all.
var Pictures = []Picture{
	Card, Threads, Memories, Launch, Grid, Layout, Lanes, Sectors, LaneOrder, Tiles, Reuse, Barriers, BankMap, Banks,
	BanksBefore, TileLimits, Occupancy, Outer, Roofline, Widths, Transpose, Owners, Overlap, Flow, Fragments,
	Rounding, Traffic, Swizzle, InFlight, Carriers, Ring, Roles, Tasks, Pieces, Products, Precisions,
}

// View names the view in which the visualizer opens.
type View string

// Views lists them all.
var Views = []View{"Access", "Tiles", "Reuse", "Warps", "Stages", "Fragments", "Code", "Time", "Limits", "Compare"}

// Path lists the lessons of the short path, or else all.
func (c *Course) Path(short bool) []*Lesson {
	return slices.DeleteFunc(slices.Clone(c.Lessons), func(l *Lesson) bool { return short && !l.Short })
}

// Kernels lists the lessons' own kernels in order, each once.
func (c *Course) Kernels() (all []*Kernel) {
	for _, lesson := range c.Lessons {
		if lesson.Study == "" && !slices.Contains(all, lesson.Kernel) {
			all = append(all, lesson.Kernel)
		}
	}
	return all
}
