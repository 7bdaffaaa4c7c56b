package class

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"warpstep/kernels/run/page"
	"warpstep/lessons/grading/grade"
)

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

// WriteCSV writes a row for each student. One for review has no points.
func WriteCSV(w io.Writer, grades Grades) error {
	table := csv.NewWriter(w)
	err := errors.Join(table.Write([]string{"id", "name", "late", "status", "points", "max_points", "reason"}), grades(func(g *grade.Grade) error {
		points := strconv.Itoa(g.Points)
		if g.Status == grade.Review {
			points = ""
		}
		return table.Write([]string{cell(g.Student.ID), cell(g.Student.Name), strconv.FormatBool(g.Student.Late), string(g.Status), points, strconv.Itoa(g.MaxPoints), cell(g.Reason)})
	}))
	table.Flush()
	return errors.Join(err, table.Error())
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
