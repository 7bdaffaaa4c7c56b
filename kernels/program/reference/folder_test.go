package reference

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/problem"
)

const settings = `version = 1
dimensions = ["rows", "cols"]
sizes = ["2x3"]
tolerance = { absolute = 1e-5 }

[[array]]
name = "in"
shape = "rows, cols"
file = "in-{size}.txt"

[[array]]
name = "out"
type = "int"
shape = "rows"
use = "out"
expected = "out.txt"
`

// answer opens a problem whose result comes from data files, and so needs no compiler.
func answer(t *testing.T, settings, input string) (*Answer, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{problem.SettingsFile: settings, "in-2x3.txt": input, "out.txt": "7 8"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	f, err := Open(dir, "")
	if err != nil {
		return nil, err
	}
	return f.Answer(t.Context(), f.Default, 1)
}

func TestDataFilesAsPeopleSaveThem(t *testing.T) {
	want := encode(problem.Float, []float64{1, 2.5, -3, 4, 5, 6})
	for _, input := range []string{
		"1 2.5 -3 4 5 6", "1,2.5,-3\r\n4,5,6\r\n", "\ufeff1;2.5;-3\n\n4;5;6\n;;\n", "\"1\"\t\"2.5\"\t\"-3\"\n4e0\t+5\t6.\n",
		"Inputs of lab 5\na,b,c\n1,2.5,-3\n4,5,6 # the last row\n", "2 3\n1 2.5 -3\n4 5 6\n", "Lab 5\n1 2.5 -3 4 5 6",
	} {
		if a, err := answer(t, settings, input); err != nil || !slices.Equal(a.Arrays["in"].Before, want) {
			t.Errorf("%q: %v", input, err)
		}
	}
	for input, want := range map[string]string{
		"1;2,5;-3\n4;5;6": "in-2x3.txt:1: the comma is ambiguous", "1 2 3\n4 five 6": `in-2x3.txt:2: "five" is no number`,
		"1 2 3 4 5 1e99": `in-2x3.txt:1: "1e99" is no number that the type float holds`, "1 2 3": "problem.toml:9: in: at the size 2×3 it has 6 elements", "": "has 0 numbers",
		"a,b,c\n1O,2,3\n4,5,6": `in-2x3.txt:2: "1O" is no number`, "l\n2\n3\n4\n5\n6": `in-2x3.txt:1: "l" is no number`, "a,b,c\n4,5,6": "has 3 numbers",
	} {
		if _, err := answer(t, settings, input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", input, err, want)
		}
	}
}

func TestAMistakeIsReportedAtItsLine(t *testing.T) {
	for _, c := range []struct{ old, mistaken, want string }{
		{"version = 1", "version = 2", ":1: it has version 2"},
		{`"cols"]`, `"rows"]`, `:2: "rows": it needs a name of its own`},
		{`"2x3"`, `"2x3x4"`, `:3: "2x3x4" is not a size of this problem`},
		{`"2x3"`, `"2x0"`, ":3: cols must be from 1 to 1073741824; to allow 0, set in problem.toml: limits = { cols = [0, 1073741824] }"},
		{`"2x3"]`, "\n1,\n9]\nlimits = { rows = [1, 8] }", ":5: rows must be from 1 to 8; to allow 9"},
		{"{ absolute = 1e-5 }", "1e-4", ":4: this setting wants a table, such as { absolute = 0.001, relative = 0.001 }"},
		{"tolerance", "limits = [0, 8]\ntolerance", ":4: this setting wants a table, such as { NAME = [1, 1] }"},
		{`name = "out"`, `name = "in"`, ":12: in: it needs a name of its own"},
		{`"2x3"`, `"5000"`, ":3: at 5000×5000 the arrays have 25005000 elements"},
		{`"2x3"`, `"3x3"`, ":9: in: at the size 3×3 it needs the file"},
		{"1e-5", "-1.0", ":4: the absolute tolerance"},
		{`"rows, cols"`, `"rows, columns"`, ":8: in: in its shape, "},
		{`"rows, cols"`, `"rows, cols - 3"`, ":3: in would have no elements at 2×3"},
		{`file = "in-{size}.txt"`, "range = [0, 1]", ":16: out: no file can hold the result for random inputs"},
		{`file = "in-{size}.txt"`, "rang = [0, 1]", `:9: there is no setting "array.rang"`},
		{`"int"`, `"integer"`, `:13: out: there is no type "integer"`},
		{`use = "out"`, `use = "output"`, `:15: out: there is no use "output"`},
		{`expected = "out.txt"`, "", ":15: out: nothing says what it should be"},
		{"[[array]]", "parameters = \"in, rows, cols\"\n[[array]]", ":6: parameters lacks the array out"},
		{"[[array]]", "reference = \"gone.cpp\"\n[[array]]", ":6: there is no file"},
	} {
		_, err := answer(t, strings.Replace(settings, c.old, c.mistaken, 1), "1 2 3 4 5 6")
		if err == nil || !strings.Contains(err.Error(), problem.SettingsFile+c.want) {
			t.Errorf("%s: got %v, want %q", c.mistaken, err, c.want)
		}
	}
}
