package run

import (
	"encoding/csv"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run/load"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain"
	"warpstep/sim/finding"
)

func loadFile(t *testing.T, req load.Request) *target.Target {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	loaded, err := load.File(t.Context(), req)
	if errors.Is(err, toolchain.ErrNoCompiler) {
		t.Skip(err)
	}
	must(t, err)
	return loaded
}

// told is all that a finding says, with its lines as "@8".
func told(f finding.Finding) string {
	var text strings.Builder
	for _, note := range append([]finding.Note{{Position: f.Position, Text: f.Message + " " + f.Fix}}, f.Related...) {
		fmt.Fprintf(&text, "@%d %s\n", note.Line, note.Text)
	}
	return text.String()
}

func expect(t *testing.T, report *launch.Report, kind finding.Kind, patterns ...string) {
	t.Helper()
	if report.Verdict != launch.Fail || report.Findings[0].Kind != kind {
		t.Fatalf("want %s first, got %s with %+v", kind, report.Verdict, report.Findings)
	}
	for _, pattern := range patterns {
		if text := told(report.Findings[0]); !regexp.MustCompile(pattern).MatchString(text) {
			t.Errorf("%q is not in\n%s", pattern, text)
		}
	}
}

// wording holds, as patterns, what the last column of expected.tsv asks of each message.
var wording = map[string][]string{
	"no_barrier_after_load":    {`@[89] `, `@10 `, `__syncthreads`},
	"no_barrier_before_reload": {`@[89] `, `@11 `, `overwrit`, `__syncthreads`},
	"overlapping_tiles":        {`@9 `, `@10 `, `bytes`},
	"surplus_threads":          {`(?is)thread.*thread`, `C\[\d+\]`},
	"no_guard":                 {`(?i)thread`, `[ABC]\[\d+\]`, `past`, `overhangs C`, `guard is missing`},
	"partial_k_tile":           {`K leaves a remainder of 8`, `tiles of 16`},
	"grid_rounds_down":         {`last 2 rows and columns of C were never written`, `grid\(ceil\(N, 16\), ceil\(M, 16\)\)`},
	"wrong_stride":             {`Square sizes pass .* and this one fails`, `A\[row \* K \+ k\]`},
	"misaligned_vector":        {`0x[0-9a-f]+`, `16`, `K = 50 is no multiple of 4`},
	"return_before_load":       {`returned`},
	"barrier_in_branch":        {`@8 `, `@11 `},
	"oversized_block":          {`12,100`, `1,024`},
	"endless_loop":             {`@6 `, `loop`},
}

func TestEveryFaultGetsItsFinding(t *testing.T) {
	table, err := os.Open("testdata/faults/expected.tsv")
	must(t, err)
	defer table.Close()
	reader := csv.NewReader(table)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	must(t, err)
	onBothDevices(t, func(t *testing.T, m *Machine) {
		t.Helper()
		for _, row := range rows[1:] {
			t.Run(row[0], func(t *testing.T) {
				size, err := gemm.ParseSize(row[1])
				must(t, err)
				loaded := loadFile(t, load.Request{
					Path: "testdata/faults/" + row[0] + ".cu", Geometry: target.Geometry{Grid: row[2], Block: row[3], Shared: row[4]},
				})
				if len(wording[row[0]]) == 0 {
					t.Fatal("nothing is asked of the message")
				}
				expect(t, runOn(t, m, loaded, size), finding.Kind(row[5]), wording[row[0]]...)
			})
		}
	})
}

// The same faults, in kernels that are written and launched in other ways.
func TestCausesHoldForOtherKernels(t *testing.T) {
	m := openOn(t, launch.Sim)
	for _, c := range []struct {
		kernel, define string
		size           gemm.Size
		kind           finding.Kind
		patterns       []string
	}{
		{"tiled", "TILE=12", gemm.Size{M: 24, N: 36, K: 29}, finding.OutOfBounds, []string{`because K leaves a remainder of 5 \(29 in tiles of 12\)`}},
		{"tiled", "TILE=32", gemm.Size{M: 70, N: 64, K: 64}, finding.OutOfBounds, []string{`because M leaves a remainder of 6 [^,]*: the grid overhangs`}},
		{"tiled", "TILE=32", gemm.Size{M: 40, N: 41, K: 42}, finding.OutOfBounds, []string{`remainder of 8.*remainder of 9.*remainder of 10`}},
		{"wholeTilesOnly", "TILE=32", gemm.Size{M: 32, N: 32, K: 70}, finding.WrongResult, []string{`stop after 64 of K's 70`}},
		{"rowsAlongX", "TILE=32", gemm.Size{M: 70, N: 32, K: 8}, finding.WrongResult, []string{`last 6 rows of C`, `grid\(ceil\(M, 32\), 1\)`}},
		{"strideOfB", "TILE=32", gemm.Size{M: 32, N: 32, K: 64}, finding.OutOfBounds, []string{`Square sizes pass`}},
	} {
		t.Run(c.kernel+" "+c.size.Flag(), func(t *testing.T) {
			loaded := loadFile(t, load.Request{Path: "testdata/variations.cu", Kernel: c.kernel, Defines: []string{c.define}})
			report := runOn(t, m, loaded, c.size)
			expect(t, report, c.kind, c.patterns...)
			if claimed := strings.Contains(report.Findings[0].Message, "Square sizes"); claimed != (c.kernel == "strideOfB") {
				t.Errorf("the shape is not the cause: %s", report.Findings[0].Message)
			}
		})
	}
}

// Beside a large run the checks see only some blocks, and only the ends of each array hold inputs.
func TestSampledChecksSeeRacingStores(t *testing.T) {
	m := openOn(t, launch.Sim)
	loaded := loadFile(t, load.Request{
		Path: "testdata/faults/overlapping_tiles.cu", Geometry: target.Geometry{Grid: "N/16, M/16", Block: "16, 16", Shared: "2048"},
	})
	j, err := m.newJob(loaded, problem.SizeOf(8192, 8192, 128), m.Properties())
	must(t, err)
	checked, err := m.checkFirst(t.Context(), j)
	must(t, err)
	if !checked.Has(finding.Race) || !checked.Simulated.Profile.Sampled() {
		t.Errorf("%+v", checked.Simulated)
	}
}
