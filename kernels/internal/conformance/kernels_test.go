package conformance

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/toolchain"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// The launch that testdata/test.cuh describes.
const (
	threads         = 64
	inputWords      = 4096
	valuesPerThread = 128
)

// files names the CUDA files in testdata.
func files(t *testing.T) []string {
	t.Helper()
	names, err := filepath.Glob(sourcePath("*"))
	check(t, err)
	for i, path := range names {
		names[i] = strings.TrimSuffix(filepath.Base(path), ".cu")
	}
	return names
}

func sourcePath(name string) string { return filepath.Join("testdata", name+".cu") }

func digest(t *testing.T, name string) string {
	t.Helper()
	headers, err := filepath.Glob(filepath.Join("testdata", "*.cuh"))
	check(t, err)
	sum := sha256.New()
	for _, file := range append(headers, sourcePath(name)) {
		text, err := os.ReadFile(file)
		check(t, err)
		sum.Write(bytes.ReplaceAll(text, []byte("\r"), nil))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func compiled(t *testing.T, name string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs a compiler")
	}
	compiler, err := toolchain.Choice("").Find(t.Context())
	if err != nil && !*record {
		t.Skip(err)
	}
	check(t, err)
	result, err := compiler.Compile(t.Context(), toolchain.Request{File: sourcePath(name)})
	check(t, err)
	if len(result.Findings) > 0 {
		t.Fatal(result.Findings)
	}
	return result.PTX
}

func runKernel(t *testing.T, dev device.Device, module device.Module, name string) outcome {
	t.Helper()
	in, r := make([]uint64, inputWords/2), rand.NewPCG(3, 4)
	for i := range in {
		in[i] = r.Uint64()
	}
	out := make([]byte, valuesPerThread*threads*8)
	l := device.Launch{Kernel: name, Grid: row(1), Block: row(threads), SharedBytes: 4 * threads}
	if strings.HasSuffix(name, "_async") {
		l.Block, l.Args = row(warpgroup), tensorArgs(t, dev)
	}
	result := launch(t, dev, module, l, encode(in, 8), out)
	return outcome{Name: name, Values: decode(out, 8), Printed: string(result.Output)}
}

func TestRecordKernels(t *testing.T) {
	card := openGPU(t)
	for _, name := range files(t) {
		t.Run(name, func(t *testing.T) {
			r := recording{Device: card.Properties().Name, Digest: digest(t, name), PTX: compiled(t, name)}
			parsed, err := ptx.Parse(r.PTX)
			check(t, err)
			module := load(t, card, r.PTX)
			for _, f := range parsed.Functions {
				if f.Kernel {
					t.Run(f.Name, func(t *testing.T) { r.Outcomes = append(r.Outcomes, runKernel(t, card, module, f.Name)) })
				}
			}
			if *record {
				r.save(t, name)
			}
		})
	}
}

// kernelTolerances goes by the start of a kernel's name.
var kernelTolerances = map[string]struct {
	encoding
	tolerance
}{
	"near16":   {half, tolerance{ulps: 1}},
	"near32":   {single, tolerance{ulps: 2}},
	"near64":   {double, tolerance{ulps: 1}},
	"summed32": {single, tolerance{absolute: 0x1p-19}},
}

// compareOutcomes allows more when the PTX is not the one recorded: versions of
// the maths library differ in their last bits, and in their NaNs.
func compareOutcomes(t *testing.T, got, want outcome, recompiled bool) {
	t.Helper()
	if got.Printed != want.Printed {
		t.Errorf("printed:\n%s\nbut on the GPU:\n%s", got.Printed, want.Printed)
	}
	prefix, _, _ := strings.Cut(want.Name, "_")
	tol, tolerant := kernelTolerances[prefix]
	if recompiled {
		tol.ulps, tol.anyNaN = 2*tol.ulps, true
		if want.Name == "near64_tgamma" {
			tol.ulps = 10 // CUDA documents this much error in its own
		}
	}
	var reported []int
	for i, x := range got.Values {
		y, nth := want.Values[i], i/threads
		if x == y || tolerant && tol.admits(tol.encoding, x, y) || slices.Contains(reported, nth) {
			continue
		}
		reported = append(reported, nth)
		t.Errorf("value %d of thread %d is %#x, but %#x on the GPU", nth, i%threads, x, y)
	}
}
