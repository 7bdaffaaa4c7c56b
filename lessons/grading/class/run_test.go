package class

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/grade"
)

func TestMain(m *testing.M) {
	grade.Main()
	os.Exit(m.Run())
}

func TestShardsCoverTheClass(t *testing.T) {
	all, seen := make([]Submission, 7), 0
	for _, text := range []string{"1/3", "2/3", "3/3"} {
		shard, err := ParseShard(text)
		if seen += len(shard.Of(all)); err != nil {
			t.Fatal(err)
		}
	}
	if seen != len(all) || len(Shard{}.Of(all)) != len(all) {
		t.Errorf("the shards hold %d", seen)
	}
	for _, text := range []string{"0/3", "4/3", "1", "1/3x", "-1/3", ""} {
		if _, err := ParseShard(text); err == nil {
			t.Errorf("%q is taken", text)
		}
	}
}

func TestResuming(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a compiler")
	}
	a, err := assignment.Builtin("bug-1")
	if err != nil {
		t.Fatal(err)
	}
	g, err := grade.New(t.Context(), a, grade.Options{})
	if errors.Is(err, toolchain.ErrNoCompiler) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	right, wrong, dir := a.Files["solution.cu"], a.Files["starter.cu"], t.TempDir()
	open := func() *Journal {
		j, err := OpenJournal(dir, a)
		if err != nil {
			t.Fatal(err)
		}
		return j
	}
	run := func(one, two string) string {
		var table strings.Builder
		results, err := open().Run(t.Context(), g, []Submission{{Submission: grade.Text("one.cu", one)}, {Submission: grade.Text("two.cu", two)}}, Shard{}, func(int, int) {})
		if err != nil {
			t.Fatal(err)
		}
		if err := WriteCSV(&table, nil, results.Grades); err != nil {
			t.Fatal(err)
		}
		return table.String()
	}

	// The run is stopped once a grade is finished, which is then marked so as to know it again.
	ctx, stop := context.WithCancel(t.Context())
	if _, err := open().Run(ctx, g, []Submission{{Submission: grade.Text("one.cu", right)}}, Shard{}, func(int, int) { stop() }); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	kept := filepath.Join(dir, journalFolder, fileName(grade.Student{ID: "one.cu"})+".json")
	data, err := os.ReadFile(kept)
	torn := filepath.Join(dir, journalFolder, fileName(grade.Student{ID: "two.cu"})+".json")
	if err := errors.Join(err, os.WriteFile(kept, []byte(strings.Replace(string(data), `"points": 100`, `"points": 77`, 1)), 0o600), os.WriteFile(torn, data[:99], 0o600)); err != nil {
		t.Fatal(err)
	}
	got := run(right, wrong)
	_, ofWrong, graded := strings.Cut(got, "two.cu,,false,graded,")
	if !strings.Contains(got, "one.cu,,false,graded,77,") || !graded || strings.HasPrefix(ofWrong, "100,") {
		t.Error(got)
	}
	if got := run(wrong, wrong); strings.Count(got, ofWrong) != 2 {
		t.Errorf("a changed file keeps its grade:\n%s", got)
	}
	a.Rubric[0].Points = 6
	if got := run(wrong, wrong); strings.Contains(got, ofWrong) {
		t.Errorf("a changed rubric keeps its grades:\n%s", got)
	}
	fingerprint := func() string {
		digest, err := fingerprintOf(g)
		if err != nil {
			t.Fatal(err)
		}
		return digest
	}
	withoutPolicy := fingerprint()
	if a.Late.Percent, a.Files[assignment.SettingsFile] = 10, "changed"; fingerprint() != withoutPolicy {
		t.Error("a late policy has the class graded again")
	}
	for _, name := range []string{"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"} {
		before := fingerprint()
		if t.Setenv(name, os.Getenv(name)+" -DX"); fingerprint() == before {
			t.Errorf("grades stand though %s has changed", name)
		}
	}
	a.Name = "another"
	if _, err := OpenJournal(dir, a); err == nil || !strings.Contains(err.Error(), "holds the grades of bug-1") {
		t.Error(err)
	}
}

func TestVersion1OpensWhole(t *testing.T) {
	sample, err := os.ReadFile("testdata/journal-v1.json")
	j, student := Journal{dir: inFolder(t, journalFolder+"/keep=")}, grade.Student{ID: "12", Name: "two"}
	if err := errors.Join(err, os.WriteFile(filepath.Join(j.dir, journalFolder, "two-12_0f779051.json"), sample, 0o600)); err != nil {
		t.Fatal(err)
	}
	r, err := readRecord(j.path(student))
	if again, _ := json.MarshalIndent(r, "", "  "); err != nil || string(again) != string(sample) {
		t.Errorf("%v\n%s", err, again)
	}
}

func TestOlderFilesUndoNoGrade(t *testing.T) {
	canvas, moodle, chosen := grade.Submission{Upload: 5}, grade.Submission{Student: grade.Student{Name: "One"}}, grade.Submission{Upload: 5, Chosen: make([]grade.File, 1)}
	for name, c := range map[string]struct {
		r    record
		s    grade.Submission
		want bool
	}{
		"an older upload":                 {record{Upload: 6}, canvas, true},
		"a newer one":                     {record{Upload: 4, Chosen: true}, canvas, false},
		"the one that was reviewed":       {record{Upload: 5, Chosen: true}, canvas, true},
		"one edited in place":             {record{Upload: 5, Replaced: []string{"d"}}, canvas, false},
		"a reviewer's choice":             {record{Upload: 6}, chosen, false},
		"Moodle's earlier files":          {record{Replaced: []string{"d"}}, moodle, true},
		"Moodle's new ones":               {record{Replaced: []string{"c"}, Chosen: true}, moodle, false},
		"a folder's, edited and put back": {record{Replaced: []string{"d"}}, grade.Submission{}, false},
	} {
		if c.r.supersedes(c.s, "d") != c.want {
			t.Error(name)
		}
	}
}
