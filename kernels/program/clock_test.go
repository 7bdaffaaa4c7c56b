package program

import (
	"math"
	"strconv"
	"strings"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/kernels/run/load"
	"warpstep/kernels/toolchain"
	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

// timings runs a case of testdata/times.cu, and gives the numbers that it printed, by name.
func timings(t *testing.T, p *load.Program, on device.Device, name string) (*launch.Report, map[string]float64) {
	t.Helper()
	r, printed := execute(t, p, on, Options{Args: []string{name}, Predict: true})
	numbers := map[string]float64{}
	for line := range strings.Lines(printed) {
		label, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		number, err := strconv.ParseFloat(text, 64)
		if numbers[label] = number; err != nil {
			t.Fatal(err)
		}
	}
	if r.Verdict != launch.Pass || notesWith(r, "timers show predicted times for the NVIDIA H100") != 1 {
		t.Fatalf("%s, with findings %+v and notes %q", r.Verdict, r.Findings, r.Notes)
	}
	return r, numbers
}

// near allows for the host's own work, of up to 10 µs.
func near(milliseconds, want float64) bool { return math.Abs(milliseconds-want) < 0.01 }

func TestTimersShowPredictedTime(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c *toolchain.Compiler) {
		t.Helper()
		p := times(t, c)
		for name, check := range map[string]func(*testing.T, *launch.Report, map[string]float64){
			"timed": checkTransposes, "clocks": checkEachClock, "copies": checkCopies, "timeouts": checkTimeouts, "threads": checkMonotonic,
		} {
			t.Run(name, func(t *testing.T) {
				r, printed := timings(t, p, sim.New(card.H100()), name)
				check(t, r, printed)
			})
		}
	})
}

func checkTransposes(t *testing.T, r *launch.Report, printed map[string]float64) {
	t.Helper()
	const repeats = 3
	naive, tiled := r.Launches[0].Predicted.Milliseconds, r.Launches[len(r.Launches)-1].Predicted.Milliseconds
	for _, timer := range []string{"events", "steady"} {
		if slow, fast := printed["naive-"+timer], printed["tiled-"+timer]; fast >= slow || !near(slow, repeats*naive) || !near(fast, repeats*tiled) {
			t.Errorf("by %s, naive took %v ms and tiled %v; one launch is predicted to take %v and %v", timer, slow, fast, naive, tiled)
		}
	}
}

func checkEachClock(t *testing.T, r *launch.Report, printed map[string]float64) {
	t.Helper()
	kernel := r.Launches[0].Predicted.Milliseconds
	for _, timer := range []string{"steady", "system", "monotonic", "raw", "day", "clock", "omp"} {
		if waited, unwaited := printed["waited-"+timer], printed["unwaited-"+timer]; !near(waited, kernel) || unwaited <= 0 || unwaited > kernel/10 {
			t.Errorf("by %s, a kernel of %v ms took %v with a wait and %v without", timer, kernel, waited, unwaited)
		}
	}
}

func checkCopies(t *testing.T, _ *launch.Report, printed map[string]float64) {
	t.Helper()
	const bytes = 4 << 20
	faster := 0.0
	for _, name := range []string{"memset", "within", "down", "up", "serial", "pageable"} {
		took := printed[name+"-events"]
		if took <= faster {
			t.Errorf("%s is out of order: %v", name, printed)
		}
		faster = took
	}
	up, down := printed["up-events"], printed["down-events"]
	if !near(up, bytes/hostLink.toDevice*1000) || !near(printed["serial-events"], up+down) || !near(printed["overlapped-events"], up) {
		t.Errorf("copies in one stream should add up, and in two overlap: %v", printed)
	}
	if product, least := printed["product-events"], 2*256*256*256/card.H100().PeakFLOPS()*1000; product < least || !near(product, least) {
		t.Errorf("the product took %v ms, and would take %v at the peak", product, least)
	}
}

// A deadline that was not converted would have passed long ago.
func checkTimeouts(t *testing.T, _ *launch.Report, printed map[string]float64) {
	t.Helper()
	const timeout = 2
	for _, name := range []string{
		"condition-steady", "condition-system", "future-steady", "future-system", "semaphore-steady", "absolute-steady", "relative-steady", "host-events",
	} {
		if printed[name] < timeout {
			t.Errorf("%s ended after %v of its %d ms", name, printed[name], timeout)
		}
	}
}

func checkMonotonic(t *testing.T, _ *launch.Report, printed map[string]float64) {
	t.Helper()
	if count, given := printed["backwards"]; !given || count > 0 {
		t.Errorf("the clocks went backwards: %v", printed)
	}
}

func TestTimersLeaveOutALaunchWithoutAPrediction(t *testing.T) {
	on := newSpy()
	on.refusal = "it is beyond the model"
	r, printed := timings(t, times(t, compiler(t)), on, "clocks")
	if notesWith(r, "timers leave out a launch of iterate, which has no predicted time: it is beyond the model.") != 1 || !near(printed["waited-steady"], 0) {
		t.Errorf("it took %v ms, with notes %q", printed["waited-steady"], r.Notes)
	}
}
