package exercise

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWorkIsNeverLost(t *testing.T) {
	all, err := All()
	if err != nil || all[0].Name != "naive" || all[1].Name != "bug-1" {
		t.Fatal(all, err)
	}
	f, a := Folder(filepath.Join(t.TempDir(), "new")), all[0]
	if written, err := f.Start(a); !written || err != nil {
		t.Fatal(written, err)
	}
	for _, work := range []string{"first try", "second try"} {
		err := os.WriteFile(f.Path(a), []byte(work), 0o600)
		if written, startErr := f.Start(a); written || errors.Join(err, startErr) != nil {
			t.Fatal(written, err, startErr)
		}
		if _, err := f.Reset(a); err != nil {
			t.Fatal(err)
		}
	}
	for suffix, want := range map[string]string{"": Starter(a), ".backup-1": "first try", ".backup-2": "second try"} {
		if got, _ := os.ReadFile(f.Path(a) + suffix); string(got) != want {
			t.Errorf("%s holds %q", suffix, got)
		}
	}
}

func TestState(t *testing.T) {
	f := Folder(t.TempDir())
	path := filepath.Join(string(f), stateFile)
	if err := os.WriteFile(path, []byte("\ufeff{\"version\": 1}\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := f.Sync("naive", State{Hints: 2})
	if got, again := f.Sync("naive", State{Passed: true}); got != (State{2, true}) || errors.Join(err, again) != nil {
		t.Error(got, err, again)
	}
	for _, text := range []string{`{"version": 2}`, `{"version": 1, "exercises": null}`, "{"} {
		_ = os.WriteFile(path, []byte(text), 0o600)
		got, err := f.Sync("naive", State{Hints: 1})
		if after, _ := os.ReadFile(path); err == nil || got.Hints != 1 || string(after) != text {
			t.Errorf("%s: %v, %v, %s", text, got, err, after)
		}
	}
}

func TestEditor(t *testing.T) {
	program := filepath.Join(t.TempDir(), "my editor.exe")
	if err := os.WriteFile(program, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("VISUAL", "")
	for setting, flags := range map[string][]string{program: {}, "go --wait -n": {"--wait", "-n"}} {
		t.Setenv("EDITOR", setting)
		cmd, err := Editor("-a; b.cu")
		if err != nil {
			t.Fatal(err)
		}
		if last := len(cmd.Args) - 1; !slices.Equal(cmd.Args[1:last], flags) || !strings.HasSuffix(cmd.Args[last], string(filepath.Separator)+"-a; b.cu") {
			t.Error(cmd.Args)
		}
	}
}

func TestVersion1OpensWhole(t *testing.T) {
	f := Folder(t.TempDir())
	sample, err := os.ReadFile("testdata/v1.json")
	err = errors.Join(err, os.WriteFile(filepath.Join(string(f), stateFile), sample, 0o600))
	if got, again := f.Sync("naive", State{}); got != (State{Hints: 2, Passed: true}) || errors.Join(err, again) != nil {
		t.Error(got, err, again)
	}
}
