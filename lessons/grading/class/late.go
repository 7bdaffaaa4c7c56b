package class

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/grade"
)

// latenessItem is the item that holds what lateness costs.
const latenessItem = "Lateness"

// lateness is what Moodle's worksheet says. Its zero value is on time.
type lateness struct {
	Seconds int    `json:"seconds,omitempty"`
	Status  string `json:"status,omitempty"` // Moodle's words for it
	Unknown bool   `json:"unknown,omitempty"`
}

// Moodle's Status is several parts between dashes, as in "Submitted for grading - 2 days 3 hours late - Graded".
// The lateness counts from the student's own deadline, after any extension in Moodle.
var (
	moodleLate   = regexp.MustCompile(`(?i)^((?:\d+ (?:year|day|hour|min|sec)[a-z]* )+)late$`)
	moodleAmount = regexp.MustCompile(`(\d+) (.)`)
	moodleUnits  = map[string]int{"y": 365 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
	// In any language, a part that has a number and is not an extension's date may be a lateness.
	anyNumber, anyDate = regexp.MustCompile(`\pN`), regexp.MustCompile(`\pN{4}|\pN:\pN`)
)

// Annotate takes from Moodle's worksheet how late each submission is, and which are groups'. A group is as late as its least late member.
func (s *Sheet) Annotate(submissions []Submission) {
	if !s.moodle {
		return
	}
	scores := make([]score, len(submissions))
	for i, one := range submissions {
		scores[i].Student = one.Student
	}
	rows, _ := s.match(scores)
	groups := s.index().byGroup
	for i := range submissions {
		name := asInFileName(submissions[i].Name)
		for _, row := range rows[i] {
			submissions[i].returnAs.Group = groups[name] != nil && asInFileName(at(s.rows[row], nameColumn)) != name
			l, least := s.latenessIn(s.rows[row]), submissions[i].lateness
			if least == nil || least.Unknown || !l.Unknown && l.Seconds < least.Seconds {
				submissions[i].lateness = &l
			}
		}
	}
}

func (s *Sheet) latenessIn(row []string) (l lateness) {
	english := strings.EqualFold(s.heading(s.id), "Identifier")
	columns := s.rows[s.header][:s.points] // in another language, any of these may be the status
	isStatus := func(heading string) bool { return !english || strings.EqualFold(strings.TrimSpace(heading), "Status") }
	if !slices.ContainsFunc(columns, isStatus) {
		return lateness{Status: "nothing, since it has no Status column", Unknown: true}
	}
	for column, heading := range columns {
		if !isStatus(heading) {
			continue
		}
		for i, part := range strings.Split(oneLine(at(row, column)), " - ") {
			part = strings.TrimSuffix(part, " -")
			if m := moodleLate.FindStringSubmatch(part); m != nil {
				l = lateness{Status: part}
				for _, amount := range moodleAmount.FindAllStringSubmatch(strings.ToLower(m[1]), -1) {
					n, _ := strconv.Atoi(amount[1])
					l.Seconds = min(l.Seconds+min(n, maxDays)*moodleUnits[amount[2]], maxDays*86400)
				}
				return l
			}
			// A student who has files and no submission handed them in after the worksheet was exported.
			if english && strings.EqualFold(part, "No submission") || i == 1 && anyNumber.MatchString(part) && !anyDate.MatchString(part) {
				l = lateness{Status: "“" + at(row, column) + "”", Unknown: true}
			}
		}
	}
	return l
}

// applyLateness takes off what the policy asks. Where that depends on a lateness that nobody has given, the grade goes to review.
func applyLateness(g *grade.Grade, l *lateness, policy assignment.Late) {
	var least, most, extension time.Duration // the lateness lies between the first two
	var words string
	switch {
	case l != nil && l.Unknown:
		most, words = math.MaxInt64, "Moodle's worksheet says "+l.Status
	case l != nil && l.Seconds > 0:
		least, words = time.Duration(l.Seconds)*time.Second, l.Status
		if least%assignment.Day == 0 { // beside days Moodle drops the minutes
			least, words = least+time.Second, "just over "+words
		}
		most = least
	case g.Student.Late:
		least, most, words = time.Second, math.MaxInt64, "marked late by Canvas"
	}
	waived := false
	for _, o := range g.Overrides {
		switch days := time.Duration(o.Days * float64(assignment.Day)); o.Kind {
		case grade.SetLate:
			least, most, words = days, days, o.What()
		case grade.Extension:
			extension = days
		case grade.Waiver:
			waived = true
		}
	}
	g.Student.Late = least > 0
	switch percent := policy.PercentFor(least - extension); {
	case waived || g.Status == grade.Review || g.Points == 0:
	case percent != policy.PercentFor(most-extension):
		g.Status, g.Reason = grade.Review, fmt.Sprintf("the late policy needs to know how late it is (%s). "+
			"Give that with 'warpstep override --days-late'. The rubric gives %d of %d points", words, g.Points, g.MaxPoints)
	case percent > 0:
		if extension > 0 {
			words += " before the extension"
		}
		cost := min(g.MaxPoints*percent/100, g.Points)
		g.Points -= cost
		g.Items = append(g.Items, grade.Item{Name: latenessItem, Points: -cost, Message: fmt.Sprintf("It was %s, which costs %d%% of the maximum.", words, percent)})
	}
}

func (r *Results) remarkOnLateness(submissions []Submission) {
	unknown := slices.DeleteFunc(slices.Clone(submissions), func(s Submission) bool { return s.lateness != nil || s.returnAs.Platform == canvas })
	if len(unknown) > 0 && r.journal.assignment.Late.Costs() {
		r.remark("For %d, nothing in this run says whether they are late. Give Moodle's worksheet with --sheet, or use 'warpstep override --days-late'.", len(unknown))
	}
}
