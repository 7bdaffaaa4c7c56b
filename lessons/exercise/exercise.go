// Package exercise keeps a student's own work: a folder of starters to fill in,
// and how far they have come with each. It never overwrites what they wrote.
package exercise

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"warpstep/kernels/builtin"
	"warpstep/kernels/problem/authoring"
	"warpstep/kernels/run/page"
	"warpstep/lessons"
	"warpstep/lessons/grading/assignment"
)

// DefaultDir is where exercises go, within the current folder.
const DefaultDir = "warpstep-exercises"

// All lists the built-in assignments that belong to a lesson, in the course's order, each lesson's own first.
func All() ([]*assignment.Assignment, error) {
	var all []*assignment.Assignment
	for _, name := range assignment.Names() {
		a, err := assignment.Builtin(name)
		if err != nil {
			return nil, err
		}
		if a.Lesson != "" {
			all = append(all, a)
		}
	}
	rank := func(a *assignment.Assignment) int {
		lesson := slices.Index(builtin.Names(), a.Lesson)
		if lesson < 0 { // it comes after the kernels' lessons
			lesson = len(builtin.Names())
		}
		if a.Name == a.Lesson {
			return 2 * lesson
		}
		return 2*lesson + 1
	}
	slices.SortStableFunc(all, func(a, b *assignment.Assignment) int { return rank(a) - rank(b) })
	return all, nil
}

// Attach gives the Exercise step to each lesson that has exercises, and lists them by lesson.
func Attach(course *lessons.Course) (map[string][]*assignment.Assignment, error) {
	all, err := All()
	byLesson := map[string][]*assignment.Assignment{}
	for _, a := range all {
		byLesson[a.Lesson] = append(byLesson[a.Lesson], a)
	}
	for _, l := range course.Lessons {
		if byLesson[l.Name] != nil {
			l.Steps = append(l.Steps, lessons.Exercise)
		}
	}
	return byLesson, err
}

// Folder holds exercises.
type Folder string

// Find is the current folder if it holds exercises, and otherwise DefaultDir.
func Find() Folder {
	if exists(stateFile) {
		return "."
	}
	return DefaultDir
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Path is where an exercise lies.
func (f Folder) Path(a *assignment.Assignment) string { return filepath.Join(string(f), a.File) }

// Starter is an exercise's file as the student gets it: the task, then the code.
func Starter(a *assignment.Assignment) string {
	var task strings.Builder
	for line := range strings.Lines(page.Wrap("   ", a.Title+". "+Prose(a.Brief))) {
		task.WriteString("//" + line[2:])
	}
	return fmt.Sprintf("%s//\n// To grade it: warpstep grade %s %s\n\n%s", &task, a.Name, a.File, a.Files[a.Starter])
}

// Prose joins lines that were broken only to fit a file.
func Prose(text string) string { return strings.Join(strings.Fields(text), " ") }

// Start writes whichever of an exercise's files are missing, and reports whether its own was.
func (f Folder) Start(a *assignment.Assignment) (written bool, err error) {
	files := a.Headers()
	files[stateFile] = fmt.Sprintf("{\"version\": %d}\n", stateVersion)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, err := create(filepath.Join(string(f), name), files[name]); err != nil {
			return false, err
		}
	}
	return create(f.Path(a), Starter(a))
}

// create writes a file unless there is one with something in it. An empty one is
// what a kill between opening and writing leaves.
func create(path, text string) (created bool, err error) {
	if info, err := os.Lstat(path); err == nil && (info.Size() > 0 || !info.Mode().IsRegular()) {
		return false, nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return false, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return false, err
	}
	_, err = file.WriteString(text)
	if err = cmp.Or(err, file.Close()); err != nil { // half a starter would never be replaced
		return false, errors.Join(err, os.Remove(path))
	}
	return true, nil
}

// Reset starts an exercise afresh. The student's file is first moved to a backup
// of a new name, which it gives, or "" if there was no file.
func (f Folder) Reset(a *assignment.Assignment) (backup string, err error) {
	if exists(f.Path(a)) {
		for n := 1; backup == "" || exists(backup); n++ {
			backup = fmt.Sprintf("%s.backup-%d", f.Path(a), n)
		}
		if err := os.Rename(f.Path(a), backup); err != nil {
			return "", err
		}
	}
	_, err = f.Start(a)
	return backup, err
}

// Read is the student's file. Reading it again and again is how saves are noticed:
// unlike the system's notifications, that works across WSL's drives and network
// folders, and when an editor saves by renaming.
func (f Folder) Read(a *assignment.Assignment) (string, error) {
	file, err := authoring.Read(os.DirFS(string(f)), string(f), a.File)
	return file.Text, err
}

const (
	stateFile    = ".warpstep-exercises.json"
	stateVersion = 1
)

// State is how far a student has come with an exercise.
type State struct {
	Hints  int  `json:"hints,omitempty"` // that have been shown
	Passed bool `json:"passed,omitempty"`
}

type states struct {
	Version   int              `json:"version"`
	Exercises map[string]State `json:"exercises,omitempty"`
}

// Sync merges an exercise's state into the folder's, and gives the result, which
// even with an error is the most that is known. A folder without exercises stays so.
func (f Folder) Sync(name string, ours State) (State, error) {
	path, stored := filepath.Join(string(f), stateFile), states{Exercises: map[string]State{}}
	file, err := authoring.Read(os.DirFS(string(f)), string(f), stateFile)
	if errors.Is(err, fs.ErrNotExist) {
		return ours, nil
	}
	if err != nil {
		return ours, err
	}
	switch err := json.Unmarshal([]byte(file.Text), &stored); {
	case stored.Version > stateVersion:
		return ours, fmt.Errorf("a newer warpstep wrote %s, so hints and passes are not saved", path)
	case err != nil || stored.Version != stateVersion || stored.Exercises == nil:
		return ours, fmt.Errorf("%s is damaged, so hints and passes are not saved: delete it and run 'warpstep init', which keeps your work", path)
	}
	before := stored.Exercises[name]
	merged := State{max(ours.Hints, before.Hints), ours.Passed || before.Passed}
	if merged == before {
		return merged, nil
	}
	stored.Exercises[name] = merged
	data, err := json.MarshalIndent(stored, "", "  ")
	if err == nil {
		err = atomic.WriteFile(path, bytes.NewReader(data))
	}
	return merged, err
}

// Editor is the command that opens a file in $VISUAL or $EDITOR, or else in a
// plain editor that is installed. No shell sees the file's name.
func Editor(path string) (*exec.Cmd, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	for _, setting := range []string{os.Getenv("VISUAL"), os.Getenv("EDITOR"), "nano", "vi", "notepad"} {
		// It is a path, which may hold spaces, or a command and its flags.
		for _, words := range [][]string{{strings.Trim(setting, `"`)}, strings.Fields(setting)} {
			if len(words) == 0 {
				continue
			}
			if program, err := exec.LookPath(words[0]); err == nil {
				return exec.Command(program, append(words[1:], path)...), nil
			}
		}
	}
	return nil, errors.New("no editor was found: set EDITOR, or open the file in another window")
}
