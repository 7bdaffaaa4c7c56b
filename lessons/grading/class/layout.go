package class

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// layout is where a platform keeps things.
type layout struct {
	id, points int     // columns
	most       float64 // what full marks are worth; 0 where the sheet does not say
	moodle     bool
}

// at is a cell without its padding, or "" beyond a row's end.
func at(row []string, column int) string {
	if column < 0 || column >= len(row) {
		return ""
	}
	return strings.TrimSpace(row[column])
}

var (
	studentNumber = regexp.MustCompile(`^(?:\D+)?(\d+)(?:[.,]0+)?$`)
	plainNumber   = regexp.MustCompile(`^\d+(?:[.,]\d+)?$`)
	canvasSuffix  = regexp.MustCompile(`\s*\(\d+\)$`)
)

// studentIn is the number of the student in a row, or "".
func (s *Sheet) studentIn(row []string) string {
	if m := studentNumber.FindStringSubmatch(at(row, s.id)); m != nil {
		return m[1]
	}
	return ""
}

func (s *Sheet) findCanvas() bool {
	for s.header = range s.rows {
		row := s.rows[s.header]
		s.layout = layout{points: -1, id: slices.IndexFunc(row, func(cell string) bool { return strings.EqualFold(strings.TrimSpace(cell), "ID") })}
		if s.id > 0 {
			return true
		}
	}
	return false
}

// findMoodle goes by shape, since the headings are in the site's language. Each row
// starts like "Participant 123". The grade is followed by the maximum, which is the
// same number in every row, and then by words.
func (s *Sheet) findMoodle() bool {
	s.id = 0
	first := slices.IndexFunc(s.rows, func(row []string) bool {
		return len(row) > 3 && s.studentIn(row) != "" && !plainNumber.MatchString(at(row, 0))
	})
	if first < 1 {
		return false
	}
	for s.header = first - 1; s.header > 0 && at(s.rows[s.header], 0) == ""; {
		s.header--
	}
	for column := len(s.rows[first]) - 2; column > 1; column-- {
		most, before := at(s.rows[first], column), at(s.rows[first], column-1)
		differs := func(row []string) bool { return s.studentIn(row) != "" && at(row, column) != most }
		if number(most) > 0 && (before == "" || plainNumber.MatchString(before)) && !slices.ContainsFunc(s.rows[first:], differs) {
			s.points, s.most, s.moodle = column-1, number(most), true
			return true
		}
	}
	return false
}

// number reads either decimal mark, and gives 0 for anything else.
func number(cell string) float64 {
	if !plainNumber.MatchString(cell) {
		return 0
	}
	value, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
	return value
}

var thousands = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}($|[.,])`)

func (s *Sheet) findColumn(heading string, names []string) error {
	if found := s.heading(s.points); s.moodle && heading != "" && !strings.EqualFold(found, heading) {
		return fmt.Errorf("Moodle reads grades only from the column %q, so leave --column out", found) //nolint:staticcheck // it starts with a name
	} else if s.moodle {
		return nil
	}
	if heading != "" {
		names = []string{heading}
	}
	var matches []int
	var choices []string
	for column := range s.rows[s.header] {
		full := s.heading(column)
		if canvasSuffix.MatchString(full) {
			choices = append(choices, strconv.Quote(full))
		}
		if slices.ContainsFunc(names, func(name string) bool {
			return strings.EqualFold(name, full) || strings.EqualFold(name, canvasSuffix.ReplaceAllString(full, ""))
		}) {
			matches = append(matches, column)
		}
	}
	if len(matches) != 1 {
		return fmt.Errorf("%d of its columns are called %q, so choose one with --column: %s", len(matches), names[0], strings.Join(choices, ", "))
	}
	s.points = matches[0]
	return s.findPointsPossible()
}

// findPointsPossible looks between the headings and the first student.
func (s *Sheet) findPointsPossible() error {
	for _, row := range s.rows[s.header+1:] {
		if s.studentIn(row) != "" {
			break
		}
		most := at(row, s.points)
		if thousands.MatchString(most) || strings.ContainsAny(most, "0123456789") && !plainNumber.MatchString(most) {
			return fmt.Errorf("the points possible, %s, might be read in two ways: write them as a plain number, such as 1000.00", most)
		}
		s.most = max(s.most, number(most))
	}
	return nil
}

func (s *Sheet) heading(column int) string { return at(s.rows[s.header], column) }

// column finds a heading, or gives -1.
func (s *Sheet) column(heading string) int {
	return slices.IndexFunc(s.rows[s.header], func(cell string) bool { return strings.TrimSpace(cell) == heading })
}

// inputColumns are those that a platform reads back: Canvas's assignments, and Moodle's
// grade and feedback comments, which come last.
func (s *Sheet) inputColumns() (columns []int) {
	for column, heading := range s.rows[s.header] {
		if column == s.points || canvasSuffix.MatchString(heading) || s.moodle && column == len(s.rows[s.header])-1 {
			columns = append(columns, column)
		}
	}
	return columns
}
