package class

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"warpstep/kernels/run/page"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/grade"
	"warpstep/sim/finding"
)

// mistake is something that students got wrong, and the first of them.
type mistake struct {
	what, example string
	students      int
}

type summary struct {
	graded, full, points int
	mistakes             map[string]*mistake
	review               strings.Builder
	reviews              int
}

// Label is a student on one line.
func Label(s grade.Student) string {
	label := s.ID
	if s.Name != "" {
		label = fmt.Sprintf("%s (%s)", s.Name, s.ID)
	}
	return oneLine(label)
}

func oneLine(text string) string { return strings.Join(strings.Fields(page.Safe(text)), " ") }

var gradeTable = page.Table{Gap: "  ", Widths: []int{7, -32}}

// WriteText lists the grades, then the most common mistakes, then what needs a person.
func WriteText(w io.Writer, grades Grades) error {
	s := summary{mistakes: map[string]*mistake{}}
	err := grades(func(g *grade.Grade) error {
		remark := strings.TrimSuffix(strings.Join(append(circumstances(g), s.add(g)), "; "), "; ")
		_, err := fmt.Fprintln(w, strings.TrimRight(gradeTable.Row(outOf(g), Label(g.Student), remark), " "))
		return err
	})
	if err == nil {
		_, err = io.WriteString(w, s.String())
	}
	return err
}

func outOf(g *grade.Grade) string {
	if g.Status == grade.Review {
		return "REVIEW"
	}
	return fmt.Sprintf("%d/%d", g.Points, g.MaxPoints)
}

// circumstances are what the list says of lateness and overrides.
func circumstances(g *grade.Grade) (words []string) {
	if cost := pointsByItem(g)[latenessItem]; cost < 0 {
		words = append(words, fmt.Sprintf("late, %d", cost))
	} else if g.Student.Late {
		words = append(words, "late")
	}
	for _, o := range g.Overrides {
		words = append(words, oneLine("override: "+o.What()))
	}
	return words
}

var kindNames = map[finding.Kind]string{
	finding.Compile: "cannot be built", finding.Launch: "launch refused", finding.Misaligned: "misaligned access",
	finding.OutOfBounds: "out-of-bounds access", finding.Barrier: "divergent barrier", finding.Uninitialized: "uninitialized read",
	finding.Limit: "endless loop", finding.WrongResult: "wrong result",
}

// add counts a grade under its first mistake, since the later ones mostly follow from it.
func (s *summary) add(g *grade.Grade) (what string) {
	if g.Status == grade.Review {
		s.reviews++
		s.review.WriteString(page.Wrap("  ", Label(g.Student)) + page.Wrap("    ", g.Reason))
		return ""
	}
	if s.graded, s.points = s.graded+1, s.points+g.Points; g.Full() {
		s.full++
	}
	what, example := "nothing handed in", g.Reason
	if c := g.FirstFault(); c != nil {
		what, example = cmp.Or(kindNames[c.Findings[0].Kind], string(c.Findings[0].Kind)), c.Findings[0].Message
	} else if i := slices.IndexFunc(g.Items, func(item grade.Item) bool {
		return !item.Full() && item.Name != latenessItem && item.Name != overrideItem
	}); i >= 0 {
		what, example = oneLine("missed: "+g.Items[i].Name), g.Items[i].Message
	} else if g.Status == grade.Graded {
		return ""
	}
	if s.mistakes[what] == nil {
		s.mistakes[what] = &mistake{what: what, example: fmt.Sprintf("as in %s: %s", Label(g.Student), ansi.Truncate(oneLine(example), 200, "…"))}
	}
	s.mistakes[what].students++
	return what
}

func (s *summary) String() string {
	var b strings.Builder
	margin := page.Table{Gap: gradeTable.Gap, Widths: gradeTable.Widths[:1]}
	if len(s.mistakes) > 0 {
		b.WriteString("\nThe most common mistakes\n")
	}
	for _, m := range slices.SortedFunc(maps.Values(s.mistakes), func(a, b *mistake) int { return cmp.Or(b.students-a.students, cmp.Compare(a.what, b.what)) }) {
		b.WriteString(page.Wrap(margin.Row(strconv.Itoa(m.students), ""), m.what) + page.Wrap(margin.Row("", ""), m.example))
	}
	if s.reviews > 0 {
		b.WriteString("\nThese have no grade, and need your review\n" + s.review.String())
	}
	fmt.Fprintf(&b, "\n%d graded, %d with full marks, mean %.1f points; %d for review\n", s.graded, s.full, float64(s.points)/float64(max(s.graded, 1)), s.reviews)
	return b.String()
}

// WriteJSON writes an array of grades.
func WriteJSON(w io.Writer, grades Grades) error {
	_, err := io.WriteString(w, "[")
	before := "\n  "
	err = errors.Join(err, grades(func(g *grade.Grade) error {
		data, err := json.MarshalIndent(g, "  ", "  ")
		if err == nil {
			_, err = fmt.Fprintf(w, "%s%s", before, data)
		}
		before = ",\n  "
		return err
	}))
	if err == nil {
		_, err = io.WriteString(w, "\n]\n")
	}
	return err
}

// WriteCSV writes a row for each student, which ends with the points of each item. One for review has no points.
func WriteCSV(w io.Writer, rubric []assignment.Item, grades Grades) error {
	var items []string
	for _, item := range rubric {
		items = append(items, item.Name)
	}
	err := grades(func(g *grade.Grade) error { // the items that no rubric lists, and those of a former one
		for _, item := range g.Items {
			if !slices.Contains(items, item.Name) {
				items = append(items, item.Name)
			}
		}
		return nil
	})
	headings := []string{"id", "name", "late", "status", "points", "max_points", "reason", "overrides"}
	for _, name := range items {
		headings = append(headings, cell(name))
	}
	table := csv.NewWriter(w)
	err = errors.Join(err, table.Write(headings), grades(func(g *grade.Grade) error { return table.Write(rowOf(g, items)) }))
	table.Flush()
	return errors.Join(err, table.Error())
}

func rowOf(g *grade.Grade, items []string) []string {
	var overrides []string
	for _, o := range g.Overrides {
		overrides = append(overrides, o.String())
	}
	total, points := strconv.Itoa(g.Points), pointsByItem(g)
	if g.Status == grade.Review {
		total = ""
	}
	row := []string{
		cell(g.Student.ID), cell(g.Student.Name), strconv.FormatBool(g.Student.Late), string(g.Status), total, strconv.Itoa(g.MaxPoints),
		cell(g.Reason), cell(strings.Join(overrides, " | ")),
	}
	for _, name := range items {
		if n, has := points[name]; has {
			row = append(row, strconv.Itoa(n))
		} else {
			row = append(row, "")
		}
	}
	return row
}

// pointsByItem is empty for a grade that needs review.
func pointsByItem(g *grade.Grade) map[string]int {
	points := map[string]int{}
	for _, item := range g.Items {
		if g.Status != grade.Review {
			points[item.Name] += item.Points
		}
	}
	return points
}

// cell keeps a spreadsheet from taking text for a formula, whichever separator it splits at.
func cell(text string) string {
	text = strings.ReplaceAll(oneLine(text), ";", ",")
	if strings.IndexAny(text, "=+-@") == 0 {
		return "'" + text
	}
	return text
}

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
}

// WriteJUnit writes a suite for each student, with a test for each item of the rubric.
func WriteJUnit(w io.Writer, grades Grades) error {
	encoder, root := xml.NewEncoder(w), xml.StartElement{Name: xml.Name{Local: "testsuites"}}
	encoder.Indent("", "  ")
	_, err := io.WriteString(w, xml.Header)
	err = errors.Join(err, encoder.EncodeToken(root), grades(func(g *grade.Grade) error { return encoder.Encode(suiteOf(g)) }))
	return errors.Join(err, encoder.EncodeToken(root.End()), encoder.EncodeToken(xml.CharData("\n")), encoder.Close())
}

func suiteOf(g *grade.Grade) junitSuite {
	suite := junitSuite{Name: Label(g.Student), Output: g.Text()}
	whole := junitCase{Name: g.Assignment, Class: suite.Name}
	switch problem := (&junitProblem{oneLine(g.Summary())}); g.Status {
	case grade.Review:
		whole.Error, suite.Errors = problem, 1
		suite.Cases = append(suite.Cases, whole)
	case grade.Rejected:
		whole.Failure, suite.Failures = problem, 1
		suite.Cases = append(suite.Cases, whole)
	default:
		for _, item := range g.Items {
			test := junitCase{Name: page.Safe(item.Name), Class: suite.Name}
			if !item.Full() {
				test.Failure = &junitProblem{oneLine(fmt.Sprintf("%d of %d points. %s", item.Points, item.MaxPoints, item.Message))}
				suite.Failures++
			}
			suite.Cases = append(suite.Cases, test)
		}
	}
	suite.Tests = len(suite.Cases)
	return suite
}
