package grade

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/launch"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
	"warpstep/sim/card"
	"warpstep/sim/finding"
)

const speedSettings = `case = [{ size = "40x30x20" }]
rubric = [
  { name = "right", points = 10, check = "correct" },
  { name = "fast", points = 5, check = "speed", size = "2048", at_least = 0.5 },
]`

func TestSpeedIsLeftOutWithoutAGPU(t *testing.T) {
	t.Parallel()
	if g := gradeOf(t, own(t, speedSettings, ""), tiled(t)); !g.Full() || g.MaxPoints != 10 || !strings.Contains(g.Text(), "not counted") {
		t.Error(g.Text())
	}
}

// It starts from built-in PTX, so that it needs no compiler beside the card.
func TestSpeedOnAGPU(t *testing.T) {
	m, err := run.OpenIsolated(t.Context(), launch.GPU, card.H100())
	if errors.Is(err, launch.ErrNoGPU) {
		t.Skip("no GPU: ", err)
	} else if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	a := own(t, speedSettings, "")
	for _, c := range []struct {
		kernel   string
		findings []finding.Finding
		points   int
		measured bool
	}{{"warp-tiled", nil, 5, true}, {"naive", nil, 0, true}, {"warp-tiled", []finding.Finding{{Kind: finding.Race}}, 0, false}} {
		kernel, _ := builtin.Lookup(c.kernel)
		j := worker{request: request{Assignment: a, Card: new(m.Properties())}, response: response{Grade: Grade{Items: make([]Item, 2), Cases: []Case{{Findings: c.findings}}}, Kernels: map[string]timedKernel{}}}
		j.keepForTiming(a.Functions[0], map[string]*target.Target{"": kernel})
		var v response
		err := errors.Join(json.Unmarshal([]byte(encoded(t, j.response)), &v), (&Grader{Assignment: a, GPU: m}).measureSpeeds(t.Context(), &v))
		if item := v.Items[1]; err != nil || item.Points != c.points || item.MaxPoints != 5 || (item.Figure != nil) != c.measured {
			t.Errorf("%s: %+v, %v", c.kernel, item, err)
		}
		t.Log(c.kernel, v.Items[1].Message)
	}
}
