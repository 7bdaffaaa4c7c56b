package grade

import (
	"strings"

	"warpstep/kernels/run/page"
)

// Gradescope is the contents of results.json there.
type Gradescope struct {
	Score        int    `json:"score"`
	Output       string `json:"output"`
	OutputFormat string `json:"output_format"`
	// StdoutVisibility is that of what the autograder prints, which includes HiddenFaults.
	StdoutVisibility string           `json:"stdout_visibility"`
	Tests            []gradescopeTest `json:"tests"`
}

type gradescopeTest struct {
	Name         string `json:"name"`
	NameFormat   string `json:"name_format"`
	Score        int    `json:"score"`
	MaxScore     int    `json:"max_score"`
	Status       string `json:"status"`
	Output       string `json:"output"`
	OutputFormat string `json:"output_format"`
	Visibility   string `json:"visibility"`
}

// Gradescope needs a score, so a grade for review is a 0 with a failed test that says so.
// Every test is visible, since Gradescope withholds the total from a student who cannot see them all.
func (g *Grade) Gradescope() Gradescope {
	results := Gradescope{Score: g.Points, Output: g.overview(), OutputFormat: "text", StdoutVisibility: "hidden", Tests: []gradescopeTest{}}
	add := func(item Item, passed bool) {
		status := "failed"
		if passed {
			status = "passed"
		}
		results.Tests = append(results.Tests, gradescopeTest{item.Name, "text", item.Points, item.MaxPoints, status, page.Safe(item.Message), "text", "visible"})
	}
	if g.Status == Review {
		add(Item{Name: "NOT GRADED: needs an instructor's review", Message: g.Reason}, false)
	}
	for _, item := range g.Items {
		add(item, item.Full())
	}
	return results
}

// HiddenFaults is what a student's feedback leaves out, for instructors.
func (g *Grade) HiddenFaults() (text string) {
	for _, c := range g.Cases {
		if c.Hidden && c.Detail != "" && g.Status == Graded {
			text += page.Wrap("In ", c.Title()+":") + "\n" + page.Safe(c.Detail) + "\n\n"
		}
	}
	return text
}

// mostOverviewBytes keeps results.json well within PrairieLearn's 1 MB.
const mostOverviewBytes = 64 << 10

func (g *Grade) overview() string {
	text := page.Wrap("", g.Summary()) + g.ForStudent().Faults()
	return strings.ToValidUTF8(text[:min(len(text), mostOverviewBytes)], "")
}

// PrairieLearn is the contents of results.json there.
type PrairieLearn struct {
	Gradable     bool               `json:"gradable"`
	FormatErrors []string           `json:"format_errors,omitempty"`
	Score        *float64           `json:"score,omitempty"`
	Output       string             `json:"output"`
	Tests        []prairieLearnTest `json:"tests,omitempty"`
}

type prairieLearnTest struct {
	Name      string `json:"name"`
	Points    int    `json:"points"`
	MaxPoints int    `json:"max_points"`
	Output    string `json:"output"`
}

// PrairieLearn costs no attempt unless the submission was Graded. The submission's
// own words go only where that platform shows them as code.
func (g *Grade) PrairieLearn() PrairieLearn {
	results := PrairieLearn{Gradable: g.Status == Graded, Output: g.overview()}
	if !results.Gradable {
		results.FormatErrors = []string{"The submission was not graded, and has cost no attempt. The output says why."}
		return results
	}
	results.Score = new(float64(g.Points) / float64(max(g.MaxPoints, 1)))
	for _, item := range g.Items {
		results.Tests = append(results.Tests, prairieLearnTest{item.Name, item.Points, item.MaxPoints, page.Safe(item.Message)})
	}
	return results
}
