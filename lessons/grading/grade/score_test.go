package grade

import (
	"testing"

	"pgregory.net/rapid"

	"warpstep/lessons/grading/assignment"
	"warpstep/sim/finding"
)

func TestAFindingCostsHalf(t *testing.T) {
	for _, name := range assignment.Names() {
		a := lookUp(t, name)
		rapid.Check(t, func(t *rapid.T) {
			g := Grade{Cases: make([]Case, len(a.Cases))}
			casesOf := map[string][]int{}
			for i, c := range a.Cases {
				casesOf[c.Function] = append(casesOf[c.Function], i)
			}
			for _, f := range a.Functions { // the limit is for each alone
				g.Cases[rapid.SampledFrom(casesOf[f.Name]).Draw(t, "faulty")].Findings = []finding.Finding{{Kind: finding.Race}}
			}
			for _, row := range a.Rubric {
				g.Items = append(g.Items, Item{Points: rapid.IntRange(0, row.Points).Draw(t, "points"), MaxPoints: row.Points})
			}
			g.sumPoints(a)
			sum := 0
			for _, item := range g.Items {
				sum += item.Points
			}
			if g.MaxPoints != 100 || g.Points > 50 || sum != g.Points {
				t.Fatalf("%s: %+v", name, g)
			}
		})
	}
}
