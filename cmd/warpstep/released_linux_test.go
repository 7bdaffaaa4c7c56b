package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"warpstep/kernels/gpu/gputest"
	"warpstep/kernels/run/tuning"
	"warpstep/lessons/grading/sandbox"
	"warpstep/sim/card"
)

// releasedDir holds files that a released warpstep wrote. Its README says how.
const releasedDir = "testdata/released"

// released is a copy of them, in which today's commands run.
type released struct {
	t   *testing.T
	dir string
	env []string
}

func copyReleased(t *testing.T) *released {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(releasedDir)); err != nil {
		t.Fatal(err)
	}
	return &released{t, dir, []string{"CUDA_VISIBLE_DEVICES=-1", "XDG_CACHE_HOME=" + t.TempDir(), "XDG_CONFIG_HOME=" + filepath.Join(dir, "settings")}}
}

// withCompiler skips the test where there is none, and in the quick tier.
func (r *released) withCompiler() *released {
	r.t.Helper()
	needCompiler(r.t)
	r.t.Parallel()
	return r
}

// run requires an exit status, and patterns in the standard output, which it returns.
func (r *released) run(status int, command string, patterns ...string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(r.t.Context(), "warpstep", strings.Fields(command)...)
	cmd.Dir, cmd.Env, cmd.Stderr = r.dir, append(os.Environ(), r.env...), &stderr
	out, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != status {
		r.t.Fatalf("%s: got %v, want status %d\n%s%s", command, err, status, out, &stderr)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).Match(out) {
			r.t.Errorf("%s: no %q in\n%s%s", command, pattern, out, &stderr)
		}
	}
	return string(out)
}

func (r *released) read(path string) string {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(r.dir, path))
	if err != nil {
		r.t.Fatal(err)
	}
	return string(text)
}

// wantUnchanged compares the files that match each pattern with the released ones.
func (r *released) wantUnchanged(patterns ...string) {
	r.t.Helper()
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(filepath.Join(releasedDir, pattern))
		if len(paths) == 0 {
			r.t.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			if want, err := os.ReadFile(path); err != nil || r.read(strings.TrimPrefix(path, releasedDir)) != string(want) {
				r.t.Errorf("%s has changed (%v)", path, err)
			}
		}
	}
}

func (r *released) decode(text string) (value any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		r.t.Fatalf("%v in\n%s", err, text)
	}
	return value
}

func TestReleasedProgressIsShown(t *testing.T) {
	s := sit(t, terminalKind{}, copyReleased(t).dir, `XDG_STATE_HOME=$PWD/state exec warpstep`)
	s.await("[Short path]", "1 of 5 lessons done", " 1 of 2 predictions right", "●●●●●●", "●●○○○○", "next: Code")
	ends(t, exitOK, "")(s.quit())
}

func TestReleasedCoursePassesItsCheck(t *testing.T) {
	copyReleased(t).withCompiler().run(exitOK, "--course my-course --check", "^Week 3: memory",
		"Rows and columns: .* gives 4, so the answer is “4”", `own\.cu at 64×64×64 gives 4\.76, so the answer is “16”`)
}

func TestReleasedAssignmentAndJournal(t *testing.T) {
	if _, err := sandbox.Mechanisms(); err != nil {
		t.Skip(err)
	}
	r := copyReleased(t).withCompiler()
	r.run(exitOK, "assignment check hw3", `smem-tiled\.cu .* 100 of 100`, `solution\.cu .* 100 of 100`, `starter\.cu .* 0 of 100`, `coalesced\.cu .* 35 of 100`)

	// With one submission given, the other grades can only come from the journal.
	grades := []string{`^100/100  student1 \(11\)`, `^ 35/100  student2 \(12\) +late; missed`, `^  4/100  student3 \(13\) +race`}
	if err := errors.Join(os.Mkdir(filepath.Join(r.dir, "late"), 0o700),
		os.WriteFile(filepath.Join(r.dir, "late/student1_11_70_hw3.cu"), []byte(r.read("submissions/student1_11_70_hw3.cu")), 0o600)); err != nil {
		t.Fatal(err)
	}
	r.run(exitOK, "grade hw3 late --sheet gradebook.csv", grades...)
	r.wantUnchanged("hw3-grades/filled-gradebook.csv", "hw3-grades/*/student[23]*")
	listed := r.decode(r.run(exitOK, "grade hw3 late --format json")).([]any)
	for i, name := range []string{"student2-12_c723635c", "student3-13_bfb40872"} {
		if kept := r.decode(r.read("hw3-grades/journal/" + name + ".json")).(map[string]any)["grade"]; !reflect.DeepEqual(listed[i+1], kept) {
			t.Errorf("%s is listed as\n%v\nbut the journal has\n%v", name, listed[i+1], kept)
		}
	}

	r.run(exitOK, "grade hw3 submissions --sheet gradebook.csv", grades...) // all are graded afresh
	r.wantUnchanged("hw3-grades/filled-gradebook.csv")
}

// An override and a late policy apply to released grades as they stand, and the override outlasts their regrading.
func TestReleasedJournalTakesOverrides(t *testing.T) {
	if _, err := sandbox.Mechanisms(); err != nil {
		t.Skip(err)
	}
	r := copyReleased(t).withCompiler()
	if err := os.WriteFile(filepath.Join(r.dir, "hw3/assignment.toml"), []byte(r.read("hw3/assignment.toml")+"[late]\npercent = 10\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	r.run(exitOK, "override hw3 13 --points 60 --reason Appeal", `^student3 \(13\): 60 of 100`)
	r.run(exitOK, "grade hw3 submissions --sheet gradebook.csv", `^ 25/100  student2 \(12\) +late, -10`, `^ 60/100  student3 \(13\) +override`)
	if sheet := r.read("hw3-grades/filled-gradebook.csv"); !strings.HasSuffix(sheet, "11,A,20\nstudent 2,12,A,5\nstudent 3,13,A,12\n") {
		t.Error(sheet)
	}
}

func TestReleasedExercisesAreJudged(t *testing.T) {
	r := copyReleased(t).withCompiler()
	const some = `-[1-9]\d` // an unchanged starter's points are taken back, and move as the built-in assignments gain cases
	for name, points := range map[string]string{"naive": "100", "bug-1": some, "warp-tiled": some, "pipelined": some} {
		r.run(exitOK, fmt.Sprintf("grade %s warpstep-exercises/%[1]s.cu --format json", name), `^  "status": "graded"`, `^ +"points": `+points+",")
	}
	r.run(exitOK, "grade wgmma warpstep-exercises/wgmma.cu --mine --format json", `^  "points": 100,`)
	r.run(exitOK, "run warpstep-exercises/pipelined.cu --size 64", "^PASS", "load As")

	// The lesson shows the pass, and the hint that was taken.
	s := sit(t, terminalKind{}, r.dir, `XDG_STATE_HOME=$PWD/state exec warpstep`).await("next: Code")
	s.press("\x1b[A", "✓ done").press(keyEnter, "[Idea]").press("6", "[naive ✓]", "100 of 100 points").press("n", "[bug-1]", "Hint 1/")
	ends(t, exitOK, "")(s.quit())

	r.run(exitOK, "init")
	r.wantUnchanged("warpstep-exercises/*.cu", "warpstep-exercises/include/*")
}

func TestReleasedWinnersStillRun(t *testing.T) {
	r := copyReleased(t)
	r.run(exitOK, "tune --list", `^Test Card`, `mma +64×64×64 +32x64x64w2 +2\.00`, `pipelined +64×64×64 +\S+ +1\.00`)
	store := tuning.Store{Folder: filepath.Join(r.dir, "settings/warpstep/tuned")}
	winners, err := store.List()
	if err != nil || len(winners) != 2 {
		t.Fatalf("got %d winners, and %v", len(winners), err)
	}
	for _, w := range winners {
		if _, err = w.Target(card.H100().Properties); err != nil {
			t.Errorf("%s: %v", w.Kernel, err)
		}
	}
}

// jsonFields adds the path and type of each value within a document.
func jsonFields(fields map[string]bool, path string, value any) map[string]bool {
	fields[fmt.Sprintf("%s (%T)", path, value)] = true
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if key != "notes" && key != "spread" { // these may be left out on another machine
				jsonFields(fields, path+"."+key, member)
			}
		}
	case []any:
		for _, element := range value {
			jsonFields(fields, path+"[]", element)
		}
	}
	return fields
}

// Users' scripts read these, so each field must still be written, with its type.
func TestReleasedJSONFieldsRemain(t *testing.T) {
	for file, command := range map[string]string{"run": "run smem-tiled --size 40", "bench-cpu": "bench cpu --size 32", "bench": "bench naive --size 64"} {
		t.Run(file, func(t *testing.T) {
			r, status := copyReleased(t), exitOK
			if file == "bench" { // the fake card's kernels compute nothing
				r.env, status = append(r.env, gputest.Env(t, gputest.Working)...), exitFault
			}
			today := jsonFields(map[string]bool{}, "", r.decode(r.run(status, command+" --json -")))
			for field := range jsonFields(map[string]bool{}, "", r.decode(r.read("json/"+file+".json"))) {
				if !today[field] {
					t.Errorf("%s is gone", field)
				}
			}
		})
	}
}
