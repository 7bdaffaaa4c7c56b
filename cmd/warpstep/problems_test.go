package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem/patterns"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/grade"
)

// variant is a file of a problem's built-in assignment, with every old replaced.
type variant struct {
	file, old, edited string
	// says is a pattern for its first finding, as in "race: Thread 1 …". Without one it is right.
	says string
}

func (v variant) source(tb testing.TB, a *assignment.Assignment) string {
	tb.Helper()
	source := a.Files[v.file]
	if source == "" || !strings.Contains(source, v.old) {
		tb.Fatalf("%s has no %q", v.file, v.old)
	}
	if strings.Contains(v.edited, "half") {
		source = "#include <cuda_fp16.h>\n" + source
	}
	return strings.ReplaceAll(source, v.old, v.edited)
}

func builtinAssignment(tb testing.TB, name string) *assignment.Assignment {
	tb.Helper()
	a, err := assignment.Builtin(name)
	if err != nil {
		tb.Fatal(err)
	}
	return a
}

// askAbout runs a command on a source, and reads the JSON that it prints.
func askAbout(tb testing.TB, source string, env []string, line string, result any) *os.ProcessState {
	tb.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(tb.Context(), "warpstep", strings.Fields(line)...)
	cmd.Dir, cmd.Env, cmd.Stderr = tb.TempDir(), append(os.Environ(), env...), &stderr
	if err := os.WriteFile(filepath.Join(cmd.Dir, "mine.cu"), []byte(source), 0o600); err != nil {
		tb.Fatal(err)
	}
	printed, status := cmd.Output() // a faulty kernel has a report too
	if err := json.Unmarshal(printed, result); err != nil {
		tb.Fatalf("%s: %v: %v\n%s", line, status, err, &stderr)
	}
	return cmd.ProcessState
}

// TestProblemsJudgeTheirCorpus gives `run` no size. To save time, a second compiler gets only the assignments' own files.
func TestProblemsJudgeTheirCorpus(t *testing.T) {
	editsTried := false
	eachCompiler(t, func(t *testing.T, env []string) { //nolint:thelper // it is the test
		withEdits := !editsTried
		editsTried = true
		t.Run("sim", func(t *testing.T) { judgeCorpus(t, launch.Sim, env, withEdits) })
		t.Run("gpu", func(t *testing.T) {
			card, err := gpu.Open()
			if err != nil {
				t.Skip(err)
			}
			if err := card.Close(); err != nil {
				t.Fatal(err)
			}
			judgeCorpus(t, launch.GPU, slices.DeleteFunc(slices.Clone(env), func(setting string) bool { return strings.HasPrefix(setting, "CUDA_") }), withEdits)
		})
	})
}

func judgeCorpus(t *testing.T, on launch.On, env []string, withEdits bool) {
	t.Helper()
	for _, p := range patterns.All {
		a := builtinAssignment(t, p.Name)
		var variants []variant
		for _, file := range slices.Concat(a.Solutions, a.Wrong) { // the latter lack only the technique
			variants = append(variants, variant{file: file})
		}
		if c := problemCorpus[p.Name]; withEdits {
			variants = append(append(variants, c.nearMiss), c.others...)
		}
		for _, v := range variants {
			t.Run(fmt.Sprint(p.Name, "/", v.file, " ", v.edited), func(t *testing.T) {
				t.Parallel()
				var r launch.Report
				askAbout(t, v.source(t, a), env, "run mine.cu --json - --on "+string(on), &r)
				want, first := launch.Pass, ""
				if v.says != "" {
					want = launch.Fail
				}
				if len(r.Findings) > 0 {
					first = fmt.Sprintf("%s: %s %s", r.Findings[0].Kind, r.Findings[0].Message, r.Findings[0].Fix)
				}
				if r.Verdict != want || !regexp.MustCompile(v.says).MatchString(first) || want == launch.Pass && r.Device != on {
					t.Errorf("%s on %s at %v with %q, want %s with %q\nchecked: %s\n%q", r.Verdict, r.Device, r.Size, first, want, v.says, r.Checked, r.Notes)
				}
			})
		}
	}
}

// TestProblemsRankTheirCorpus leaves the solutions' full marks to package author's tests.
func TestProblemsRankTheirCorpus(t *testing.T) {
	needCompiler(t)
	for name, c := range problemCorpus {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := builtinAssignment(t, name)
			points := func(source string, right bool) int {
				var g grade.Grade
				askAbout(t, source, nil, "grade "+name+" mine.cu --format json", &g)
				if g.Status != grade.Graded || right != (g.FirstFault() == nil) {
					t.Fatalf("%s\n%s", g.Text(), source)
				}
				return g.Points
			}
			plain := a.Files[a.Wrong[0]]
			order := []int{100, points(c.nearMiss.source(t, a), false), points(plain, true), points(a.Files[a.Starter], false)}
			if order[0] <= order[1] || order[1] <= order[2] || order[2] <= order[3] {
				t.Errorf("right, a near miss, right without the technique, and the starter get %v", order)
			}
			for defeat, source := range map[string]string{
				"one block": onOneBlock(a.Files[c.nearMiss.file]), "one thread": c.oneThread.source(t, a), "a decoy": withDecoy(plain),
			} {
				if got := points(source, true); got > 75 {
					t.Errorf("%s gets %d", defeat, got)
				}
			}
		})
	}
}

// BenchmarkGrading reports the most processor time that a file of each problem's corpus takes, with all
// its child processes. The target is 5 s. A file that passes the limit of 600 MiB fails the benchmark.
func BenchmarkGrading(b *testing.B) {
	for name, c := range problemCorpus {
		b.Run(name, func(b *testing.B) {
			a := builtinAssignment(b, name)
			variants := slices.Concat(c.others, []variant{c.nearMiss, c.oneThread})
			for _, file := range slices.Concat(a.Solutions, a.Wrong, []string{a.Starter}) {
				variants = append(variants, variant{file: file})
			}
			sources := map[string]string{"one block": onOneBlock(a.Files[c.nearMiss.file])}
			for _, v := range variants {
				sources[v.file+" "+v.edited] = v.source(b, a)
			}
			sources["an endless kernel"] = kernelHead.ReplaceAllString(a.Files[c.nearMiss.file], "${0}for (volatile int i = 0; i < 1;) {}")
			host := a.Functions[0]
			host.Name, host.Kind = "solve", assignment.DevicePointers
			launcher := "\n" + host.Prototype() + " { %s }\n"
			sources["endless host code"] = fmt.Sprintf(launcher, "for (volatile int i = 0; i < 1;) {}")
			sources["endless launches"] = "__global__ void idle() {}" + fmt.Sprintf(launcher, "for (;;) idle<<<32, 256>>>();")
			var most time.Duration
			var slowest string
			for b.Loop() {
				for title, source := range sources {
					var g grade.Grade
					used := askAbout(b, source, nil, "grade "+name+" mine.cu --format json", &g)
					if g.Status != grade.Graded && !strings.Contains(g.Reason, "may never end") {
						b.Errorf("%s: %s", title, g.Text())
					}
					if took := used.UserTime() + used.SystemTime(); took > most {
						most, slowest = took, title
					}
				}
			}
			b.ReportMetric(most.Seconds(), "most-cpu-s")
			b.Logf("the slowest of %d: %s", len(sources), slowest)
		})
	}
}

var (
	gridComment = regexp.MustCompile(`launch: grid\((.*)\) block`)
	kernelHead  = regexp.MustCompile(`(?s)__global__.*?\) \{\n`)
)

// onOneBlock has a single block do the work of each in turn. The file must end with its only kernel.
func onOneBlock(source string) string {
	const loop = `#define ceil(a, b) (((a) + (b) - 1) / (b))
  const int SMs = 132;
  const dim3 gridDim(%s);
  for (unsigned turn = 0; turn < gridDim.x * gridDim.y * gridDim.z; turn++) {
    const dim3 blockIdx(turn %% gridDim.x, turn / gridDim.x %% gridDim.y, turn / gridDim.x / gridDim.y);
    [=]() mutable {
%s();
    __syncthreads();
  }
}
`
	body := kernelHead.FindStringIndex(source)[1]
	return gridComment.ReplaceAllString(source[:body], "launch: grid(1) block") + fmt.Sprintf(loop, gridComment.FindStringSubmatch(source)[1], source[body:])
}

// withDecoy starts each kernel with a barrier, and with accesses to shared memory that are as good as can be.
func withDecoy(source string) string {
	return kernelHead.ReplaceAllString(source, `$0  __shared__ volatile float decoy[1024];
  int own = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  decoy[own] = 0;
  __syncthreads();
  for (int i = 0; i < 8; i++) decoy[own] = decoy[own] + 1;
`)
}
