package hardware

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/toolchain/sass"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

var counterNames = []string{
	"global_load_requests", "global_load_sectors", "global_store_requests", "global_store_sectors",
	"shared_load_requests", "shared_load_wavefronts", "shared_store_requests", "shared_store_wavefronts",
	"global_atomic_sectors", "shared_atomic_wavefronts", "shared_ideal_wavefronts",
}

// knownGaps are our counts where they are not the card's. docs/counting.md says why.
var knownGaps = map[string]map[string]int64{
	"split_k/13x11x203": {
		"global_load_requests": 221, "global_load_sectors": 873,
		"shared_store_requests": 221, "shared_store_wavefronts": 275, "shared_ideal_wavefronts": 3063,
	},
	"unrolled_loops/32x8x77": {"shared_ideal_wavefronts": 3648},
	"unrolled_loops/32x8x70": {"shared_ideal_wavefronts": 3240},
	"float_histogram/32x32x32": {
		"shared_load_requests": 3, "shared_load_wavefronts": 3, "shared_atomic_wavefronts": 147, "shared_ideal_wavefronts": 70,
	},
}

// gapsWithoutPtxas are our counts where only the assembler's own output tells the card's.
var gapsWithoutPtxas = map[string]map[string]int64{
	"unpredicted_loops/32x8x77": {"shared_load_requests": 648, "shared_load_wavefronts": 3040, "shared_ideal_wavefronts": 864},
}

// countersOf follows the order of counterNames.
func countersOf(p *access.Profile) []int64 {
	c := p.Counters()
	atomics := p.Total(ptx.Shared, access.Atomic)
	return []int64{
		c.GlobalLoadRequests, c.GlobalLoadSectors, c.GlobalStoreRequests, c.GlobalStoreSectors,
		c.SharedLoadRequests, c.SharedLoadWavefronts, c.SharedStoreRequests, c.SharedStoreWavefronts,
		p.Total(ptx.Global, access.Atomic).Cost, atomics.Cost,
		p.Total(ptx.Shared, access.Load).Ideal + p.Total(ptx.Shared, access.Store).Ideal + atomics.Ideal,
	}
}

// On a GPU the counts are the probe's, so it too is held to the profiler's.
func TestKernelsCountAsOnTheH100(t *testing.T) {
	devicetest.Each(t, func(t *testing.T, d device.Device) {
		t.Helper()
		for _, r := range readTable(t, countersFile).rows {
			t.Run(r["kernel"]+"/"+r["size"], func(t *testing.T) {
				w := workloadOf(t, r, "")
				w.Count = true
				result, hash := w.run(t, d)
				if len(result.Findings) > 0 {
					t.Errorf("a right kernel got findings: %+v", result.Findings)
				}
				if r["hash"] != "-" && hash != r["hash"] {
					t.Errorf("C's hash is %s, and on the H100 %s", hash, r["hash"])
				}
				if compareCounters(t, r, result.Profile, knownGaps, gapsWithoutPtxas); t.Failed() && r["grid"] == "-" {
					t.Log("if the built-in kernel has changed, docs/counting.md says how to measure it again")
				}
			})
		}
	})
}

// The card's driver had ptxas 13.0, and any ptxas 12 merges these kernels' accesses alike.
func TestKernelsCountAsOnTheH100ByPtxas(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs ptxas")
	}
	if _, err := exec.LookPath("ptxas"); err != nil {
		t.Skip(err)
	}
	devicetest.Each(t, func(t *testing.T, d device.Device) {
		t.Helper()
		annotated := map[string]string{}
		for _, r := range readTable(t, countersFile).rows {
			if r["shared_load_requests"] == "0" {
				continue
			}
			t.Run(r["kernel"]+"/"+r["size"], func(t *testing.T) {
				w := workloadOf(t, r, "")
				if annotated[w.ptx] == "" {
					annotated[w.ptx] = assembled(t, w.ptx)
				}
				w.ptx, w.Count = annotated[w.ptx], true
				result, _ := w.run(t, d)
				compareCounters(t, r, result.Profile, knownGaps)
			})
		}
	})
}

// assembled gives PTX with the record of what ptxas made of it.
func assembled(t *testing.T, text string) string {
	t.Helper()
	source, cubin := filepath.Join(t.TempDir(), "kernel.ptx"), filepath.Join(t.TempDir(), "kernel.cubin")
	check(t, os.WriteFile(source, []byte(text), 0o600))
	if out, err := exec.CommandContext(t.Context(), "ptxas", "-arch=sm_90", "-lineinfo", "-o", cubin, source).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	made, err := os.ReadFile(cubin)
	check(t, err)
	text, err = sass.Annotate(ptx.NewCode(text), made)
	check(t, err)
	return text
}

func compareCounters(t *testing.T, r row, p *access.Profile, gaps ...map[string]map[string]int64) {
	t.Helper()
	known := map[string]int64{}
	for _, byKernel := range gaps {
		maps.Copy(known, byKernel[r["kernel"]+"/"+r["size"]])
	}
	for i, got := range countersOf(p) {
		measured := int64(r.numbers(t, counterNames[i])[0])
		if want := cmp.Or(known[counterNames[i]], measured); got != want {
			t.Errorf("%s is %d, not %d (on the H100, %d)", counterNames[i], got, want, measured)
		}
	}
}

func TestCompilingRecordsWhatPtxasMerged(t *testing.T) {
	if _, err := exec.LookPath("ptxas"); err != nil {
		t.Skip(err)
	}
	module, err := ptx.Parse(build(t, fmt.Sprintf(frame, `__shared__ float s[128];
		s[x] = A[x];
		__syncthreads();
		C[x] = s[y * 4] * s[y * 4 + 1] + s[y * 4 + 2] * s[y * 4 + 3];`)))
	check(t, err)
	regions := module.Kernels()[0].Assembled[0]
	if len(regions) != 1 || !slices.Equal(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(regions[0].Widths))...))), []int{4, 16}) {
		t.Errorf("got %+v, want a store of 4 bytes and a load of 16", regions)
	}
}
