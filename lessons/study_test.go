package lessons_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/gpu/isolate"
	"warpstep/lessons"
	"warpstep/lessons/study"
)

func TestMain(m *testing.M) {
	isolate.Main()
	m.Run()
}

// explainedByStudy has the answers that no clock on this machine decides.
var explainedByStudy = map[string]string{"hybrid": "as if the copies", "out-of-core": "1.5 to 2", "cluster": "2"}

func TestStudiesBearTheirLessonsOut(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs every study")
	}
	card := machine(t).Properties()
	for _, l := range lookUp(t).Lessons {
		if l.Study == "" {
			continue
		}
		t.Run(l.Name, func(t *testing.T) {
			facts, err := l.RunStudy(t.Context(), study.Run, study.Options{Card: card})
			if err != nil {
				t.Fatal(err)
			}
			p := l.Prediction
			if got := lessons.Text(p.Choices[p.Nearest(facts)].Text, facts); !strings.Contains(got, explainedByStudy[l.Name]) {
				t.Errorf("the run chooses %q, but the text explains %q", got, explainedByStudy[l.Name])
			}
			for name, figure := range l.Study.Figures() {
				if value := figure(facts.Study); !(value > 0) || math.IsInf(value, 0) {
					t.Errorf("%s is %v", name, value)
				}
			}
			requireLabels(t, l.Study, facts.Study)
		})
	}
}

func requireLabels(t *testing.T, kind study.Kind, r *study.Result) {
	t.Helper()
	if (kind == study.Hybrid || kind == study.OutOfCore) && (r.Where != "" || r.Recording == nil || !strings.Contains(r.Verified, "simulator")) {
		t.Errorf("without a GPU it must run in the simulator, and label its times as recorded: %+v", r)
	}
	for _, p := range r.Points {
		if p.Family == "CUDA" && (!p.Recorded || r.Recording == nil) {
			t.Errorf("%+v is not labelled as recorded", p)
		}
	}
}

func TestManualListsEveryStudy(t *testing.T) {
	page, err := os.ReadFile("../docs/own-course.md")
	if err != nil {
		t.Fatal(err)
	}
	for kind, content := range lessons.StudyContents {
		names := []string{string(kind)}
		for _, picture := range slices.Concat(content.Diagrams, content.Plots) {
			names = append(names, string(picture))
		}
		for name := range kind.Figures() {
			names = append(names, strings.TrimPrefix(strings.TrimPrefix(name, "slow."), "nbody."))
		}
		for _, name := range names {
			if !strings.Contains(string(page), "`"+name+"`") {
				t.Errorf("it lacks %s", name)
			}
		}
	}
}

func TestMistakesInAStudy(t *testing.T) {
	for text, want := range map[string]string{
		"study='gpu'\n+++\n# Idea":                           `l.md:3: study: there is no study "gpu"`,
		"study='CPU'\nkernel='naive'\n+++\n# Idea":           "l.md:3: study: a study chooses its own kernel",
		"study='cpu'\n+++\n# Idea\n{{load.A.each}}":          `l.md:6: there is no figure "load.A.each"`,
		"study='cpu'\n+++\n# Idea\n![](timeline)":            `l.md:6: there is no picture "timeline"`,
		"study='cpu'\n+++\n# Run\n## Counters\n- a: {{ijk}}": "l.md:6: a study has no two kernels",
		"kernel='naive'\ngain='M'\n+++\n# Idea":              "l.md:4: gain: only a study",
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{"course.toml": "version=1\ntitle='T'\nlessons=['l']", "l.md": "+++\ntitle='L'\n" + text} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if _, err := lessons.Load(dir, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}
