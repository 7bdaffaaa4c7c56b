package hardware

import (
	"encoding/csv"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// table is a file in testdata, of tab-separated values under a line of headings.
type table struct {
	path     string
	headings []string
	rows     []row
}

// row holds cells by their heading.
type row map[string]string

func readTable(t *testing.T, path string) *table {
	t.Helper()
	reader := csv.NewReader(strings.NewReader(readFile(t, path)))
	reader.Comma = '\t'
	records, err := reader.ReadAll()
	check(t, err)
	return &table{path, records[0], rowsOf(records[0], records[1:])}
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	check(t, err)
	return string(text)
}

func rowsOf(headings []string, records [][]string) []row {
	rows := make([]row, len(records))
	for i, record := range records {
		rows[i] = row{}
		for column, cell := range record[:min(len(record), len(headings))] {
			rows[i][headings[column]] = cell
		}
	}
	return rows
}

func (tb *table) save(t *testing.T) {
	t.Helper()
	lines := []string{strings.Join(tb.headings, "\t")}
	for _, r := range tb.rows {
		cells := slices.Clone(tb.headings)
		for i, heading := range cells {
			cells[i] = r[heading]
		}
		lines = append(lines, strings.Join(cells, "\t"))
	}
	check(t, os.WriteFile("testdata/"+tb.path, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
}

// numbers reads a cell such as "8,8". An inactive lane's "-" becomes -1.
func (r row) numbers(t *testing.T, heading string) (numbers []int) {
	t.Helper()
	for field := range strings.SplitSeq(r[heading], ",") {
		if field == "-" {
			field = "-1"
		}
		n, err := strconv.Atoi(field)
		check(t, err)
		numbers = append(numbers, n)
	}
	return numbers
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
