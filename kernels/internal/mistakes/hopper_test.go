package mistakes

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/builtin"
	"warpstep/kernels/internal/devicetest"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

const fullWait, emptyWait = "full[s].wait(turn / STAGES);", "empty[s].wait(turn / STAGES - 1);"

// Each of these spoils wgmma.cu, and says what must be found, and on which line.
var ringMistakes = map[string]struct {
	right, wrong string
	kind         finding.Kind
	line, text   string
}{
	"no wait until full":   {fullWait, "", finding.Race, "wgmma<", "Wait on the copy's mbarrier"},
	"last lap's parity":    {fullWait, "full[s].wait(turn / STAGES - 1);", finding.Barrier, "full[s].wait", "parity"},
	"parity never flips":   {fullWait, "full[s].wait(0);", finding.Barrier, "full[s].wait", "parity flips"},
	"producer's parity":    {emptyWait, "empty[s].wait(turn / STAGES);", finding.Barrier, "empty[s].wait", "parity"},
	"no wait until empty":  {emptyWait, "", finding.Race, "A.copy", "may still be writing"},
	"too many bytes":       {"Expect(sizeof(Stage))", "Expect(2 * sizeof(Stage))", finding.Barrier, "full[s].wait", "16,384 bytes more than came"},
	"too few bytes":        {"Expect(sizeof(Stage))", "Expect(sizeof(Stage::A))", finding.Barrier, "full[s].wait", "bytes fewer than came"},
	"too many arrivals":    {"init(CONSUMERS * 4)", "init(CONSUMERS * 128)", finding.Barrier, "empty[s].wait", "lacks 124 of its 128 arrivals"},
	"stage returned early": {"awaitBatches<1>(sum);", "", finding.Race, "A.copy", "wgmma.wait_group before the stage is released"},
	"sums read early":      {"awaitBatches<0>(sum);", "", finding.Race, "", "before reading the accumulators"},
	"no first barrier":     {"__syncthreads();", "", finding.Race, "full[s].", "Put __syncthreads()"},
}

func TestRingMistakes(t *testing.T) {
	compiler := findCompiler(t)
	built, _ := builtin.Lookup("wgmma:64x64")
	source, _, _ := strings.Cut(built.Sources[0].Text, "KERNEL(")
	source += "KERNEL(64, 64)\n"
	for name, m := range ringMistakes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spoiled := target.Source{Name: filepath.Join(t.TempDir(), "ring.cu"), Text: strings.Replace(source, m.right, m.wrong, 1)}
			must(t, os.WriteFile(spoiled.Name, []byte(spoiled.Text), 0o600))
			compiled, err := compiler.Compile(t.Context(), toolchain.Request{File: spoiled.Name, Includes: []string{"../../builtin/gemm"}})
			must(t, err)
			if len(compiled.Findings) > 0 {
				t.Fatal(compiled.Findings)
			}
			marked := ptx.MarkProvided(compiled.PTX, func(file string) bool { return file != spoiled.Name })
			findings, file := runRing(t, built.Plan, marked), target.Target{Sources: []target.Source{spoiled}}
			if !slices.ContainsFunc(findings, func(f finding.Finding) bool {
				return f.Kind == m.kind && strings.Contains(file.Line(f.Position), m.line) && strings.Contains(f.Message+" "+f.Fix, m.text)
			}) {
				t.Errorf("got %+v", findings)
			}
		})
	}
}

// runRing takes one block through its ring of stages three times.
func runRing(t *testing.T, plan target.Plan, text string) []finding.Finding {
	t.Helper()
	dev, size := devicetest.Simulator(t), gemm.Size{M: 64, N: 64, K: 3 * 12 * 64}
	operands, err := gemm.Problem.Instance(size.Generic(), gemm.Course(problem.Half), problem.Exact, 1).Place(dev)
	must(t, err)
	must(t, operands.Upload(t.Context()))
	launches, err := plan(size.Generic(), dev.Properties())
	must(t, err)
	bound, err := target.Bind(launches, dev, operands)
	must(t, err)
	module, err := dev.Load(ptx.NewCode(text))
	must(t, err)
	result, err := module.Launch(t.Context(), bound.Calls[0])
	must(t, err)
	return result.Findings
}
