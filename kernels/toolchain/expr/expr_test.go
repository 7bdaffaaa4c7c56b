package expr

import (
	"fmt"
	"strings"
	"testing"
)

func evaluate(text string) (int, error) {
	e, err := Parse(text)
	if err != nil {
		return 0, err
	}
	return e(Names{"lane": 5, "N": 100, "threadIdx.x": 7})
}

func TestValuesAreThoseOfC(t *testing.T) {
	for text, want := range map[string]int{
		"lane * 33": 165, "ceil(N, 32)": 4, "(N + 31) / 32": 4, "max(1, min(N, 8))": 8, "threadIdx.x % 4": 3,
		"1 << 2 + 1": 8, "lane & 3 * 4": 4, "lane ^ 1 + 2": 6, "1 | 2 ^ 3": 1, "10 - 3 - 2": 5, "-7 / 2": -3,
		"lane < 16 ? lane : 1 / 0": 5, "lane<-1": 0, "!lane || ~0 == -1": 1, "0x20u": 32,
		"ceil(N / 16.0)": 7, "(int)ceilf((float)N / 3)": 34, "ceil(2 * N / double(lane + 2))": 29, "ceil(1.f * N / static_cast<float>(8))": 13,
		"(int)N * sizeof(unsigned short)": 200, "sizeof(float4) + sizeof(__half)": 18, "lane < N && N > lane": 1,
	} {
		if got, err := evaluate(text); err != nil || got != want {
			t.Errorf("%s: got %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"": "at the end", "lane +": "at the end", "(1": `expected ")"`, "1 2": `not "2"`, "1, 2": `","`, "lane $ 2": `"$"`,
		"1.5": "not a whole number", "warp": `unknown name "warp"`, "floor(1, 2)": "unknown function", "ceil(N)": "two arguments",
		"ceil(1 + N / 2.0)": "not a whole number", "ceil(N / 2.0 * 3)": "not a whole number", "ceil(N / 2.5)": "not a whole number", "ceil(N / 2)": "two arguments",
		"N / 0": "division by zero", "1 << 64": "shift", "(1 << 40) * (1 << 40)": "too large", strings.Repeat("(", 2000): "at most 1000",
	} {
		if _, err := evaluate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %q", text, err, want)
		}
	}
}

func TestUnknownNameListsTheKnown(t *testing.T) {
	for want, names := range map[string]Names{"only numbers can be used here": nil, "the only name is lane": {"lane": 0}, "the names are M, N": {"N": 1, "M": 1}} {
		if got := unknownName("tid", names).Error(); got != `unknown name "tid": `+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTermsAreWhatOnlyCppDefines(t *testing.T) {
	terms, calls := Terms("ceil(N, a::B<C<4>>::rows) + sizeof(unsigned T) * tile(2, T), up(c.width, ::W), sides[1] < v<int> ? 1 : 2", []string{"N", "c"})
	want := "[N a::B<C<4>>::rows sizeof(unsigned T) tile(2,T) c.width ::W sides[1] v<int>] [{up 2}]"
	if got := fmt.Sprint(terms, calls); got != want {
		t.Errorf("got %s", got)
	}
}
