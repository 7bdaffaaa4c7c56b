// Package authoring reads the files that instructors write: courses, assignments and problems. It takes
// them as editors really save them, and reports a mistake by file and line.
package authoring

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileBytes is the most that a file of settings, prose or code may hold.
const MaxFileBytes = 256 << 10

// MistakeError is a mistake in an author's file.
type MistakeError struct {
	File    string
	Line    int
	Message string
}

func (e *MistakeError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// File is a text file, with Unix line ends.
type File struct {
	Path string
	Text string
}

// Read gives a file of at most MaxFileBytes. Messages call the folder dir.
func Read(d fs.FS, dir, name string) (File, error) {
	f, data, err := ReadBytes(d, dir, name, MaxFileBytes)
	f.Text = DecodeText(data)
	return f, err
}

// DecodeText reads UTF-8, or UTF-16 with a byte-order mark.
func DecodeText(data []byte) string {
	data, _, _ = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces what it cannot read
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
}

// ReadBytes finds a file whatever the letter case of its name, as Windows and macOS do. The File has only its Path.
func ReadBytes(d fs.FS, dir, name string, limit int64) (File, []byte, error) {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	if !fs.ValidPath(name) {
		return File{}, nil, fmt.Errorf("%s is outside the folder %s", name, dir)
	}
	if entries, err := fs.ReadDir(d, path.Dir(name)); err == nil {
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = path.Join(path.Dir(name), entry.Name())
		}
		if match, found := findName(names, name); found {
			name = match
		}
	}
	f := File{Path: filepath.Join(dir, filepath.FromSlash(name))}
	switch info, err := fs.Stat(d, name); {
	case errors.Is(err, fs.ErrNotExist):
		return f, nil, fmt.Errorf("%s: %w", f.Path, fs.ErrNotExist)
	case err != nil:
		return f, nil, fmt.Errorf("%s: %w", dir, err)
	case !info.Mode().IsRegular():
		return f, nil, fmt.Errorf("%s is not a file", f.Path)
	case info.Size() > limit:
		return f, nil, fmt.Errorf("%s is larger than the limit of %d KiB", f.Path, limit>>10)
	}
	data, err := fs.ReadFile(d, name)
	if err != nil {
		return f, nil, fmt.Errorf("%s: %w", dir, err)
	}
	return f, data, nil
}

// Mistake is a *MistakeError at a line.
func (f File) Mistake(line int, format string, args ...any) error {
	return &MistakeError{f.Path, line, fmt.Sprintf(format, args...)}
}

// LineAt is the line that an offset is in.
func (f File) LineAt(offset int) int { return 1 + strings.Count(f.Text[:offset], "\n") }

// findName finds a name as it is spelled, or failing that in another letter case.
func findName[Name ~string](names []Name, name string) (Name, bool) {
	name = strings.TrimSpace(name)
	i := slices.Index(names, Name(name))
	if i < 0 {
		i = slices.IndexFunc(names, func(n Name) bool { return strings.EqualFold(string(n), name) })
	}
	if i < 0 {
		return "", false
	}
	return names[i], true
}

// Choose finds a name in any letter case, or gives an error that lists the names.
func Choose[Name ~string](kind string, names []Name, name string) (Name, error) {
	if match, found := findName(names, name); found {
		return match, nil
	}
	list := make([]string, len(names))
	for i, n := range names {
		list[i] = string(n)
	}
	return "", fmt.Errorf("there is no %s %q; choose from %s", kind, name, strings.Join(list, ", "))
}
