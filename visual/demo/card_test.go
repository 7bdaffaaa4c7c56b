package demo_test

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/visual/demo"
	"warpstep/visual/internal/screentest"
)

func fakeGPU(t *testing.T) demo.Machine {
	t.Helper()
	m, err := run.Open(launch.GPU, card.H100())
	if errors.Is(err, launch.ErrNoGPU) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return demo.Real{Machine: m}
}

func TestOnACard(t *testing.T) {
	screentest.Slow(t)
	m := fakeGPU(t)
	for _, topic := range demo.Topics() {
		t.Run(topic, func(t *testing.T) {
			d := screentest.New(t, open(t, m, topic)).Resize(200, 50).Shows("measured").Lacks("failed").Lacks("timing")
			if topic != "lockstep" {
				return
			}
			says(t, d, "naive moves 32 + 1 sectors and coalesced moves 1 + 4")
			var times float64
			if gain := regexp.MustCompile(`TFLOP/s ([\d.]+)×`).FindStringSubmatch(d.Text()); gain != nil {
				times, _ = strconv.ParseFloat(gain[1], 64)
			}
			if times < 2 {
				t.Errorf("coalesced is not shown as much faster:\n%s", d.Text())
			}
		})
	}
}

// blind is a device whose probe records nothing.
type blind struct{ demo.Machine }

func (blind) Count(context.Context, *target.Target, problem.Size) (*launch.Launch, error) {
	return &launch.Launch{Profile: new(access.Profile)}, nil
}

func TestEmptyCountIsAFailure(t *testing.T) {
	screentest.New(t, open(t, blind{simulator(t)}, "tiling")).Shows("recorded no loads")
}
