package class

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/natefinch/atomic"
)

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
}

// table is cells by their column's heading, and then by the student's number.
type table map[string]map[string]string

// history is that of a student's grade.
type history struct {
	// Values starts with what an export last showed. The rest may have been uploaded since, and the last is current.
	Values []string `json:"values"`
	Typed  bool     `json:"typed,omitempty"` // the current one is an instructor's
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
	l := &ledger{ledgerVersion, map[string]map[string]*history{}, map[string]table{}, map[string][]string{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	if err == nil {
		err = json.Unmarshal(data, l)
	}
	if err == nil && (l.Version != ledgerVersion || l.Grades == nil || l.Filled == nil || l.Rows == nil) {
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
