package builtin_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

var tiledKernels = []string{"pipelined", "mma"}

func TestEveryTile(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	devicetest.Each(t, func(t *testing.T, dev device.Device) {
		t.Helper()
		for _, name := range tiledKernels {
			built, _ := builtin.Lookup(name)
			// Each has whole tiles and cut ones, and the first two go round the stages.
			for _, size := range []gemm.Size{{M: 130, N: 264, K: 328}, {M: 33, N: 67, K: 261}, {M: 129, N: 260, K: 35}} {
				for _, v := range built.Variants(size.Generic(), dev.Properties()) {
					t.Run(name+":"+v.Name, func(t *testing.T) {
						solve(t, dev, built.With(v.Name), gemm.Problem.Instance(size.Generic(), built.Signature, problem.Exact, 1))
					})
				}
			}
			split := built.Variants(gemm.Size{M: 20, N: 24, K: 4096}.Generic(), dev.Properties())[0]
			if len(split.Launches) != 2 {
				t.Fatalf("%s does not split a deep problem", name)
			}
			solveOverNaN(t, dev, built, gemm.Size{M: 20, N: 24, K: 4096})
		}
	})
}

func TestEachTilesLaunchComment(t *testing.T) {
	size := gemm.Size{M: 1000, N: 777, K: 5}
	for _, name := range tiledKernels {
		built, _ := builtin.Lookup(name)
		for _, v := range built.Variants(size.Generic(), card.H100().Properties) {
			before, _, _ := strings.Cut(built.Sources[0].Text, "TILE("+strings.ReplaceAll(v.Name, "x", ", "))
			comment := target.Source{Text: before[strings.LastIndex(before, "// launch:"):]}
			plan, err := target.PlanFromComment(gemm.Problem, v.Launches[0].Kernel, comment)
			check(t, err)
			if want, err := plan(size.Generic(), card.H100().Properties); err != nil || !reflect.DeepEqual(v.Launches, want) {
				t.Errorf("%s:%s is %v, and its comment says %v, %v", name, v.Name, v.Launches, want, err)
			}
		}
	}
}

// laptop is an RTX 3050, with a little less shared memory.
func laptop() device.Properties {
	p := card.H100().Properties
	p.Name, p.Major, p.Minor, p.SMs = "laptop", 8, 6, 16
	p.MemoryClockKHz, p.MemoryBusBits = 6_000_000, 128
	p.SharedBytesPerSM, p.MaxSharedBytesPerBlock = 80<<10, 79<<10
	return p
}

func TestVariantsAreLegal(t *testing.T) {
	extremes := []gemm.Size{gemm.Cube(1), {M: gemm.MaxSide, N: 1, K: 1}, {M: 1, N: gemm.MaxSide, K: 64}, {M: 1, N: 1, K: gemm.MaxSide}, gemm.Cube(46340)}
	for _, name := range tiledKernels {
		built, _ := builtin.Lookup(name)
		for _, p := range []device.Properties{card.H100().Properties, laptop()} {
			for _, size := range gemm.Problem.Benchmarks {
				extremes = append(extremes, gemm.SizeOf(size))
			}
			for _, size := range extremes {
				for _, v := range built.Variants(size.Generic(), p) {
					l := v.Launches[0]
					if l.Grid.Y > p.MaxGrid.Y || l.SharedBytes > p.MaxSharedBytesPerBlock || l.Grid.Z*size.M*size.N > problem.MaxElements {
						t.Errorf("%s:%s at %v on the %s: %+v", name, v.Name, size, p.Name, l)
					}
				}
			}
		}
	}
}

func TestChoiceFollowsTheProblemAndTheCard(t *testing.T) {
	built, _ := builtin.Lookup("pipelined")
	for _, test := range []struct {
		size   gemm.Size
		on     device.Properties
		prefix string
		split  bool
	}{
		{gemm.Size{M: 6000, N: 6000, K: 3000}, card.H100().Properties, "", false},
		{gemm.Size{M: 8, N: 4096, K: 4096}, card.H100().Properties, "16x128", true},
		{gemm.Size{M: 8192, N: 20, K: 4096}, card.H100().Properties, "128x32", true},
		{gemm.Size{M: 1024, N: 512, K: 8192}, card.H100().Properties, "", true},
		{gemm.Size{M: 1024, N: 512, K: 8192}, laptop(), "", false},
	} {
		v := built.Variants(test.size.Generic(), test.on)[0]
		if !strings.HasPrefix(v.Name, test.prefix) || strings.Contains(v.Name, "/") != test.split {
			t.Errorf("%v on the %s gets %s", test.size, test.on.Name, v.Name)
		}
	}
}

func TestOtherTilesFitTheCard(t *testing.T) {
	mma, _ := builtin.Find("mma")
	large := builtin.Tile{BM: 128, BN: 256, BK: 64, WM: 64, WN: 64}
	if !slices.Contains(mma.OtherTiles(gemm.Cube(4096).Generic(), card.H100().Properties), large) || slices.Contains(mma.OtherTiles(gemm.Cube(4096).Generic(), laptop()), large) {
		t.Error("144 KiB of stages fit an H100, and no laptop")
	}
}

func TestLookupOfAVariant(t *testing.T) {
	held, _ := builtin.Lookup("pipelined:32x32x32")
	if plan, err := held.Plan(gemm.Cube(4096).Generic(), card.H100().Properties); err != nil || plan[0].Kernel != "gemm_32x32x32" {
		t.Errorf("got %v, %v", plan, err)
	}
	held, _ = builtin.Lookup("pipelined:1x1")
	if _, err := held.Plan(gemm.Cube(4096).Generic(), card.H100().Properties); err == nil || !strings.Contains(err.Error(), "64x128x16") {
		t.Errorf("got %v", err)
	}
	if _, found := builtin.Lookup("naive:32x32"); found {
		t.Error("naive has no variants")
	}
}
