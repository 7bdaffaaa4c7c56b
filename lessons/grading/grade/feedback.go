package grade

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"warpstep/kernels/run/page"
	"warpstep/kernels/run/report"
	"warpstep/sim/finding"
)

// Text is the feedback for a student, as plain text that is safe in a terminal.
func (g *Grade) Text() string {
	g = g.ForStudent()
	var b strings.Builder
	b.WriteString(page.Wrap("", strings.Join(slices.DeleteFunc([]string{g.Assignment, g.Student.Name, g.File, g.Compiler}, func(part string) bool { return part == "" }), " · ")))
	b.WriteString(g.Faults())
	if g.Status == Graded {
		b.WriteString("\n")
		for _, item := range g.Items {
			b.WriteString(page.Wrap(item.Score()+" ", item.Name))
			b.WriteString(page.Wrap(strings.Repeat(" ", 10), item.Message))
		}
	}
	for _, o := range g.Overrides {
		b.WriteString("\n" + page.Wrap("Override: ", o.String()))
	}
	return b.String() + "\n" + page.Wrap("", g.Summary())
}

// Mark is the sign for something that is in order, or is not.
func Mark(passed bool) string {
	if passed {
		return "✓"
	}
	return "✗"
}

// Score is the item's mark and points, in a column of fixed width. A deduction is out of nothing.
func (i Item) Score() string {
	if i.MaxPoints == 0 && i.Points != 0 {
		return fmt.Sprintf("%s %+3d    ", Mark(i.Full()), i.Points)
	}
	return fmt.Sprintf("%s %3d/%-3d", Mark(i.Full()), i.Points, i.MaxPoints)
}

// Summary is the grade in a sentence or two.
func (g *Grade) Summary() string {
	switch g.Status {
	case Review:
		return "NOT GRADED. This is not a zero: an instructor must look at it. Why: " + g.Reason
	case Rejected:
		return fmt.Sprintf("0 of %d points. Why: %s", g.MaxPoints, g.Reason)
	}
	return fmt.Sprintf("%d of %d points", g.Points, g.MaxPoints)
}

// Faults gives the compiler's warnings, lists the cases, and shows each kind of fault where it is first met.
func (g *Grade) Faults() string {
	var details, list strings.Builder
	details.WriteString(plainText(func(w io.Writer) error { return report.Warnings(w, g.Warnings) }))
	shown := map[string]bool{}
	for _, c := range g.Cases {
		list.WriteString(page.Wrap(Mark(len(c.Findings) == 0)+" ", c.Outcome()))
		if c.Detail == "" {
			continue
		}
		if key := fmt.Sprint(c.Findings[0].Kind, c.Findings[0].WithoutStack()); !shown[key] {
			if shown[key] = true; g.Status == Graded {
				details.WriteString("\n" + page.Wrap("In the case ", c.Title()+":"))
			}
			details.WriteString("\n" + page.Safe(c.Detail) + "\n")
		}
	}
	if g.Status != Graded {
		return details.String()
	}
	return details.String() + "\n" + list.String()
}

// Title is the case's name, and its size if that is shown.
func (c Case) Title() string {
	switch {
	case c.Size.IsZero() && c.Hidden:
		return c.Name + " (hidden)"
	case c.Size.IsZero():
		return c.Name
	case c.Name == c.Size.Flag():
		return c.Size.String()
	}
	return fmt.Sprintf("%s (%v)", c.Name, c.Size)
}

// Outcome is the case's title and the kinds of its findings.
func (c Case) Outcome() string {
	if len(c.Findings) == 0 {
		return c.Title()
	}
	return c.Title() + ": " + listKinds(c.Findings)
}

// AuthorsHint is a line for an instructor whose solution fails in the case, or "".
func (c Case) AuthorsHint() string {
	if c.Right && slices.ContainsFunc(c.Findings, func(f finding.Finding) bool { return f.MayBeBenign }) {
		return "\nIf the lab is meant to have this race, set allow_benign_races = true in [limits]."
	}
	return ""
}

// listKinds names each kind once, in the findings' order, which has causes first.
func listKinds(findings []finding.Finding) string {
	var kinds []string
	for _, f := range findings {
		if !slices.Contains(kinds, string(f.Kind)) {
			kinds = append(kinds, string(f.Kind))
		}
	}
	return strings.Join(kinds, ", ")
}

// plainText is what a report writes, without colour.
func plainText(write func(io.Writer) error) string {
	var b strings.Builder
	_ = write(&b) // a Builder takes anything
	return ansi.Strip(b.String())
}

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

// maxOverviewBytes keeps results.json well within PrairieLearn's 1 MB.
const maxOverviewBytes = 64 << 10

func (g *Grade) overview() string {
	text := page.Wrap("", g.Summary()) + g.ForStudent().Faults()
	return strings.ToValidUTF8(text[:min(len(text), maxOverviewBytes)], "")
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
