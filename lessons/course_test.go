package lessons_test

import (
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/kernels/run"
	"warpstep/lessons"
	"warpstep/sim/card"
)

func machine(t *testing.T) *run.Machine {
	t.Helper()
	m, err := run.Open(launch.Sim, card.H100())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	return m
}

func count(t *testing.T, l *lessons.Lesson) *lessons.Facts {
	t.Helper()
	facts, err := l.Count(t.Context(), machine(t))
	if err != nil {
		t.Fatal(err)
	}
	return facts
}

func lookUp(t *testing.T) *lessons.Course {
	t.Helper()
	course, err := lessons.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	return course
}

func blocksOf(l *lessons.Lesson) lessons.Prose {
	all := slices.Concat(l.Prediction.Question.Prose, l.Prediction.Answer.Prose, l.Tip, l.Outcome.Prose, l.Outcome.IfFaster, l.Outcome.IfNotFaster)
	for _, page := range l.Idea {
		all = append(all, page.Prose...)
	}
	for _, note := range l.Notes {
		all = append(all, note.Prose...)
	}
	return all
}

// explained is the choice that each lesson's text goes on to explain. The
// product never sees these: if a kernel changes its answer, the text must follow.
var explained = map[string]string{
	"machine": "2,048, one for each warp", "naive": "512, one for each operation", "coalesced": "7 or so",
	"smem-tiled": "32, the tile's side", "bank-conflicts": "2", "dynamic-tile": "1.5 or so: more", "register-tiled": "25%",
	"vectorized": "1: just as many", "warp-tiled": "4", "pipelined": "1.5", "wmma": "0.5: half",
	"mma": "1 or so", "wgmma": "65,536: one for each 128 elements of C", "split-fp32": "3,000 or so",
}

func TestRunsBearTheLessonsOut(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs every kernel")
	}
	for _, l := range lookUp(t).Lessons {
		if l.Study != "" {
			continue // TestStudiesBearTheirLessonsOut has those
		}
		t.Run(l.Name, func(t *testing.T) {
			facts, p := count(t, l), l.Prediction
			if got := lessons.Text(p.Choices[p.Nearest(facts)].Text, facts); got != explained[l.Name] {
				t.Errorf("the run chooses %q, but the text explains %q", got, explained[l.Name])
			}
			for _, block := range blocksOf(l) {
				for _, span := range block.Spans {
					if span.Figure != nil && !(span.Figure.Value(facts) > 0 && !math.IsInf(span.Figure.Value(facts), 0)) {
						t.Errorf("a figure has no value in: %s", lessons.Text(block.Spans, facts))
					}
				}
			}
			if l.Before != nil && (len(l.Outcome.IfFaster) == 0 || len(l.Outcome.IfNotFaster) == 0) {
				t.Error("it must say why it helps, and why it may not")
			}
		})
	}
}

func TestBoldTermsAreInTheGlossary(t *testing.T) {
	course := lookUp(t)
	for _, l := range course.Lessons {
		for _, block := range blocksOf(l) {
			bold := ""
			for _, span := range append(slices.Clone(block.Spans), lessons.Span{}) {
				if span.Emphasis == lessons.Strong {
					bold += strings.ToLower(span.Text)
					continue
				}
				if term := strings.TrimSuffix(bold, "s"); !slices.ContainsFunc(course.Glossary, func(p lessons.Page) bool {
					return strings.HasPrefix(strings.ToLower(p.Title), term) || strings.HasPrefix(strings.ToLower(p.Prose.Text(nil)), term)
				}) {
					t.Errorf("%s: the glossary lacks %q", l.Name, bold)
				}
				bold = ""
			}
		}
	}
}

func TestManualListsEveryPicture(t *testing.T) {
	page, err := os.ReadFile("../docs/own-course.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, picture := range lessons.Pictures {
		if !strings.Contains(string(page), "`"+string(picture)+"`") {
			t.Errorf("it lacks %s", picture)
		}
	}
}

func TestNumber(t *testing.T) {
	for value, want := range map[float64]string{0: "0", 12100: "12,100", 6.6043: "6.6", 0.125: "0.125", 293.4: "293", 1.2e-7: "1.2e-07", math.Inf(1): "–"} {
		if got := lessons.Number(value); got != want {
			t.Errorf("%v is spelled %s, want %s", value, got, want)
		}
	}
}
