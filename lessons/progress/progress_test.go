package progress_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"warpstep/lessons/progress"
)

// writerVariable makes the test binary a copy that saves without end.
const writerVariable = "PROGRESS_TEST_WRITER"

func TestMain(m *testing.M) {
	for i := 0; os.Getenv(writerVariable) != ""; i++ {
		name := fmt.Sprint(os.Getpid(), "-", i)
		if _, err := (progress.Store{Path: os.Getenv(writerVariable)}).Sync(context.Background(), "c", did(name, "Idea")); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		fmt.Println(name)
	}
	m.Run()
}

func did(lesson string, steps ...string) progress.Course {
	return progress.Course{Lessons: map[string]progress.Lesson{lesson: {Done: steps}}}
}

func newStore(t *testing.T) progress.Store {
	t.Helper()
	return progress.Store{Path: filepath.Join(t.TempDir(), "progress.json")}
}

func save(t *testing.T, s progress.Store, id string, c progress.Course) progress.Course {
	t.Helper()
	merged, err := s.Sync(t.Context(), id, c)
	if err != nil {
		t.Error(err)
	}
	return merged
}

func TestMerging(t *testing.T) {
	s, first, second := newStore(t), did("naive", "Idea"), did("naive", "Code")
	first.Place = progress.Place{Lesson: "later", At: time.Unix(2, 0)}
	second.Place = progress.Place{Lesson: "earlier", At: time.Unix(1, 0)}
	first.Lessons["quiz"] = progress.Lesson{Guess: &progress.Guess{Choice: "first"}}
	second.Lessons["quiz"] = progress.Lesson{Guess: &progress.Guess{Choice: "second", Right: true}}
	save(t, s, "ours", first)
	save(t, s, "theirs", did("naive", "Run"))
	save(t, s, "ours", second)
	got := save(t, s, "ours", progress.Course{})
	if !slices.Equal(got.Lessons["naive"].Done, []string{"Code", "Idea"}) || got.Place.Lesson != "later" || got.Lessons["quiz"].Guess.Choice != "first" {
		t.Errorf("got %+v", got)
	}
	if got := save(t, s, "theirs", progress.Course{}); !slices.Equal(got.Lessons["naive"].Done, []string{"Run"}) {
		t.Errorf("the other course has %+v", got)
	}
}

func TestCopiesLoseNothing(t *testing.T) {
	const copies, saves = 4, 5
	s := newStore(t)
	var running sync.WaitGroup
	for i := range copies {
		running.Go(func() {
			for n := range saves {
				save(t, s, "c", did(fmt.Sprint(i, "-", n), "Idea"))
			}
		})
	}
	running.Wait()
	if got := len(save(t, s, "c", progress.Course{}).Lessons); got != copies*saves {
		t.Errorf("%d of %d lessons are left", got, copies*saves)
	}
}

func TestKillDuringWrites(t *testing.T) {
	s := newStore(t)
	var saved []string
	for round := range 8 {
		writer := exec.CommandContext(t.Context(), os.Args[0])
		writer.Env = append(os.Environ(), writerVariable+"="+s.Path)
		out, err := writer.StdoutPipe()
		if err = errors.Join(err, writer.Start()); err != nil {
			t.Fatal(err)
		}
		for lines, n := bufio.NewScanner(out), 0; lines.Scan(); n++ {
			if saved = append(saved, lines.Text()); n == round {
				_ = writer.Process.Kill() // Wait says whether it ended
			}
		}
		if _ = writer.Wait(); len(saved) <= round {
			t.Fatal("the writer saved nothing")
		}
		got := save(t, s, "c", progress.Course{})
		for _, name := range saved {
			if len(got.Lessons[name].Done) == 0 {
				t.Fatalf("%s was lost", name)
			}
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestDamagedFilesAreSetAside(t *testing.T) {
	s, kept := newStore(t), map[string]string{}
	for _, damaged := range []string{"", `{"version": 1, "cour`, "\x00\x00", "[]", "null", `{"version": 1, "courses": 3}`, `{"courses": {}}`} {
		write(t, s.Path, damaged)
		_, err := s.Sync(t.Context(), "c", did("naive", "Idea"))
		aside, ok := errors.AsType[*progress.SetAsideError](err)
		if !ok {
			t.Fatalf("%q gave %v", damaged, err)
		}
		if kept[aside.To] = damaged; len(save(t, s, "c", progress.Course{}).Lessons) != 1 {
			t.Errorf("after %q, saving did not go on", damaged)
		}
	}
	for path, damaged := range kept {
		holds(t, path, damaged)
	}
}

func TestFileFromAnEditor(t *testing.T) {
	s := newStore(t)
	write(t, s.Path, "\ufeff{\"Version\": 1,\r\n\"courses\": {\"c\": {\"lessons\": {\"naive\": {\"done\": [\"Idea\"]}}}}}\r\n")
	if got := save(t, s, "c", progress.Course{}); len(got.Lessons["naive"].Done) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestWhereNothingCanBeSaved(t *testing.T) {
	const future = `{"courses": ["another shape"], "version": 2}`
	newer, blocked := newStore(t), newStore(t)
	write(t, newer.Path, future)
	write(t, blocked.Path, "a file where a folder belongs")
	for want, s := range map[string]progress.Store{
		"a newer warpstep": newer, "no home folder": {}, blocked.Path: {Path: filepath.Join(blocked.Path, "progress.json")},
	} {
		got, err := s.Sync(t.Context(), "c", did("naive", "Idea"))
		if err == nil || !strings.Contains(err.Error(), "Progress will not be saved") || !strings.Contains(err.Error(), want) || len(got.Lessons) != 1 {
			t.Errorf("got %+v and %v, want %s", got, err, want)
		}
	}
	holds(t, newer.Path, future)
}

func TestDefault(t *testing.T) {
	state := t.TempDir()
	t.Setenv("XDG_STATE_HOME", state)
	if got := progress.Default().Path; got != filepath.Join(state, "warpstep", "progress.json") {
		t.Errorf("got %s", got)
	}
	for _, name := range []string{"XDG_STATE_HOME", "HOME", "AppData"} {
		t.Setenv(name, "")
	}
	if got := progress.Default().Path; got != "" {
		t.Errorf("with no home, got %s", got)
	}
}

func TestVersion1OpensWhole(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1.json")
	s := newStore(t)
	write(t, s.Path, string(sample))
	want := progress.Course{
		Place:   progress.Place{Lesson: "coalesced", ShortPath: true, At: time.Date(2027, 1, 2, 9, 0, 0, 0, time.UTC)},
		Lessons: map[string]progress.Lesson{"naive": {Done: []string{"Idea", "Predict"}, Guess: &progress.Guess{Choice: "32 sectors", Right: true}}},
	}
	if diff := cmp.Diff(want, save(t, s, "c", progress.Course{})); diff != "" || err != nil {
		t.Error(diff, err)
	}
}
