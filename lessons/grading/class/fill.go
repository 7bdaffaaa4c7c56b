package class

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/natefinch/atomic"
)

// excused is Canvas's mark for an assignment that does not count for a student.
const excused = "EX"

// sheetMerge is the work of merging three things: an export, what has been typed in
// the sheets that earlier runs filled, and the journal's grades.
type sheetMerge struct {
	*Sheet
	ledger  *ledger
	name    string           // of the file to write
	filled  map[string]table // the sheets in the folder, by their files' names
	entered map[string]score // those whose grades the sheet has, by the student's number
	comma   bool
	remarks []string
	kept    bool // some typed grade differs from warpstep's
}

// Fill writes a copy of the sheet beside the journal, with the grades scaled to the sheet's
// own maximum. It replaces no grade of an instructor's, and writes nothing if two
// of those disagree. It gives a remark on each grade that it changes or does not enter.
func (s *Sheet) Fill(results *Results) (path string, remarks []string, err error) {
	dir := results.journal.dir
	f := sheetMerge{Sheet: s, name: "filled-" + filepath.Base(s.path), filled: map[string]table{}, entered: map[string]score{}, comma: s.hasDecimalCommas()}
	if f.ledger, err = readLedger(filepath.Join(dir, ledgerFile)); err != nil {
		return "", nil, err
	}
	if s.pointsPossible == 0 {
		f.remark("It gives no points possible, so the grades are not scaled.")
	}
	if err := f.readFilled(dir); err != nil {
		return "", nil, err
	}
	if err := f.enter(results); err != nil {
		return "", nil, err
	}
	exported := f.clearOwnComments()
	ours := s.table()
	if err := f.keepOtherColumns(); err != nil {
		return "", nil, err
	}
	if err := f.comment(results.journal, exported); err != nil {
		return "", nil, err
	}
	f.ledger.Filled[f.name], path = ours, filepath.Join(dir, f.name)
	// A kill between the two only makes the new grades look typed.
	if err := atomic.WriteFile(path, bytes.NewReader(s.Bytes())); err != nil {
		return "", nil, err
	}
	return path, f.remarks, f.ledger.write(filepath.Join(dir, ledgerFile))
}

func (f *sheetMerge) remark(format string, args ...any) {
	f.remarks = append(f.remarks, oneLine(fmt.Sprintf(format, args...)))
}

// readFilled reads the sheet that is about to be replaced, and those made from exports of other names.
func (f *sheetMerge) readFilled(dir string) error {
	for _, name := range append(slices.Collect(maps.Keys(f.ledger.Filled)), f.name) {
		if name != f.name && f.ledger.Filled[name][f.heading(f.points)] == nil || f.filled[name] != nil {
			continue
		}
		old, err := readSheet(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			if old.points = old.column(f.heading(f.points)); old.points < 0 {
				err = fmt.Errorf("%s has no column %q", old.path, f.heading(f.points))
			}
		}
		if err != nil {
			return fmt.Errorf("%w. Grades typed there would be lost, so move it out of that folder", err)
		}
		if f.filled[name] = old.table(); name == f.name {
			f.keepRows(old)
		}
	}
	return nil
}

// keepRows adds the graded students whom the export lacks, as one of a single section does.
func (f *sheetMerge) keepRows(old *Sheet) {
	listed, added := f.index().byNumber, 0
	for _, row := range old.rows[old.header+1:] {
		if id := old.studentIn(row); id == "" || listed[id] != nil || at(row, old.points) == "" {
			continue
		}
		kept := make([]string, len(f.rows[f.header]))
		for column := range kept {
			if column != f.points { // the grade is entered like the others
				kept[column] = at(row, old.column(f.heading(column)))
			}
		}
		f.rows, added = append(f.rows, kept), added+1
	}
	if added > 0 {
		f.remark("It keeps the rows of %d with grades whom %s does not list.", added, f.path)
	}
}

func (f *sheetMerge) enter(results *Results) error {
	heading, histories := f.heading(f.points), f.historiesFrom(results.journal.before)
	maps.Copy(histories, f.ledger.Grades[heading])
	scores, err := f.byStudent(results.scores)
	if err != nil {
		return err
	}
	index, absent := f.index(), 0
	for i, row := range f.rows {
		id := f.studentIn(row)
		if rows := index.byNumber[id]; rows == nil || rows[0] != i {
			continue
		}
		if histories[id] == nil || len(histories[id].Values) == 0 {
			histories[id] = &history{Values: []string{""}}
		}
		h := histories[id]
		wasTyped, before := h.Typed, h.current()
		if err := f.takeTyped(h, id, at(row, f.points)); err != nil {
			return err
		}
		if m, graded := scores[id]; graded {
			if m.overridden.After(h.Overridden) { // it is newer than what earlier runs found typed
				h.Typed, h.Overridden = h.Typed && (!wasTyped || !same(before, h.current())), m.overridden
			}
			f.takeScore(h, m, at(row, f.points))
			if !m.review && same(h.current(), f.scaled(m)) {
				f.entered[id] = m
			}
		} else {
			absent++
		}
		for _, i := range index.byNumber[id] {
			f.set(i, f.points, h.current())
		}
	}
	f.ledger.Grades[heading] = histories
	if absent > 0 {
		f.remark("%d in the sheet handed nothing in, so their cells are as they were.", absent)
	}
	if !f.moodle && slices.ContainsFunc(results.scores, func(m score) bool { return m.penalized }) {
		f.remark("Lateness has cost points here, so turn off the Late Submission policy in Canvas's gradebook, or it is deducted twice.")
	}
	if f.kept {
		f.remark("To take warpstep's grade in place of a typed one, empty its cell in %s and run this again.", f.name)
	}
	f.remarks = slices.Compact(f.remarks)
	return nil
}

// byStudent finds each student's score. One from an earlier run gives way to this run's, and goes
// to no new row: the same folder may serve two sections that each have a Team 1.
func (f *sheetMerge) byStudent(scores []score) (map[string]score, error) {
	found := map[string]score{}
	rows, reasons := f.match(scores)
	for _, earlier := range []bool{false, true} {
		for i, m := range scores {
			if m.earlier != earlier {
				continue
			}
			name := fileName(m.Student)
			known := f.ledger.Rows[name]
			if reasons[i] != "" && (!earlier || known == nil) {
				f.remark("%s %s.", Label(m.Student), reasons[i])
			}
			for _, row := range rows[i] {
				id, identifier := f.studentIn(f.rows[row]), at(f.rows[row], f.id)
				other, taken := found[id]
				switch isNew := !slices.Contains(known, identifier); {
				case earlier && (taken || isNew && known != nil):
					continue
				case taken:
					return nil, fmt.Errorf("the submissions of %s and %s are both for the number %s", Label(other.Student), Label(m.Student), id)
				case isNew:
					f.ledger.Rows[name] = append(f.ledger.Rows[name], identifier)
				}
				found[id] = m
			}
		}
	}
	return found, nil
}

// historiesFrom is for grades that the ledger has not met. Only the journal can tell which of those are ours.
func (f *sheetMerge) historiesFrom(before []score) map[string]*history {
	histories := map[string]*history{}
	rows, _ := f.match(before)
	for i, m := range before {
		if m.unlisted != nil {
			m.review, m.points, m.maxPoints = false, m.unlisted.Points, m.unlisted.MaxPoints
		}
		for _, row := range rows[i] {
			if id := f.studentIn(f.rows[row]); histories[id] == nil && !m.review && f.ledger.Rows[fileName(m.Student)] == nil {
				histories[id] = &history{Values: []string{"", f.scaled(m)}}
			}
		}
	}
	return histories
}

// takeTyped finds what an instructor has done to a grade since the last run.
func (f *sheetMerge) takeTyped(h *history, id, exported string) error {
	heading, past, typedIn := f.heading(f.points), *h, ""
	if h.export(exported) {
		typedIn = f.path
	}
	for _, name := range slices.Sorted(maps.Keys(f.filled)) {
		value, listed := f.filled[name][heading][id]
		written, known := f.ledger.Filled[name][heading][id]
		if !listed || known && same(value, written) || !known && (value == "" || past.index(value) >= 0) {
			continue
		}
		switch {
		case typedIn != "" && value != "" && !same(value, h.current()):
			return fmt.Errorf("the grade of number %s was changed to %q in %s, and to %q in %s: make the two agree", id, h.current(), typedIn, value, name)
		case value != "":
			h.set(value, true)
			typedIn = name
		case typedIn == "":
			h.set("", false)
		}
		if known {
			f.ledger.Filled[name][heading][id] = value
		}
	}
	return nil
}

func (f *sheetMerge) takeScore(h *history, m score, exported string) {
	who, ours := Label(m.Student), f.scaled(m)
	switch old := cmp.Or(exported, h.current()); {
	case strings.EqualFold(h.current(), excused):
		f.remark("%s is excused, so the cell is as it was.", who)
	case m.review:
		f.remark("%s needs your review, so the cell is as it was.", who)
	case !h.Typed:
		if h.set(ours, false); old != "" && !same(old, ours) {
			f.remark("%s goes from %s to %s.", who, old, ours)
		}
	case !f.moodle && m.Late && same(h.current(), exported) && number(exported) > 0 && number(exported) < number(ours):
		f.remark("%s keeps the %s in Canvas, where warpstep gives %s. If you did not type it, Canvas's own late policy has deducted from it%s.",
			who, h.current(), ours, map[bool]string{true: ", a second time"}[m.penalized])
		f.kept = true
	case !same(h.current(), ours):
		f.remark("%s keeps the %s that was typed, where warpstep gives %s.", who, h.current(), ours)
		f.kept = true
	}
}

// keepOtherColumns keeps what was typed beside the grades in the sheet that is replaced.
func (f *sheetMerge) keepOtherColumns() error {
	for _, column := range f.inputColumns() {
		heading, kept := f.heading(column), 0
		for i, row := range f.rows {
			id, exported := f.studentIn(row), at(row, column)
			value := f.filled[f.name][heading][id]
			written, known := f.ledger.Filled[f.name][heading][id]
			switch {
			case column == f.points || value == "" || same(value, written) || same(value, exported):
			case same(exported, written):
				f.set(i, column, value)
				kept++
			case known:
				return fmt.Errorf("%q of number %s was changed to %q in %s, and to %q in %s: make the two agree", heading, id, exported, f.path, value, f.name)
			}
		}
		if kept > 0 {
			f.remark("It keeps %d of the cells that were typed under %q.", kept, heading)
		}
	}
	return nil
}

// set leaves a cell's own spelling of the same number.
func (s *Sheet) set(row, column int, value string) {
	if !same(at(s.rows[row], column), value) {
		s.rows[row] = append(s.rows[row], make([]string, max(0, column+1-len(s.rows[row])))...)
		s.rows[row][column] = value
	}
}

// table holds the input columns.
func (s *Sheet) table() table {
	t, index := table{}, s.index()
	for _, column := range s.inputColumns() {
		cells := map[string]string{}
		for id, rows := range index.byNumber {
			cells[id] = at(s.rows[rows[0]], column)
		}
		t[s.heading(column)] = cells
	}
	return t
}

var decimalComma = regexp.MustCompile(`^\s*\d+,\d\d?\s*$`)

func (s *Sheet) hasDecimalCommas() bool {
	return slices.ContainsFunc(s.rows[s.header+1:], func(row []string) bool { return slices.ContainsFunc(row, decimalComma.MatchString) })
}

func (f *sheetMerge) scaled(m score) string {
	points := float64(m.points)
	if f.pointsPossible > 0 {
		points = math.Round(100*points*f.pointsPossible/float64(max(m.maxPoints, 1))) / 100
	}
	text := strconv.FormatFloat(points, 'f', -1, 64)
	if f.comma {
		return strings.Replace(text, ".", ",", 1)
	}
	return text
}

const (
	ledgerFile    = "sheets.json"
	ledgerVersion = 1
)

// ledger is what runs have put in the sheets. It tells an instructor's grades from warpstep's.
type ledger struct {
	Version int `json:"version"`
	// Grades is by the column's heading, and then by the student's number.
	Grades map[string]map[string]*history `json:"grades"`
	// Filled is each filled sheet by its file's name, without what has been typed in other columns than the grades'.
	Filled map[string]table `json:"filled"`
	// Rows has the identifiers of the rows that each grade went to, by its name in the journal.
	Rows map[string][]string `json:"rows"`
	// Comments has a digest of each feedback comment that was written for Moodle.
	Comments map[string]bool `json:"comments,omitempty"`
}

// table is cells by their column's heading, and then by the student's number.
type table map[string]map[string]string

// history is that of a student's grade.
type history struct {
	// Values starts with what an export last showed. The rest may have been uploaded since, and the last is current.
	Values []string `json:"values"`
	Typed  bool     `json:"typed,omitempty"` // the current one is an instructor's
	// Overridden is the time of the last override of the points that a run has met.
	Overridden time.Time `json:"overridden,omitzero"`
}

func (h *history) current() string { return h.Values[len(h.Values)-1] }

func (h *history) index(value string) int {
	return slices.IndexFunc(h.Values, func(other string) bool { return same(other, value) })
}

func (h *history) set(value string, typed bool) {
	if h.Typed = typed; !same(value, h.current()) {
		h.Values = append(h.Values, value)
	}
}

// export takes note of an exported cell, and reports whether an instructor has changed it. A
// grade that we have lowered, and that an export newly shows, may have been raised again.
func (h *history) export(value string) (typed bool) {
	if value == "" {
		return false
	}
	i := h.index(value)
	if i < 0 || i > 0 && number(value) > number(h.current()) {
		h.Values, h.Typed = []string{value}, true
		return true
	}
	h.Values = h.Values[i:]
	return false
}

// same reports whether two cells differ at most in how a spreadsheet writes a number.
func same(a, b string) bool {
	return a == b || plainNumber.MatchString(a) && plainNumber.MatchString(b) && number(a) == number(b)
}

func readLedger(path string) (*ledger, error) {
	l := &ledger{ledgerVersion, map[string]map[string]*history{}, map[string]table{}, map[string][]string{}, map[string]bool{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err == nil {
		err = json.Unmarshal(data, l)
	}
	if err == nil && (l.Version != ledgerVersion || l.Grades == nil || l.Filled == nil || l.Rows == nil || l.Comments == nil) {
		err = fmt.Errorf("it is not in version %d of its format", ledgerVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w. Without that file, each grade in a sheet that is not the journal's is taken as typed, and kept", path, err)
	}
	return l, nil
}

func (l *ledger) write(path string) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}
