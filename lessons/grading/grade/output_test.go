package grade

import (
	"errors"
	"strings"
	"testing"

	"warpstep/kernels/problem"
	"warpstep/lessons/grading/assignment"
)

func TestCompareOutput(t *testing.T) {
	loose := &assignment.Program{Tolerance: &problem.Tolerance{Absolute: 1e-3, Relative: 1e-3}, Ignore: []string{"Elapsed"}}
	exact := new(assignment.Program)
	for _, c := range []struct {
		program         *assignment.Program
		got, want, says string
	}{
		{exact, "1 2 3\n", "\ufeff1,2,\r\n\r\n3", ""},
		{exact, "Sum=5.000", "sum=5", ""},
		{exact, "1 2 4\n", "1 2 3\n", `Line 1 of the output has "4" where "3" is expected. Wrong or missing: 1 of 3`},
		{exact, "1 2", "1 2\n3", `ends where "3" is expected, in line 2`},
		{exact, "1 2\ndebug", "1 2", `but also more, starting with "debug" in line 2`},
		{exact, "level 0\n1 2", "1 2", `but also more, starting with "level" in line 1`},
		{exact, "1 3 4", "1 2", `has "3" where "2" is expected`},
		{exact, "9007199254740993", "9007199254740992", "Wrong or missing"},
		{exact, "\x1b[2J", "a", `"\x1b["`},
		{exact, "P6\x00\x01", "P6\x00\x02", "from byte 3 on"},
		{loose, "Elapsed 3.1 ms\nx=1.0004e2ms -0.0", "x=100.0ms 0\nElapsed 7 ms", ""},
		{loose, "100.2", "100.0", "Wrong or missing"},
		{loose, "-1.5", "1.5", "Wrong or missing"},
		{loose, "nan", "1.5", "Wrong or missing"},
		{loose, "1e999", "1.5", "Wrong or missing"},
	} {
		if says, err := compareOutput([]byte(c.got), []byte(c.want), c.program); err != nil || !strings.Contains(says.message, c.says) || c.says == "" && says.message != "" {
			t.Errorf("%q for %q: got %q, %v; want %q", c.got, c.want, says.message, err, c.says)
		}
	}
	for _, fraction := range []string{"0.5", "1e-07"} {
		if _, err := compareOutput([]byte(fraction), []byte(fraction), exact); !errors.Is(err, errNoTolerance) {
			t.Errorf("%s was compared without a tolerance: %v", fraction, err)
		}
	}
}
