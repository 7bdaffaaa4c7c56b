package class

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"warpstep/lessons/grade"
)

// ListsAny reports whether the sheet has a row for any of them. If not, it is another class's.
func (s *Sheet) ListsAny(submissions []grade.Submission) bool {
	index := s.index()
	return slices.ContainsFunc(submissions, func(one grade.Submission) bool { return len(s.rowsOf(one.Student, index)) > 0 })
}

// Fill enters the grades, scaled to the sheet's own maximum, and leaves every other
// cell alone. It gives a remark on each student or grade that it has not matched.
func (s *Sheet) Fill(grades Grades) (remarks []string, err error) {
	if s.most == 0 {
		remarks = append(remarks, "It gives no points possible, so the grades are not scaled.")
	}
	index, comma, matched := s.index(), s.hasDecimalCommas(), map[int]bool{}
	err = grades(func(g *grade.Grade) error {
		rows := s.rowsOf(g.Student, index)
		if len(rows) == 0 {
			remarks = append(remarks, Label(g.Student)+" is not in the sheet.")
		}
		for _, i := range rows {
			switch {
			case matched[i]:
				return fmt.Errorf("two submissions are for the number %s, so the sheet was not filled in", s.studentIn(s.rows[i]))
			case g.Status == grade.Review:
				remarks = append(remarks, Label(g.Student)+" needs your review, so the cell is as it was.")
			case strings.EqualFold(at(s.rows[i], s.points), excused):
				remarks = append(remarks, Label(g.Student)+" is excused, so the cell is as it was.")
			default:
				s.rows[i] = append(s.rows[i], make([]string, max(0, s.points+1-len(s.rows[i])))...)
				s.rows[i][s.points] = s.scaled(g, comma)
			}
			matched[i] = true
		}
		return nil
	})
	if absent := index.students - len(matched); absent > 0 {
		remarks = append(remarks, fmt.Sprintf("%d in the sheet handed nothing in, so their cells are as they were.", absent))
	}
	return slices.Compact(remarks), err
}

// excused is Canvas's mark for an assignment that does not count for a student.
const excused = "EX"

// rowIndex finds the students' rows.
type rowIndex struct {
	students int
	byNumber map[string][]int
	byGroup  map[string][]int // by each of Moodle's cells that may name a group
}

// nameColumn is Moodle's. The group's lies somewhere between it and the grade's.
const nameColumn = 1

func (s *Sheet) index() rowIndex {
	index := rowIndex{byNumber: map[string][]int{}, byGroup: map[string][]int{}}
	for i := s.header + 1; i < len(s.rows); i++ {
		id := s.studentIn(s.rows[i])
		if id == "" {
			continue
		}
		index.students, index.byNumber[id] = index.students+1, append(index.byNumber[id], i)
		for column := nameColumn + 1; s.moodle && column < s.points; column++ {
			if group := bare(at(s.rows[i], column)); group != "" {
				index.byGroup[group] = append(index.byGroup[group], i)
			}
		}
	}
	return index
}

// rowsOf gives all of a group's. Moodle names a group's files by the group's own
// number, which may well be some other participant's too.
func (s *Sheet) rowsOf(student grade.Student, index rowIndex) []int {
	name, numbered := bare(student.Name), index.byNumber[student.ID]
	if members := index.byGroup[name]; members != nil && (numbered == nil || bare(at(s.rows[numbered[0]], nameColumn)) != name) {
		return slices.Compact(slices.Clone(members))
	}
	return numbered
}

// bare is a name without what a file's name cannot keep of it.
func bare(name string) string { return unfitForName.ReplaceAllString(norm.NFC.String(name), "") }

var decimalComma = regexp.MustCompile(`^\s*\d+,\d\d?\s*$`)

func (s *Sheet) hasDecimalCommas() bool {
	return slices.ContainsFunc(s.rows[s.header+1:], func(row []string) bool { return slices.ContainsFunc(row, decimalComma.MatchString) })
}

func (s *Sheet) scaled(g *grade.Grade, comma bool) string {
	points := float64(g.Points)
	if s.most > 0 {
		points = math.Round(100*points*s.most/float64(max(g.MaxPoints, 1))) / 100
	}
	text := strconv.FormatFloat(points, 'f', -1, 64)
	if comma {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}
