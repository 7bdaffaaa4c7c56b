package assignment

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"warpstep/lessons"
)

// SettingsFile is what an assignment's folder holds its settings in.
const SettingsFile = "assignment.toml"

//go:embed builtin
var builtins embed.FS

// Names lists the built-in assignments, by the alphabet.
func Names() (names []string) {
	entries, _ := builtins.ReadDir("builtin") // it is embedded
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Builtin finds a built-in assignment by its name.
func Builtin(name string) (*Assignment, error) {
	name, err := lessons.Choose("built-in assignment", Names(), strings.ReplaceAll(name, "_", "-"))
	if err != nil {
		return nil, err
	}
	files, err := fs.Sub(builtins, "builtin/"+name)
	if err != nil {
		return nil, err
	}
	return read(files, name, SettingsFile)
}

// ErrNone is Open's error for a name that leads to no assignment, sound or faulty.
var ErrNone = errors.New("is not an assignment")

// Open reads a TOML file, a folder that holds one, or else a built-in assignment.
// A folder of some other kind does not hide the built-in one of its name.
func Open(name string) (*Assignment, error) {
	dir, file := name, SettingsFile
	info, absent := os.Stat(name)
	if absent == nil && !info.IsDir() {
		dir, file = filepath.Dir(name), filepath.Base(name)
	}
	a, err := read(os.DirFS(dir), dir, file)
	switch {
	case a == nil && errors.Is(err, fs.ErrNotExist):
		why := "there is no such folder or file"
		if absent == nil {
			why = "the folder holds no " + SettingsFile
		}
		if a, err = Builtin(name); err != nil {
			return nil, fmt.Errorf("%s %w: %s, and %w", name, ErrNone, why, err)
		}
		return a, nil
	case a == nil && !strings.Contains(strings.ToLower(file), ".toml"):
		return nil, fmt.Errorf("%s %w: name a built-in one, a .toml file, or a folder that holds %s", name, ErrNone, SettingsFile)
	case err != nil:
		return nil, err
	}
	a.Dir, err = filepath.Abs(dir)
	return a, err
}

// read gives no assignment with an error only if the settings themselves cannot be read.
func read(files fs.FS, dir, name string) (*Assignment, error) {
	a, err := lessons.ReadSettings[*Assignment](files, dir, name, "those of docs/assignments.md")
	if err != nil {
		return nil, err
	}
	a = cmp.Or(a, new(Assignment))
	if err = a.complete(); err == nil {
		err = a.readFiles(files, dir, name)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
	}
	return a, err
}
