package class

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"warpstep/lessons/grading/grade"
)

const maxSheetBytes = 32 << 20

// Sheet is a gradebook that Canvas exported, or Moodle's grading worksheet.
type Sheet struct {
	path   string
	rows   [][]string
	header int // the row of the headings
	layout

	separator    rune
	hasBOM, crlf bool // it has a byte-order mark; its lines end as Windows's do
	notUTF8      bool // it is held as Latin-1, which gives back any encoding's bytes and reads most accents
}

// IsSheet reports whether a file is named like a spreadsheet.
func IsSheet(path string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".xlsx", ".xls", ".ods"}, strings.ToLower(filepath.Ext(path)))
}

// ReadSheet finds the students, and the column for the grades. That is the one
// with the heading or, if heading is empty, the one that goes by one of the names.
func ReadSheet(path, heading string, names ...string) (*Sheet, error) {
	s, err := readSheet(path)
	if err != nil {
		return nil, err
	}
	if err := s.findColumn(heading, names); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func readSheet(path string) (*Sheet, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxSheetBytes+1))
	if len(raw) > maxSheetBytes {
		err = fmt.Errorf("it is larger than the limit of %d MiB", maxSheetBytes>>20)
	}
	s := &Sheet{path: path}
	if err == nil {
		err = s.parse(raw)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// parse takes the separator under which the sheet is a platform's.
func (s *Sheet) parse(raw []byte) error {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return err
	}
	s.hasBOM, s.crlf = !bytes.Equal(data, raw), bytes.Contains(data, []byte("\r\n"))
	if s.notUTF8 = !utf8.Valid(data); s.notUTF8 {
		data, _ = charmap.ISO8859_1.NewDecoder().Bytes(data) // it maps every byte
	}
	if !bytes.Contains(data, []byte("\n")) { // Excel's "CSV (Macintosh)"
		data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	}
	for _, s.separator = range ",;\t" {
		reader := csv.NewReader(bytes.NewReader(data))
		reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = s.separator, -1, true
		if s.rows, err = reader.ReadAll(); err == nil && (s.findCanvas() || s.findMoodle()) {
			return nil
		}
	}
	return errors.New("it is neither a Canvas gradebook, which has an ID column, nor a Moodle grading worksheet, which has " +
		"participants in its first column and the same maximum beside each grade; export it again, as CSV")
}

// Bytes is the sheet, with the separator, mark and line ends that it came with.
// But the platforms take no title above the headings, and Canvas no tabs.
func (s *Sheet) Bytes() []byte {
	var b bytes.Buffer
	writer := csv.NewWriter(&b)
	writer.Comma, writer.UseCRLF = s.separator, s.crlf
	if s.separator == '\t' {
		writer.Comma = ','
	}
	_ = writer.WriteAll(s.rows[s.header:]) // a Buffer takes anything
	data := b.Bytes()
	if s.notUTF8 {
		data, _ = encoding.ReplaceUnsupported(charmap.ISO8859_1.NewEncoder()).Bytes(data) // so it cannot fail
	}
	if s.hasBOM {
		return append([]byte("\ufeff"), data...)
	}
	return data
}

// layout is where a platform keeps things.
type layout struct {
	id, points     int     // columns
	pointsPossible float64 // what full marks are worth; 0 where the sheet does not say
	moodle         bool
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
		pointsPossible, before := at(s.rows[first], column), at(s.rows[first], column-1)
		differs := func(row []string) bool { return s.studentIn(row) != "" && at(row, column) != pointsPossible }
		if number(pointsPossible) > 0 && (before == "" || plainNumber.MatchString(before)) && !slices.ContainsFunc(s.rows[first:], differs) {
			s.points, s.pointsPossible, s.moodle = column-1, number(pointsPossible), true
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
		pointsPossible := at(row, s.points)
		if thousands.MatchString(pointsPossible) || strings.ContainsAny(pointsPossible, "0123456789") && !plainNumber.MatchString(pointsPossible) {
			return fmt.Errorf("the points possible, %s, might be read in two ways: write them as a plain number, such as 1000.00", pointsPossible)
		}
		s.pointsPossible = max(s.pointsPossible, number(pointsPossible))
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

// ListsAny reports whether the sheet has a row for any of them. If not, it is another class's.
func (s *Sheet) ListsAny(submissions []Submission) bool {
	index := s.index()
	return slices.ContainsFunc(submissions, func(one Submission) bool {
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

// match gives the first row of each student whom each score is for, or says why there is
// none. Moodle names a group's files by the group's own number, which may well be
// some other participant's too. So among groups, a number counts only with its name.
func (s *Sheet) match(scores []score) (rows [][]int, reasons []string) {
	index := s.index()
	isOwnRow := func(m score) bool {
		numbered := index.byNumber[numberOf(m.Student)]
		return numbered != nil && (m.Name == "" || asInFileName(at(s.rows[numbered[0]], nameColumn)) == asInFileName(m.Name))
	}
	inGroups := slices.ContainsFunc(scores, func(m score) bool { return !isOwnRow(m) && index.byGroup[asInFileName(m.Name)] != nil })
	rows, reasons = make([][]int, len(scores)), make([]string, len(scores))
	for i, m := range scores {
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
