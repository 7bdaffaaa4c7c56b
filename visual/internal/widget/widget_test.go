package widget_test

import (
	"slices"
	"strings"
	"testing"

	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/widget"
)

func TestShortCard(t *testing.T) {
	for name, want := range map[string]string{
		"NVIDIA H100 80GB HBM3":              "H100",
		"NVIDIA A100-SXM4-40GB":              "A100",
		"NVIDIA GeForce RTX 4060 Laptop GPU": "RTX 4060",
		"Tesla T4":                           "T4",
	} {
		if got := widget.ShortCard(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestHighlightKeepsLineNumbers(t *testing.T) {
	var got []string
	for _, line := range widget.Highlight("/* two\r\nlines */\r\n\r\n#define N 4\r\n\tint x;") {
		got = append(got, line.String())
	}
	if want := []string{"/* two", "lines */", "", "#define N 4", "    int x;"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyNothingHasNoBar(t *testing.T) {
	for share, want := range map[float64]string{0: "\n", 1e-9: "▇\n", 0.7: "▇▇▇\n", 7: "▇▇▇▇\n"} {
		var frame canvas.Buffer
		if widget.Bar(frame.Reset(4, 1), canvas.Plain, share); frame.String() != want {
			t.Errorf("%v: got %q, want %q", share, frame.String(), want)
		}
	}
}

func TestTitleOutlastsTheCardsName(t *testing.T) {
	var frame canvas.Buffer
	widget.TitleBar(frame.Reset(40, 1), "A title of some length", widget.Tabs{}, widget.OriginOf("NVIDIA H100"))
	if got := frame.String(); !strings.Contains(got, "some length") || !strings.Contains(got, "● measured") {
		t.Errorf("the bar is %q", got)
	}
}

func TestTable(t *testing.T) {
	for cells, want := range map[[2]string]string{
		{"A", "1"}: "A        1", {"矩阵", "–"}: "矩阵     –", {"accumulator", "1,024"}: "accum…1,024",
	} {
		if got := (widget.Table{-6, 4}).Texts(canvas.Plain, cells[:]...).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
