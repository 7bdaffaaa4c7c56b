package class

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"warpstep/lessons/grading/grade"
)

// ListsAny reports whether the sheet has a row for any of them. If not, it is another class's.
func (s *Sheet) ListsAny(submissions []grade.Submission) bool {
	index := s.index()
	return slices.ContainsFunc(submissions, func(one grade.Submission) bool {
		return index.byNumber[numberOf(one.Student)] != nil || index.byGroup[asInFileName(one.Name)] != nil
	})
}

// rowIndex finds the students' rows.
type rowIndex struct {
	byNumber map[string][]int
	byGroup  map[string][]place // each of Moodle's cells that may name a group
}

type place struct{ row, column int }

// nameColumn is Moodle's. The group's lies somewhere between it and the grade's.
const nameColumn = 1

func (s *Sheet) index() rowIndex {
	index := rowIndex{map[string][]int{}, map[string][]place{}}
	for i := s.header + 1; i < len(s.rows); i++ {
		id := s.studentIn(s.rows[i])
		if id == "" {
			continue
		}
		index.byNumber[id] = append(index.byNumber[id], i)
		for column := nameColumn + 1; s.moodle && column < s.points; column++ {
			if group := asInFileName(at(s.rows[i], column)); group != "" {
				index.byGroup[group] = append(index.byGroup[group], place{i, column})
			}
		}
	}
	return index
}

// match gives the first row of each student whom each mark is for, or says why there is
// none. Moodle names a group's files by the group's own number, which may well be
// some other participant's too. So among groups, a number counts only with its name.
func (s *Sheet) match(marks []mark) (rows [][]int, reasons []string) {
	index := s.index()
	isOwnRow := func(m mark) bool {
		numbered := index.byNumber[numberOf(m.Student)]
		return numbered != nil && (m.Name == "" || asInFileName(at(s.rows[numbered[0]], nameColumn)) == asInFileName(m.Name))
	}
	inGroups := slices.ContainsFunc(marks, func(m mark) bool { return !isOwnRow(m) && index.byGroup[asInFileName(m.Name)] != nil })
	rows, reasons = make([][]int, len(marks)), make([]string, len(marks))
	for i, m := range marks {
		numbered, members := index.byNumber[numberOf(m.Student)], index.byGroup[asInFileName(m.Name)]
		name := func(p place) string { return at(s.rows[p.row], p.column) }
		switch {
		case numbered != nil && (!inGroups || isOwnRow(m)):
			rows[i] = numbered[:1]
		case members == nil && numbered != nil:
			reasons[i] = "is not in the sheet: no group has that name, and the participant of that number has another"
		case members == nil:
			reasons[i] = "is not in the sheet"
		case slices.ContainsFunc(members, func(p place) bool { return name(p) != name(members[0]) }):
			reasons[i] = "may be any of several groups whose names are alike in a file's name, so enter that grade yourself"
		default:
			for _, p := range members {
				rows[i] = append(rows[i], p.row)
			}
			rows[i] = slices.Compact(rows[i])
		}
	}
	return rows, reasons
}

// numberOf also finds it where a file or folder is named by it, within another.
func numberOf(student grade.Student) string { return strings.TrimSuffix(path.Base(student.ID), ".cu") }

var (
	// Moodle escapes a group's ampersand before it drops what a file's name may not hold.
	droppedByMoodle = regexp.MustCompile("amp;|[&<>\"`|':\\\\/]")
	// It makes a space of an underscore, and Windows an underscore of these.
	spaced = strings.NewReplacer("_", " ", "?", " ", "*", " ")
)

// asInFileName is no more than what a download keeps of a name, and no less: "Team 1-11" is not "Team 11-1".
func asInFileName(name string) string {
	return strings.Join(strings.Fields(spaced.Replace(droppedByMoodle.ReplaceAllString(norm.NFC.String(name), ""))), " ")
}
