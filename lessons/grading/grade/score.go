package grade

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"warpstep/kernels/problem"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim/finding"
)

// score applies all of the rubric but its speed items, which are left unmeasured.
func (w *worker) score(runs []caseRun) (items []Item) {
	a := w.Assignment
	for i, row := range a.Rubric {
		covered := slices.DeleteFunc(slices.Clone(runs), func(r caseRun) bool { return !slices.Contains(row.Cases, r.testCase.Name) })
		item := Item{Name: row.Name, MaxPoints: row.Points}
		totals := totalsOf(a.Problem(), covered...)
		switch right := len(slices.DeleteFunc(slices.Clone(covered), func(r caseRun) bool { return !r.right })); {
		case row.Check == assignment.Speed:
			item.MaxPoints, item.Message = 0, "Not measured, and not counted: it needs a GPU."
		case unmetPrerequisite(row, items) != "":
			item.Message = unmetPrerequisite(row, items)
		case row.Check == assignment.Correct:
			item.Points, item.Message = row.Points*right/len(covered), fmt.Sprintf("The result is right in %d of %d cases.", right, len(covered))
		case row.Check == assignment.Clean:
			item.scoreFindings(covered, right > 0, a.Version < 2 || w.rightBeyondTrivial(covered))
		case w.unmeasured(row, covered) != "":
			item.Message = w.unmeasured(row, covered)
		case row.Check == assignment.PredictedTime && totals.Unpredicted != "":
			item.Message = "Not measured: " + totals.Unpredicted + "."
			w.response.Status = Review
			w.response.Reason = fmt.Sprintf("“%s” needs a predicted time, and the timing model does not cover this code: %s.", row.Name, totals.Unpredicted)
		default:
			measure, _ := row.Check.Measure()
			figure := measure.Of(totals)
			if item.scoreFigure(w.absolute(i, figure), figure, measure.Unit(a.Problem(), covered[0].testCase.Size)); row.Check.IsShare() && totals.Discarded > 0 {
				item.Message += " The kernels ran more, but C does not come from those."
			}
		}
		items = append(items, item)
	}
	return items
}

// absolute is a row of the rubric with bounds that are no multiples. The solution itself is compared with its own figure.
// A bound that means nothing is the assignment's fault, and sends the grade to review.
func (w *worker) absolute(index int, own float64) assignment.Item {
	row, solution := w.Assignment.Rubric[index], &own
	if w.Solution != nil {
		solution = w.Solution.Items[index].Figure
	}
	if row.Relative && (solution == nil || *solution == 0 && row.AtLeast != nil) {
		w.response.Status = Review
		w.response.Reason = fmt.Sprintf("“%s” is relative to the assignment's first solution, which has no figure over 0 for it.", row.Name)
	}
	return row.Absolute(*cmp.Or(solution, &own))
}

// scoreFindings leaves wrong results to another item. A kernel that does nothing has no findings, so it must also be right in some case.
func (item *Item) scoreFindings(runs []caseRun, right, beyondTrivial bool) {
	var findings []finding.Finding
	for _, r := range runs {
		findings = append(findings, r.Findings...)
	}
	switch findings = slices.DeleteFunc(findings, func(f finding.Finding) bool { return f.Kind == finding.WrongResult }); {
	case len(findings) > 0:
		item.Message = "The checks found: " + listKinds(findings) + "."
	case !right:
		item.Message = "Not judged: it needs a right result in some case."
	case !beyondTrivial:
		item.Message = "Not judged: it needs a right result in some case that is not tiny."
	default:
		item.Points, item.Message = item.MaxPoints, "No races, stray accesses or other findings."
	}
}

// rightBeyondTrivial overlooks a case so small that a mere copy may be right, unless there is no larger one.
func (w *worker) rightBeyondTrivial(runs []caseRun) bool {
	const trivialWork = 32
	work := func(r caseRun) int64 { return min(w.Assignment.Problem().Work(r.testCase.Size), trivialWork) }
	most := work(slices.MaxFunc(runs, func(a, b caseRun) int { return cmp.Compare(work(a), work(b)) }))
	return slices.ContainsFunc(runs, func(r caseRun) bool { return r.right && work(r) == most })
}

func (item *Item) scoreFigure(row assignment.Item, figure float64, unit string) {
	item.Figure, item.Points, item.MaxPoints = &figure, row.PointsFor(figure), row.Points
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(figure, 'g', 4, 64), 64)
	item.Message = fmt.Sprintf("%s %s; %s for full points.", humanize.Commaf(rounded), unit, row.DescribeBound(*cmp.Or(row.AtMost, row.AtLeast)))
	if !item.Full() {
		item.Message = strings.TrimSpace(item.Message + " " + row.Advice)
	}
}

// unmetPrerequisite says why a row cannot be judged yet, or gives "".
func unmetPrerequisite(row assignment.Item, items []Item) string {
	if slices.ContainsFunc(items, func(item Item) bool { return item.Name == row.Needs && !item.Full() }) {
		return fmt.Sprintf("Not judged: it needs full points for “%s”.", row.Needs)
	}
	return ""
}

func totalsOf(p *problem.Problem, runs ...caseRun) assignment.Totals {
	sum := assignment.Totals{Output: p.Output()}
	for _, r := range runs {
		sum.Needed, sum.Discarded = sum.Needed+p.Work(r.testCase.Size), sum.Discarded+r.discarded
		if r.Report != nil && r.Program != nil && r.CalledCublas {
			sum.Unpredicted = "it calls cuBLAS"
		}
		for _, l := range r.counted {
			if l.Profile != nil {
				sum.Add(l)
			}
		}
	}
	return sum
}

// sumPoints sets the points. Each function with a finding is held to its limit, over
// the rows that concern it alone; the rows that span functions form one more group.
func (g *Grade) sumPoints(a *assignment.Assignment) {
	type group struct {
		points, maxPoints int
		faulty            bool
	}
	groups := map[string]group{}
	for i, row := range a.Rubric {
		functions := map[string]bool{}
		name, faulty := "", false
		for _, c := range a.Cases {
			if slices.Contains(row.Cases, c.Name) {
				name, functions[c.Function] = c.Function, true
			}
		}
		for n, c := range a.Cases {
			faulty = faulty || functions[c.Function] && len(g.Cases[n].Findings) > 0
		}
		if len(functions) > 1 {
			name = ""
		}
		sum := groups[name]
		groups[name] = group{sum.points + g.Items[i].Points, sum.maxPoints + g.Items[i].MaxPoints, sum.faulty || faulty}
	}
	excess := 0
	for _, sum := range groups {
		if g.Points, g.MaxPoints = g.Points+sum.points, g.MaxPoints+sum.maxPoints; sum.faulty {
			excess += max(0, sum.points-sum.maxPoints*a.Limits.Percent/100)
		}
	}
	if g.Points -= excess; excess > 0 {
		g.Items = append(g.Items, Item{
			Name: "Limit for findings", Points: -excess,
			Message: fmt.Sprintf("Code with a finding earns at most %d%% of its points.", a.Limits.Percent),
		})
	}
}
