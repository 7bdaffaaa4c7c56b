package gemm

import (
	"strings"
	"testing"
)

func TestParseSize(t *testing.T) {
	for text, want := range map[string]Size{
		"4096": Cube(4096), "512³": Cube(512), "64x32x16": {64, 32, 16}, "64X32X16": {64, 32, 16},
		"64×32×16": {64, 32, 16}, "64 x 32 x 16": {64, 32, 16}, "64,32,16": {64, 32, 16}, "1x1x4194304": {1, 1, MaxSide},
	} {
		if got, err := ParseSize(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"": "not a size", "64x32": "not a size", "-1": "not a size", "1e3": "not a size", "1x2x3x4": "not a size",
		"0": "at least 1", "1x1x4194305": "from 1 to", "99999999999999999999999": "from 1 to",
		"65536": "A would be 65536×65536", "50000x50000x1": "C would be",
	} {
		if _, err := ParseSize(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
