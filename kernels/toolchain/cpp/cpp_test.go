package cpp

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCodeIsToldFromCommentsStringsAndDirectives(t *testing.T) {
	for source, want := range map[string]string{
		`puts("/*"); int main() {} // */`:                 `puts|(|"/*"|)|;|int|main|(|)|{|}`,
		`a = u8R"x(")" // )x"; b`:                         `a|=|u8R"x(")" // )x"|;|b`,
		`c = '"'; d = '\''; e = "\\"; f`:                  `c|=|'"'|;|d|=|'\''|;|e|=|"\\"|;|f`,
		"n = 1'000 + 1e-3f; // one \\\n two\nthree":       "n|=|1'000|+|1e-3f|;|three",
		"\uFEFF/* */ # define A \\\r\n 1 /* \n */ 2\r\nb": "b",
		"#error don't\nk<<<1, a::b>>>(p->x)":              "k|<|<|<|1|,|a::b|>|>|>|(|p|->|x|)",
		"case'a': größe /* never closed":                  "case|'a'|:|größe",
	} {
		var got []string
		for _, token := range Tokenize(source).Code() {
			got = append(got, token.Text)
		}
		if want = strings.ReplaceAll(want, "::", "|::|"); strings.Join(got, "|") != want {
			t.Errorf("%q: got %q", source, got)
		}
	}
}

func TestLinesAndDirectives(t *testing.T) {
	var got []string
	for _, token := range Tokenize("a\r#if \\\nb\r\n/*\n*/ c") {
		got = append(got, fmt.Sprint(token.Line, token.Directive))
	}
	if want := "1 0,2 2,2 2,3 2,4 0,5 0"; strings.Join(got, ",") != want {
		t.Errorf("got %q", got)
	}
}

func TestLists(t *testing.T) {
	tokens := Tokenize("f(Tile<(2 > 1), 3> t, int/**/a[g(1, 2)]) {").Code()
	list := tokens[2:tokens.Closing(tokens.Index("("))]
	if got := fmt.Sprintf("%q", list.SplitDeclarations()); got != `["Tile<(2 > 1), 3> t" "int a[g(1, 2)]"]` {
		t.Error(got)
	}
	if got := len(list.Split()); got != 3 {
		t.Errorf("got %d items", got)
	}
}

func TestTokensAreTheSourcesOwnBytes(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\xff", "é", `"`, "'", `R"(`, "/", "*", `\`, "\n", "\r", " ", "#", "a", "1"})
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOf(pieces).Draw(t, "source"), "")
		end := 0
		for _, token := range append(Tokenize(source), Token{Offset: len(source)}) {
			if gap := source[end:token.Offset]; strings.Trim(gap, " \r\n\\") != "" || source[token.Offset:token.End()] != token.Text {
				t.Fatalf("%+v after %q", token, gap)
			}
			end = token.End()
		}
	})
}
