package page

import "testing"

func TestRow(t *testing.T) {
	for want, cells := range map[string][]string{
		"  ab      1":      {"ab", "1"},
		"  世界    1 rest":   {"世界", "1", "rest"},
		"  too wide 1234 ": {"too wide", "1234", ""},
		"  \uFFFD[2J ":     {"\x1b[2J"},
	} {
		if got := Columns(-5, 3).Row(cells...); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
