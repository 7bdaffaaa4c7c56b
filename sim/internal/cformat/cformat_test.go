package cformat

import (
	"math"
	"testing"
)

// words is memory that starts at address 0.
type words []uint64

func (w words) Value(address uint64, size int) uint64 {
	return w[address/8] >> (address % 8 * 8) & (math.MaxUint64 >> (64 - 8*size))
}

func (words) String(uint64) string { return "text" }

func TestSprintf(t *testing.T) {
	double := func(x float64) words { return words{math.Float64bits(x)} }
	for _, c := range []struct {
		format string
		args   words
		want   string
	}{
		{"100%% %y", nil, "100% %y"},
		{"%d|%u", words{7<<32 | 0xfffffffb}, "-5|7"},
		{"%c %lld", words{'x', 1 << 63}, "x -9223372036854775808"},
		{"%*d|", words{42<<32 | 0xfffffffb}, "42   |"},
		{"%#06x %#o", words{8<<32 | 255}, "0x00ff 010"},
		{"%-6.2s|", words{1}, "te    |"},
		{"%g", double(100000), "100000"},
		{"%g", double(1e6), "1e+06"},
		{"%G", double(1.0 / 3e5), "3.33333E-06"},
		{"%+08.2f", double(-1.005), "-0001.00"},
		{"%05f", double(math.Inf(1)), "  inf"},
		{"%a", double(1), "0x1p+0"},
	} {
		if got, _ := Sprintf(c.format, 0, c.args); got != c.want {
			t.Errorf("%q: got %q, want %q", c.format, got, c.want)
		}
	}
}
