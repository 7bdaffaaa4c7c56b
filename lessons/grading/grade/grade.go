// Package grade gives a submission its grade. Each is judged in a process of its
// own, which is confined with the compiler that it starts. A grade rests on
// results, findings, counts and predicted times, never on a clock, so it is the same everywhere.
package grade

import (
	"slices"

	"warpstep/kernels/problem"
	"warpstep/sim/finding"
)

// Version is that of a Grade's JSON.
const Version = 1

// Status says how far judging got.
type Status string

// The statuses.
const (
	Graded   Status = "graded"
	Rejected Status = "rejected" // nothing could be run, which is the submission's fault
	Review   Status = "review"   // we could not judge it, so its points mean nothing
)

// Student is who handed a submission in.
type Student struct {
	ID   string `json:"id"` // Canvas's or Moodle's number, or a file's or folder's name
	Name string `json:"name,omitempty"`
	Late bool   `json:"late,omitempty"`
}

// Grade is the judgement of one submission.
type Grade struct {
	Version    int     `json:"version"`
	Assignment string  `json:"assignment"`
	Student    Student `json:"student"`
	File       string  `json:"file,omitempty"`
	Compiler   string  `json:"compiler,omitempty"`

	Status    Status `json:"status"`
	Reason    string `json:"reason,omitempty"` // unless it was Graded
	Points    int    `json:"points"`           // the sum of the Items'
	MaxPoints int    `json:"max_points"`
	Items     []Item `json:"items"`
	Cases     []Case `json:"cases"`

	Warnings []finding.Warning `json:"warnings,omitempty"` // the compiler's, which cost no points
	// Overrides are those in force. What they and lateness do to the points is among the Items.
	Overrides []Override `json:"overrides,omitempty"`
}

// Item is the outcome of a row of the rubric.
type Item struct {
	Name      string   `json:"name"`
	Points    int      `json:"points"` // negative where the limit for findings, an override or lateness takes some back
	MaxPoints int      `json:"max_points"`
	Figure    *float64 `json:"figure,omitempty"` // what was measured
	Message   string   `json:"message"`
}

// Full reports whether the item lost nothing.
func (i Item) Full() bool { return i.Points >= i.MaxPoints }

// Case is the outcome of a case.
type Case struct {
	Name   string       `json:"name"`
	Hidden bool         `json:"hidden,omitempty"`
	Size   problem.Size `json:"size,omitzero"`
	// Right says that the result was right, which it may be in spite of findings.
	Right    bool              `json:"right"`
	Findings []finding.Finding `json:"findings,omitempty"`
	// Detail is the findings as a terminal would show them, without colour.
	Detail string `json:"detail,omitempty"`
}

// Full reports whether nothing is left to improve.
func (g *Grade) Full() bool { return g.Status == Graded && g.Points == g.MaxPoints }

// ForStudent is the grade without what would give the hidden cases away.
func (g *Grade) ForStudent() *Grade {
	shown := *g
	shown.Cases = slices.Clone(g.Cases)
	for i, c := range g.Cases {
		if !c.Hidden {
			continue
		}
		shown.Cases[i] = Case{Name: c.Name, Hidden: true, Right: c.Right}
		for _, f := range c.Findings {
			shown.Cases[i].Findings = append(shown.Cases[i].Findings, finding.Finding{Kind: f.Kind})
		}
	}
	return &shown
}

// FirstFault is the case that a student should look at first, or nil if none has findings.
func (g *Grade) FirstFault() *Case {
	for _, hidden := range []bool{false, true} {
		if i := slices.IndexFunc(g.Cases, func(c Case) bool { return c.Hidden == hidden && len(c.Findings) > 0 }); i >= 0 {
			return &g.Cases[i]
		}
	}
	return nil
}
