package grade

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"warpstep/lessons/assignment"
)

// Submission is what one student handed in.
type Submission struct {
	Student
	Files []File
}

// File is one of a submission's files, wherever it is kept.
type File struct {
	Name string // with slashes. It is only a name, and never trusted as a path
	Open func() (io.ReadCloser, error)
}

// Text is a submission of one file.
func Text(name, text string) Submission {
	return Submission{Student{ID: name}, []File{{name, func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }}}}
}

// OnDisk is a file of this machine's.
func OnDisk(name, path string) File {
	return File{name, func() (io.ReadCloser, error) { return os.Open(path) }}
}

var errNoFile = errors.New("nothing was handed in")

// Digest changes when anything does that the submission's grade depends on.
func (s Submission) Digest(wanted string) string {
	files, main, err := s.read(wanted)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%v %q %v %q", s.Student, main, err, files)))
}

// awkward is what a compiler or a file system may not take in a name.
var awkward = regexp.MustCompile(`[^\pL\pN ._()+/-]`)

// read gives the sources, and which of them to grade.
func (s Submission) read(wanted string) (files assignment.Files, main string, err error) {
	sources, err := unpack(s.Files)
	if err != nil {
		return nil, "", err
	}
	if main, err = s.choose(slices.Sorted(maps.Keys(sources)), wanted); err != nil {
		return nil, "", err
	}
	files = assignment.Files{}
	for name, text := range sources {
		if filepath.IsLocal(name) {
			files[awkward.ReplaceAllString(name, "_")] = text
		}
	}
	return files, awkward.ReplaceAllString(main, "_"), nil
}

func (s Submission) choose(names []string, wanted string) (string, error) {
	names = slices.DeleteFunc(names, func(name string) bool { return !IsCUDA(name) })
	named := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.EqualFold(path.Base(name), wanted) })
	switch {
	case len(named) == 1:
		return named[0], nil
	case len(names) == 1:
		return names[0], nil
	case len(s.Files) == 0:
		return "", fmt.Errorf("%w: the assignment asks for %s", errNoFile, wanted)
	case len(names) == 0:
		return "", fmt.Errorf("it holds %s, but no .cu file", s.Files[0].Name)
	}
	return "", fmt.Errorf("any of %s might be meant for %s", strings.Join(names, ", "), wanted)
}
