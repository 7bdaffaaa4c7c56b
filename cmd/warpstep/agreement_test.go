package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/lessons/grading/grade"
	"warpstep/sim/finding"
)

// corpusProblem is a right kernel in testdata/agreement, and the assignment that grades it.
// The size is that of main.cu there, and of one of the assignment's cases.
type corpusProblem struct{ file, assignment, size string }

var (
	gemmProblem   = corpusProblem{"gemm.cu", "naive", "100x77x53"}
	reduceProblem = corpusProblem{"reduce.cu", "reduce", "1000"}
)

// corpusKernel is a problem's kernel with one edit.
type corpusKernel struct {
	corpusProblem
	name, old, edited string
	verdict           launch.Verdict
	// findings are all but a wrong result, as "kind@mark" for the line that ends in "// @mark".
	findings string
}

var corpus = []corpusKernel{
	{gemmProblem, "right", "", "", launch.Pass, ""},
	{gemmProblem, "right_with_fma", "sum += As[y][k] * Bs[k][x]", "sum = fmaf(As[y][k], Bs[k][x], sum)", launch.Pass, ""},
	{gemmProblem, "beta_ignored", " + beta * C[row * N + col]", "", launch.Fail, ""},
	{gemmProblem, "read_after_write", "__syncthreads();  // @filled", "", launch.Fail, "race@multiply"},
	{gemmProblem, "write_after_read", "__syncthreads();  // @used", "", launch.Fail, "race@loadB"},
	{gemmProblem, "unguarded_load", "row < M && tile + x < K", "tile + x < K", launch.Fail, "out-of-bounds@loadA"},
	{gemmProblem, "unguarded_store", "if (row < M && col < N)", "if (col < N)", launch.Fail, "out-of-bounds@store"},
	{gemmProblem, "shared_overrun", "k < 16", "k <= 16", launch.Fail, "out-of-bounds@multiply"},
	{gemmProblem, "divergent_barrier", "__syncthreads();  // @used", "if (y < 8) __syncthreads();  // @used", launch.Fail, "barrier@used race@loadB"},
	{gemmProblem, "edge_not_filled", "Bs[y][x] = tile + y < K && col < N ?", "if (y < 15) Bs[y][x] = tile + y < K && col < N ?", launch.Fail, "uninitialized@multiply"},
	{gemmProblem, "misaligned_vector", "? A[row * K + tile + x] :", "? __ldg((const float2 *)&A[row * K + tile]).x :", launch.Fail, "misaligned@loadA"},
	{gemmProblem, "unknown_instruction", "// @start", `asm volatile("pmevent 3;");  // @start`, launch.Unknown, "unsupported@start"},

	{reduceProblem, "sum_right", "", "", launch.Pass, ""},
	{reduceProblem, "sum_of_half", "active = 128", "active = 64", launch.Fail, ""},
	{reduceProblem, "sum_without_barrier", "__syncthreads();", "", launch.Fail, "race@add"},
	{reduceProblem, "sum_without_atomic", "atomicAdd(out, partial[0])", "*out += partial[0]", launch.Fail, "race@store"},
	{reduceProblem, "sum_unguarded", "i < n ? in[i] : 0", "in[i]", launch.Fail, "out-of-bounds@load"},
	{reduceProblem, "sum_of_unset_tail", "partial[t] = i < n ? in[i] : 0", "if (i < n) partial[t] = in[i]", launch.Fail, "uninitialized@add"},
}

// TestRunProgramAndGradeAgree takes each kernel through `run`, a whole program and `grade`.
func TestRunProgramAndGradeAgree(t *testing.T) {
	needCompiler(t)
	dir := writeCorpus(t)
	warpstep := func(t *testing.T, result any, line string) {
		t.Helper()
		var stderr strings.Builder
		cmd := exec.CommandContext(t.Context(), "warpstep", strings.Fields(line)...)
		cmd.Dir, cmd.Stderr = dir, &stderr
		cmd.Env = append(cmd.Environ(), "CUDA_VISIBLE_DEVICES=-1", "XDG_CACHE_HOME="+filepath.Join(dir, "cache"))
		printed, status := cmd.Output() // a faulty kernel has a report too
		if err := json.Unmarshal(printed, result); err != nil {
			t.Fatalf("%s: %v: %v\n%s", line, status, err, &stderr)
		}
	}
	warpstep(t, new(launch.Report), "run main.cu --json - -- right") // the others find it in the compiler's cache

	for _, k := range corpus {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			file := k.name + ".cu"
			var alone, whole launch.Report
			var graded grade.Grade
			warpstep(t, &alone, fmt.Sprintf("run %s --size %s --json -", file, k.size))
			warpstep(t, &whole, "run main.cu --json - -- "+k.name)
			warpstep(t, &graded, fmt.Sprintf("grade %s %s --format json", k.assignment, file))

			source, err := os.ReadFile(filepath.Join(dir, file))
			if err != nil {
				t.Fatal(err)
			}
			check := func(path string, verdict launch.Verdict, findings []finding.Finding) {
				if got := markedFindings(findings, file, string(source)); verdict != k.verdict || got != k.findings {
					t.Errorf("%s gives %s with %q, want %s with %q", path, verdict, got, k.verdict, k.findings)
				}
			}
			check("run", alone.Verdict, alone.Findings)
			check("the program", whole.Verdict, whole.Findings)
			verdict, findings := gradeAt(t, &graded, k.size)
			check("grade", verdict, findings)
		})
	}
}

// writeCorpus gives a folder with a file for each kernel, and one program that has them all.
func writeCorpus(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/agreement")); err != nil {
		t.Fatal(err)
	}
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var includes, calls strings.Builder
	for _, k := range corpus {
		right, err := os.ReadFile(filepath.Join(dir, k.file))
		if err != nil || !strings.Contains(string(right), k.old) {
			t.Fatalf("%s has no %q: %v", k.file, k.old, err)
		}
		write(k.name+".cu", strings.Replace(string(right), k.old, k.edited, 1))
		fmt.Fprintf(&includes, "namespace %s {\n#include \"%[1]s.cu\"\n}\n", k.name)
		fmt.Fprintf(&calls, "  if (!strcmp(name, %q)) return solves(%[1]s::kernel);\n", k.name)
	}
	write("corpus.cuh", fmt.Sprintf("%sbool solves(const char *name) {\n%s  return false;\n}\n", &includes, &calls))
	return dir
}

// markedFindings writes findings as a corpusKernel does. A wrong result is left to the
// verdict, since a whole program tells it only by its exit status.
func markedFindings(findings []finding.Finding, file, source string) string {
	lines := strings.Split(source, "\n")
	var marked []string
	for _, f := range findings {
		mark := fmt.Sprintf("%s:%d", f.File, f.Line)
		if filepath.Base(f.File) == file && f.Line > 0 {
			_, mark, _ = strings.Cut(lines[f.Line-1], "// @")
		}
		if f.Kind != finding.WrongResult {
			marked = append(marked, fmt.Sprintf("%s@%s", f.Kind, mark))
		}
	}
	slices.Sort(marked)
	return strings.Join(slices.Compact(marked), " ")
}

// gradeAt is the outcome of the grade's case of one size. A grade that needs review has
// no cases, and its reason starts with the place of what is unsupported.
func gradeAt(t *testing.T, g *grade.Grade, size string) (launch.Verdict, []finding.Finding) {
	t.Helper()
	if g.Status == grade.Review {
		f := finding.Finding{Kind: finding.Unsupported}
		if _, err := fmt.Sscanf(strings.Replace(g.Reason, ":", " ", 1), "%s %d:", &f.File, &f.Line); err != nil {
			t.Fatalf("it needs review: %s", g.Reason)
		}
		return launch.Unknown, []finding.Finding{f}
	}
	i := slices.IndexFunc(g.Cases, func(c grade.Case) bool { return c.Size.Flag() == size })
	if i < 0 {
		t.Fatalf("there is no case of size %s: %+v", size, g)
	}
	if c := g.Cases[i]; !c.Right || len(c.Findings) > 0 {
		return launch.Fail, c.Findings
	}
	return launch.Pass, nil
}
