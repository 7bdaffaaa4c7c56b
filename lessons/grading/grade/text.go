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
			b.WriteString(page.Wrap(fmt.Sprintf("%s %3d/%-3d ", Mark(item.Full()), item.Points, item.MaxPoints), item.Name))
			b.WriteString(page.Wrap(strings.Repeat(" ", 10), item.Message))
		}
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
	case c.Size.IsZero():
		return c.Name + " (hidden)"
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
