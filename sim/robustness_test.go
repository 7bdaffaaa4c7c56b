package sim_test

import (
	_ "embed"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

//go:embed testdata/everything.ptx
var everything string

var oneWarpgroup = device.Launch{Grid: row(1), Block: row(128), Budget: 1 << 16}

func TestEveryFamilyRuns(t *testing.T) {
	result, _, err := run(t.Context(), sim.New(card.H100()), everything, nil, oneWarpgroup)
	if err != nil || len(result.Findings) > 0 || string(result.Output) != "0\n" {
		t.Errorf("got %+v, %v", result, err)
	}
}

// Whatever parses must run, or be refused, without a panic.
func survives(t *testing.T, text string) {
	t.Helper()
	result, _, err := run(t.Context(), sim.New(card.H100()), text, nil, oneWarpgroup)
	if err != nil && strings.Contains(err.Error(), "the simulator has a bug") || err == nil && result.Stopped && len(result.Findings) == 0 {
		t.Fatalf("%v\n%s", err, text)
	}
}

func FuzzLaunch(f *testing.F) {
	f.Add(everything)
	f.Add(randomKernel(rand.New(rand.NewPCG(1, 2))))
	f.Fuzz(survives)
}

// Changing whole operands and modifiers gets past the parser, which changing bytes seldom does.
func TestSeededMutations(t *testing.T) {
	start := strings.Index(everything, "ld.param.u64")
	kinds := []*regexp.Regexp{
		regexp.MustCompile(`\.[a-z][\w:]*`),
		regexp.MustCompile(`\[[^\]]*\]|\{%[^}]*\}|\([a-d, ]+\)|!?%\w+|-?\b\d+\b|\b(_|s|same|wait)\b`),
		regexp.MustCompile(`, [^,;{}]+`),
	}
	random := rand.New(rand.NewPCG(1, 3))
	for range cases(2000) {
		body := everything[start:]
		for range 1 + random.IntN(2) {
			places := kinds[random.IntN(len(kinds))].FindAllStringIndex(body, -1)
			at, from := places[random.IntN(len(places))], places[random.IntN(len(places))]
			other := body[from[0]:from[1]]
			if random.IntN(5) == 0 {
				other = ""
			}
			body = body[:at[0]] + other + body[at[1]:]
		}
		survives(t, everything[:start]+body)
	}
}
