package canvas_test

import (
	"encoding/xml"
	"image/color"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"warpstep/visual/internal/canvas"
)

func TestText(t *testing.T) {
	for _, test := range []struct {
		name, text, want string
		clipped          bool
	}{
		{"plain", "gemm", "|gemm    |", false},
		{"too long", "coalesced", "|coalesce|", true},
		{"escape code", "\x1b[2Ja\u009b", "|�[2Ja�  |", false},
		{"bad UTF-8", "a\xffb", "|a�b     |", false},
		{"direction mark", "a\u202eb", "|ab      |", false},
		{"accent", "e\u0301t", "|e\u0301t      |", false},
		{"wide", "行列", "|行列    |", false},
		{"wide at the edge", "a行列積和", "|a行列積 |", true},
	} {
		var frame canvas.Buffer
		c := frame.Reset(10, 1)
		c.Text(0, 0, canvas.Plain, "|        |")
		c.Inset(1, 0).Text(0, 0, canvas.Plain, test.text)
		if got := frame.String(); got != test.want+"\n" || (frame.Clipped != nil) != test.clipped {
			t.Errorf("%s: got %q, clipped %q; want %q", test.name, got, frame.Clipped, test.want)
		}
	}
}

func TestAnyTextIsHarmless(t *testing.T) {
	texts := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune("a 行<&\x1b\n\u0301\u202e\uffff"))))
	rapid.Check(t, func(t *rapid.T) {
		var frame canvas.Buffer
		c := frame.Reset(12, 1)
		c.Fill(canvas.Plain, ".")
		for range 3 {
			c.Text(rapid.IntRange(-2, 12).Draw(t, "x"), 0, canvas.Plain, texts.Draw(t, "text"))
		}
		row := frame.ANSI(canvas.Dark())
		if !utf8.ValidString(row) || strings.ContainsFunc(row, unicode.IsControl) || ansi.StringWidthWc(row) > 12 {
			t.Fatalf("drew %q", row)
		}
		if err := xml.Unmarshal([]byte(frame.SVG(canvas.Light())), new(struct{})); err != nil {
			t.Fatal(err)
		}
	})
}

func TestWrap(t *testing.T) {
	lines := canvas.Wrap(10, canvas.Plain.Text("one two "), canvas.Bold.Text("th"), canvas.Plain.Text("ree\n\n  indented abcdefghijklm"))
	var got []string
	for _, line := range lines {
		got = append(got, line.String())
	}
	if want := []string{"one two", "three", "", "  indented", "abcdefghij", "klm"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThemes(t *testing.T) {
	var frame canvas.Buffer
	frame.Reset(1, 1).Set(0, 0, (canvas.Bad | canvas.Bold).On(canvas.Bad), "x")
	for want, theme := range map[string]*canvas.Theme{
		"\x1b[0;1mx\x1b[0m":                                 canvas.Monochrome(),
		"\x1b[0;31;1mx\x1b[0m":                              canvas.NewTheme(colorprofile.ANSI, color.White),
		"\x1b[0;38;2;200;19;48;48;2;246;215;220;1mx\x1b[0m": canvas.Light(),
	} {
		if got := frame.ANSI(theme); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
