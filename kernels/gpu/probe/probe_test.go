package probe_test

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

func sameLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	got, want = append(got, "nothing more"), append(want, "nothing more")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("%s, item %d:\n    probe: %s\nsimulator: %s", what, i, got[i], want[i])
			return
		}
	}
}

func profileLines(p *access.Profile) []string {
	lines := []string{fmt.Sprint(p.CountedBlocks, " of ", p.Blocks, " blocks")}
	for _, tally := range p.Tallies {
		lines = append(lines, fmt.Sprintf("%+v %v %s %+v", *tally.Site, tally.Space, tally.Array, tally.Totals))
	}
	return lines
}

// traceLines gives addresses as offsets, since each device places arrays its own way.
// Which side of a branch runs first is up to the device too, so unless the order is
// to be compared, each warp's accesses are sorted.
func traceLines(trace *access.Trace, ordered bool) (lines []string) {
	for _, array := range trace.Arrays {
		array.Base = 0
		lines = append(lines, fmt.Sprintf("%+v", array))
	}
	slices.Sort(lines)
	for index, warp := range trace.Warps {
		if warp.More {
			warp.Ran = 0 // it depends on when the other warps' windows filled
		}
		lines = append(lines, fmt.Sprintf("warp %d: more %v, ran %d, skipped %d barriers", index, warp.More, warp.Ran, warp.Barriers))
		first := len(lines)
		for _, a := range warp.Accesses {
			array := cmp.Or(trace.ArrayAt(a.Space, a.Addr[a.Mask.First()]), &access.Array{})
			var offsets []uint64
			for lane := range a.Mask.Lanes() {
				if a.Site.Op != access.Barrier {
					offsets = append(offsets, a.Addr[lane]-array.Base)
				}
			}
			lines = append(lines, fmt.Sprintf("%+v %08x %s%v", *a.Site, a.Mask, array.Name, offsets))
		}
		if !ordered {
			slices.Sort(lines[first:])
		}
	}
	return lines
}

func TestBuiltinsAgreeWithTheSimulator(t *testing.T) {
	for _, g := range builtin.GEMMs() {
		if testing.Short() && g.Name != "coalesced" {
			continue
		}
		for _, size := range []gemm.Size{gemm.Cube(1), {M: 35, N: 33, K: 9}} {
			t.Run(g.Name+"/"+size.Flag(), func(t *testing.T) {
				onBoth(t, func(t *testing.T, dev device.Device) {
					t.Helper()
					compareBuiltin(t, dev, g.Target(), size)
				})
			})
		}
		for _, size := range []gemm.Size{{M: 100, N: 77, K: 53}, gemm.Cube(256), {M: 260, N: 136, K: 200}} {
			t.Run(g.Name+"/"+size.Flag(), func(t *testing.T) { compareBuiltin(t, devicetest.GPU(t), g.Target(), size) })
		}
	}
}

// With two SMs, each block takes several tiles and goes round its ring.
func TestHopperVariantsAgreeWithTheSimulator(t *testing.T) {
	size, small := gemm.Size{M: 260, N: 264, K: 330}, card.H100().Properties
	small.SMs = 2
	for _, name := range []string{"wgmma", "split-fp32"} {
		built, _ := builtin.Lookup(name)
		for _, v := range built.Variants(size.Generic(), small) {
			t.Run(name+":"+v.Name, func(t *testing.T) {
				built.Plan = func(problem.Size, device.Properties) ([]target.Launch, error) { return v.Launches, nil }
				compareBuiltin(t, devicetest.GPU(t), built, size)
			})
		}
	}
}

func compareBuiltin(t *testing.T, dev device.Device, built *target.Target, size gemm.Size) {
	t.Helper()
	got, want := lookUp(t, dev, built, size), lookUp(t, devicetest.Simulator(t), built, size)
	sameLines(t, "profile", profileLines(got.count(t).Profile), profileLines(want.count(t).Profile))
	// The order in which a Tensor Core adds is not specified.
	if built.Signature.Element(gemm.A) != problem.Half && !bytes.Equal(got.result(), want.result()) {
		t.Error("C differs")
	}
	last := want.launch.Grid.Count() - 1
	for _, window := range []device.Window{{Block: last, Steps: 40}, {Skip: 45, Steps: 30}, {Block: last, Skip: 1 << 30, Steps: 1}} {
		sameLines(t, fmt.Sprintf("%+v", window), traceLines(got.trace(t, window), true), traceLines(want.trace(t, window), true))
	}
}

func TestStylesAgreeWithTheSimulator(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes half a second")
	}
	for _, s := range []style{
		{"branches", device.Dim3{X: 3, Y: 2, Z: 3}, device.Dim3{X: 5, Y: 4, Z: 3}},
		{"guarded", line(2), line(33)},
		{"generic", line(2), line(96)},
		{"variables", line(4), line(64)},
		{"dynamic", line(2), line(128)},
		{"async_copy", line(2), line(64)},
		{"counted_barrier", line(2), line(64)},
		{"full_block", line(2), line(1024)},
		{"all_registers", line(2), line(256)},
		{"prints", line(3), line(32)},
	} {
		t.Run(s.kernel, func(t *testing.T) {
			onBoth(t, func(t *testing.T, dev device.Device) {
				t.Helper()
				got, want := s.on(dev), s.on(devicetest.Simulator(t))
				probed, simulated := got.count(t), want.count(t)
				sameLines(t, "profile", profileLines(probed.Profile), profileLines(simulated.Profile))
				if !bytes.Equal(got.result(), want.result()) || !bytes.Equal(probed.Output, simulated.Output) {
					t.Errorf("the results differ; the outputs are %q and %q", probed.Output, simulated.Output)
				}
				window := device.Window{Block: 1, Steps: 25}
				sameLines(t, "trace", traceLines(got.trace(t, window), false), traceLines(want.trace(t, window), false))
			})
		})
	}
}

func TestNoLaneIsLostWhereWarpsStaySplit(t *testing.T) {
	onBoth(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		lanes := func(result *device.Result) (lines []string) {
			if result.Profile == nil {
				t.Fatalf("no profile: %+v", result.Findings)
			}
			for _, tally := range result.Profile.Tallies {
				lines = append(lines, fmt.Sprint(tally.Site.Index, tally.Array, tally.Lanes))
			}
			return lines
		}
		s := style{"tickets", line(4), line(128)}
		sameLines(t, "lanes", lanes(s.on(dev).count(t)), lanes(s.on(devicetest.Simulator(t)).count(t)))
	})
}

func TestModuleVariablesAreThoseOfThePlainKernel(t *testing.T) {
	onBoth(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		w := style{"variables", line(4), line(32)}.on(dev)
		strides, _, err := w.module.Symbol("strides")
		check(err)
		check(dev.Fill(strides, 0, 8))
		if sectors := w.count(t).Profile.Counters().GlobalLoadSectors; sectors != 4 {
			t.Errorf("with strides of 0, four warps loaded %d sectors", sectors)
		}
		calls, _, err := w.module.Symbol("calls")
		value := make([]byte, 4)
		check(cmp.Or(err, dev.Read(value, calls)))
		if got := binary.LittleEndian.Uint32(value); got != 8 {
			t.Errorf("one launch added %d, want 8", got)
		}
	})
}

func TestChosenBlocks(t *testing.T) {
	onBoth(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		s := style{"uneven", line(20), line(32)}
		sameLines(t, "profile", profileLines(s.on(dev).count(t, 1, 7, 8).Profile), profileLines(s.on(devicetest.Simulator(t)).count(t, 1, 7, 8).Profile))
	})
}

// The pilot sees only the idle first and last blocks, so the next run's queues overflow.
func TestSamplesToFitTheBudget(t *testing.T) {
	s := style{"uneven", line(20), line(32)}
	got := s.on(&probedSimulator{Device: devicetest.Simulator(t), budget: 300})
	profile := got.count(t).Profile
	if !profile.Sampled() {
		t.Fatal("940 records fitted a budget of 300")
	}
	sample := device.SampleBlocks(s.grid, profile.CountedBlocks)
	sameLines(t, "profile", profileLines(profile), profileLines(s.on(devicetest.Simulator(t)).count(t, sample...).Profile))

	want := s.on(devicetest.Simulator(t))
	if want.count(t); !bytes.Equal(got.result(), want.result()) {
		t.Error("memory is not the result of one launch")
	}
	if p := s.on(&probedSimulator{Device: devicetest.Simulator(t), budget: 1}).count(t).Profile; p != nil {
		t.Errorf("no block fits, but there is a profile: %+v", p)
	}
}

func TestLargeLaunchIsSampled(t *testing.T) {
	dev := devicetest.GPU(t)
	for _, g := range builtin.GEMMs()[:3] {
		size := gemm.Size{M: 4096, N: 4096, K: 512}
		got, want := lookUp(t, dev, g.Target(), size), lookUp(t, devicetest.Simulator(t), g.Target(), size)
		profile := got.count(t).Profile
		sample := device.SampleBlocks(got.launch.Grid, profile.CountedBlocks)
		sameLines(t, g.Name, profileLines(profile), profileLines(want.count(t, sample...).Profile))
	}
}

// BenchmarkProbe times what a screen waits for, once the driver has the probed kernel.
func BenchmarkProbe(b *testing.B) {
	dev := devicetest.GPU(b)
	for _, g := range builtin.GEMMs()[:3] {
		for _, side := range []int{256, 4096} {
			w := lookUp(b, dev, g.Target(), gemm.Cube(side))
			w.count(b)
			b.Run(fmt.Sprint("count/", g.Name, "/", side), func(b *testing.B) {
				var profile *access.Profile
				for b.Loop() {
					profile = w.count(b).Profile
				}
				b.ReportMetric(float64(profile.CountedBlocks), "blocks")
			})
			b.Run(fmt.Sprint("trace/", g.Name, "/", side), func(b *testing.B) {
				for b.Loop() {
					w.trace(b, device.Window{Steps: 256})
				}
			})
			check(w.free())
		}
	}
}
