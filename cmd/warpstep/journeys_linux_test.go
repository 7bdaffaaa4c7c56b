package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warpstep/lessons"
	"warpstep/lessons/exercise"
	"warpstep/lessons/grading/assignment"
)

// The keys are those of docs/course.md and docs/exercises.md. The editor pastes in a solution.
func TestAStudentFinishesTheShortPath(t *testing.T) {
	needCompiler(t)
	t.Parallel()
	course, err := lessons.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	exercises, err := exercise.Attach(course)
	if err != nil {
		t.Fatal(err)
	}
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "editor"), []byte(`test -t 0 && test -t 1 && cp typed.cu "$1"`), 0o600); err != nil {
		t.Fatal(err)
	}
	s := sit(t, terminalKind{}, home, "EDITOR='sh editor' exec warpstep").await("runs in the simulator").press("s", "[Short path]")
	for _, lesson := range course.Path(true) {
		s.follow(lesson)
		for i, a := range exercises[lesson.Name] {
			s.press(map[bool]string{true: keyEnter, false: "n"}[i == 0], "["+a.Name+"]", "not started").solve(a, home)
		}
	}
	s.press(keyEnter, "Every lesson is done")
	ends(t, exitOK, "")(s.quit())
	sit(t, terminalKind{}, home, "exec warpstep").await("[Short path]", "Every lesson is done")
}

// follow goes into the next lesson, and on to the end of its Run.
func (s *sitting) follow(lesson *lessons.Lesson) {
	s.t.Helper()
	for _, page := range lesson.Idea {
		s.press(keyEnter, page.Title+" ─")
	}
	s.press(keyEnter, "Commit to an answer").press("b", "enter commit").press(keyEnter, "The run gave")
	for note := range lesson.Notes {
		s.press(keyEnter, fmt.Sprintf("note %d/", note+1))
	}
	s.press(keyEnter, "step 1 of").press(keyRight, "step 2 of")
	s.press(keyEnter, "✓ Right  "+lesson.Kernel.Name+" ran at 256³ in the simulator", "recorded: H100")
}

func (s *sitting) solve(a *assignment.Assignment, home string) {
	s.t.Helper()
	s.press("w", "✗", " of 100 points").press("h", "Hint 1/")
	if err := os.WriteFile(filepath.Join(home, "typed.cu"), []byte(a.Files[a.Solutions[0]]), 0o600); err != nil {
		s.t.Fatal(err)
	}
	s.press("e", "✓ 100 of 100 points", a.Name+" ✓")
}

// The ten minutes of docs/demo.md, with no GPU and no compiler. Package demo checks that each answer is hidden.
func TestAnInstructorGivesTheDemo(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	s := sit(t, terminalKind{}, home, `warpstep=$(command -v warpstep); PATH= exec "$warpstep" demo --on sim`).await("sectors moved")
	s.press("h", "How much faster").press("h", "32 + 1", "1 + 4", "recorded on H100").press(" ", "To update C", "6.7×")
	s.press("2", "4 sectors in 1 line", "needs a GPU")
	for _, round := range [][2]string{
		{"h" + keyRight, "8 sectors in 2 lines"},
		{"h" + keyPageDown + keyPageDown, "32 sectors in 8 lines"},
		{"h" + keyPageDown + keyPageDown, "32 sectors in 32 lines"},
		{"rho", "5 sectors in 2 lines"},
		{"rhe31 - lane" + keyEnter, "backwards"},
	} {
		s.press(round[0], "How many 32-byte sectors").press("h", round[1])
	}
	s.press("e0"+keyEnter, "A[0];", "broadcast").press("vv", "Sectors by stride").press("x", "Saved warpstep-coalescing-1.svg")
	ends(t, exitOK, "")(s.quit())
	if slide, err := os.ReadFile(filepath.Join(home, "warpstep-coalescing-1.svg")); !strings.HasSuffix(string(slide), "</svg>\n") {
		t.Errorf("the slide is not whole (%v)", err)
	}
}
