package program

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/kernels/run/load"
	"warpstep/kernels/toolchain"
	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/prediction"
	"warpstep/sim/ptx"
)

func times(tb testing.TB, c *toolchain.Compiler) *load.Program {
	tb.Helper()
	return build(tb, c, toolchain.ProgramRequest{Files: []string{"testdata/times.cu"}})
}

// spy is a simulator that counts the launches that it is asked to predict.
type spy struct {
	device.Device
	asked int
	// always has it predict every launch, and milliseconds then lists the times.
	always       bool
	milliseconds []float64
	// refusal, unless empty, takes the place of every prediction.
	refusal string
}

func newSpy() *spy { return &spy{Device: sim.New(card.H100())} }

func (s *spy) Load(code *ptx.Code) (device.Module, error) {
	loaded, err := s.Device.Load(code)
	return spyModule{loaded, s}, err
}

type spyModule struct {
	device.Module
	*spy
}

func (m spyModule) Launch(ctx context.Context, l device.Launch) (*device.Result, error) {
	if l.Predict != prediction.None {
		m.asked++
	} else if m.always {
		l.Predict = prediction.Time
	}
	result, err := m.Module.Launch(ctx, l)
	if err == nil && result.Predicted != nil {
		if m.milliseconds = append(m.milliseconds, result.Predicted.Milliseconds); m.refusal != "" {
			result.Predicted, result.Unpredicted = nil, m.refusal
		}
	}
	return result, err
}

func notesWith(r *launch.Report, text string) int {
	return len(slices.DeleteFunc(slices.Clone(r.Notes), func(note string) bool { return !strings.Contains(note, text) }))
}

func TestLaunchesGetPredictionsAndRankedAdvice(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c *toolchain.Compiler) {
		t.Helper()
		r, _ := execute(t, times(t, c), sim.New(card.H100()), Options{Args: []string{"transposes"}, Predict: true})
		if _, known := launch.PredictedMilliseconds(r.Launches); !known || len(r.Launches) != 3 {
			t.Fatalf("launches: %+v", r.Launches)
		}
		naive, tiled, again := r.Launches[0], r.Launches[1], r.Launches[2]
		if tiled.Predicted.Milliseconds >= naive.Predicted.Milliseconds || again.SameAs != 1 || again.Predicted.Milliseconds != naive.Predicted.Milliseconds {
			t.Errorf("naive %+v, tiled %+v, naive again %+v", naive.Predicted, tiled.Predicted, again.Predicted)
		}
		if len(naive.Advice) == 0 || naive.Advice[0].SavedMilliseconds <= 0 || len(naive.Predicted.Lines) == 0 || len(again.Predicted.Lines) > 0 {
			t.Errorf("advice %+v, lines %+v and then %+v", naive.Advice, naive.Predicted.Lines, again.Predicted.Lines)
		}
	})
}

func TestPredictionIsAskedFor(t *testing.T) {
	p, on := times(t, compiler(t)), newSpy()
	if r, _ := execute(t, p, on, Options{Args: []string{"transposes"}}); on.asked > 0 || r.Launches[0].Predicted != nil {
		t.Errorf("%d launches were predicted unasked", on.asked)
	}
	r, _ := execute(t, p, sim.New(card.H100()), Options{Args: []string{"transposes"}, Predict: true})
	for _, l := range r.Launches {
		if l.Predicted == nil || l.Predicted.Milliseconds <= 0 {
			t.Errorf("%s: %+v", l.Kernel, l.Predicted)
		}
	}
}

func TestALaunchOnPinnedMemoryGetsNoTime(t *testing.T) {
	r, _ := execute(t, times(t, compiler(t)), sim.New(card.H100()), Options{Args: []string{"pinned"}, Predict: true})
	if pinned, plain := r.Launches[0], r.Launches[1]; pinned.Predicted != nil || !strings.Contains(pinned.Unpredicted, "pinned") || plain.Predicted == nil {
		t.Errorf("on pinned memory %+v (%s), and then on the device's %+v", pinned.Predicted, pinned.Unpredicted, plain.Predicted)
	}
}

// Each of 200 launches is compared with the time that it gets if the model sees them all.
func TestRepeatedLaunchesShareTheModelsWork(t *testing.T) {
	p := times(t, compiler(t))
	for _, c := range []struct {
		name      string
		mostAsked int
		tolerance float64
		notes     int // on scaled times
	}{
		{"same", 2, 0, 0},
		{"numbered", 1 + trustedRepeats, 0, 0},
		{"sweep", 8, 0, 0},
		{"growing", modelledLaunches + 200/sampledLaunches, 0.1, 1},
	} {
		on, all, options := newSpy(), newSpy(), Options{Args: []string{c.name}, Predict: true}
		all.always = true
		execute(t, p, all, options)
		r, _ := execute(t, p, on, options)
		if on.asked > c.mostAsked || len(r.Launches) != 200 || notesWith(r, "scaled") != c.notes {
			t.Fatalf("%s: %d of %d launches were modelled; notes %q", c.name, on.asked, len(r.Launches), r.Notes)
		}
		for i, l := range r.Launches {
			if want := all.milliseconds[i]; l.Predicted == nil || math.Abs(l.Predicted.Milliseconds-want) > c.tolerance*want {
				t.Fatalf("%s: launch %d has %+v, want %v ms", c.name, i+1, l.Predicted, want)
			}
		}
	}
}
