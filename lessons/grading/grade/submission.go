package grade

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"warpstep/kernels/toolchain"
	"warpstep/kernels/toolchain/cpp"
	"warpstep/lessons/grading/assignment"
)

// Submission is what one student handed in.
type Submission struct {
	Student
	Files []File
	// Chosen, unless empty, is what an instructor wants graded. Files then serve only to be included.
	Chosen []File
	// Folder, for a file that was given by itself, is where the headers that it includes are looked for.
	Folder string
	// Upload is Canvas's number for the newest file, which rises with time, or 0.
	Upload int
}

// File is one of a submission's files, wherever it is kept.
type File struct {
	Name string // with slashes. It is only a name, and never trusted as a path
	// Origin, unless empty, tells it from others of its Name: "hw-1.cu" or "hw.zip/hw.cu".
	Origin string
	Open   func() (io.ReadCloser, error)
}

// Text is a submission of one file.
func Text(name, text string) Submission {
	return Submission{Student: Student{ID: name}, Files: []File{inMemory(name, []byte(text))}}
}

func inMemory(name string, data []byte) File {
	return File{Name: name, Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }}
}

// OnDisk is a file of this machine's.
func OnDisk(name, path string) File {
	return File{Name: name, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

// Limits on a submission's sources.
const (
	maxSources     = 200
	maxSourceBytes = 4 * toolchain.MaxSourceBytes
)

var (
	errNoFile  = errors.New("nothing was handed in")
	errSources = fmt.Errorf("the submission passes the limit of %d source files and %d MiB", maxSources, maxSourceBytes>>20)
)

// Digest changes when anything in the submission does that its grade depends on.
func (g *Grader) Digest(s Submission) string {
	files, main, err := g.read(s)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%v %q %v %q", s.Student, main, err, files)))
}

// source is a file that the compiler may be given.
type source struct {
	File
	owner owner
	read  bool
	text  string
}

// owner is whose a source is. A provided header takes the place of a student's, and that of the course's.
type owner int

const (
	course owner = iota
	student
	instructor
)

// sourceTree gathers a submission's sources in memory.
type sourceTree struct {
	sources []*source
	folder  string           // the Submission's
	files   assignment.Files // what is written for the compiler
	reads   int
	room    io.LimitedReader // what is left of the limit, and one more
}

// read gives the student's sources, and which of them to grade.
func (g *Grader) read(s Submission) (assignment.Files, string, error) {
	var spare []File
	if len(s.Chosen) > 0 {
		spare, _ = unpack(s.Files) // an upload that cannot be read may be why another was chosen
		s.Files = s.Chosen
	}
	files, err := unpack(s.Files)
	if err != nil {
		return nil, "", err
	}
	t := sourceTree{folder: s.Folder, files: assignment.Files{}, room: io.LimitedReader{N: maxSourceBytes + 1}}
	for _, f := range files {
		own := &source{File: f, owner: student}
		if t.sources = append(t.sources, own); IsCUDA(f.Name) || IsHeader(f.Name) { // a macro may name any of these
			if err := t.load(own); err != nil {
				return nil, "", err
			}
			t.files[f.Name] = own.text
		}
	}
	main, err := t.choose(s.Files, g.Assignment)
	if err != nil {
		return nil, "", err
	}
	for _, f := range spare {
		if _, replaced := t.files[f.Name]; !replaced {
			t.sources = append(t.sources, &source{File: f, owner: student})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.headers)) {
		header := &source{File: File{Name: path.Join(path.Dir(main.Name), name), Origin: name}, read: true, text: g.headers[name]}
		if g.Assignment.Provides(name) {
			header.owner = instructor
			delete(t.files, header.Name)
		}
		t.sources = append(t.sources, header)
	}
	if err := t.resolveIncludes(main); err != nil {
		return nil, "", err
	}
	return t.files, main.Name, nil
}

func (t *sourceTree) load(s *source) error {
	if s.read {
		return nil
	}
	r, err := s.Open()
	if err != nil {
		return fmt.Errorf("%s: %w", s.Origin, err)
	}
	defer r.Close()
	t.room.R = r
	data, err := io.ReadAll(&t.room)
	if t.reads++; t.reads > maxSources || t.room.N == 0 {
		err = errSources
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.Origin, err)
	}
	if s.read, s.text = true, string(data); len(data) <= maxTokenizedBytes { // the worker decodes the rest
		s.text = cpp.Decode(data)
	}
	return nil
}

// choose finds the file to grade. Its name decides, unless that file is the unchanged starter.
func (t *sourceTree) choose(handedIn []File, a *assignment.Assignment) (*source, error) {
	wanted := a.File
	isStarter := func(s *source) bool {
		return a.Starter != "" && slices.Equal(strings.Fields(s.text), strings.Fields(a.Files[a.Starter]))
	}
	candidates := slices.DeleteFunc(slices.Clone(t.sources), func(s *source) bool { return !IsCUDA(s.Name) })
	if named := slices.DeleteFunc(slices.Clone(candidates), func(s *source) bool { return !strings.EqualFold(path.Base(s.Name), wanted) }); len(named) > 0 && !isStarter(named[0]) {
		candidates = named
	}
	switch {
	case len(handedIn) == 0:
		return nil, fmt.Errorf("%w: the assignment asks for %s", errNoFile, wanted)
	case len(candidates) == 0:
		return nil, fmt.Errorf("it holds %s, but no .cu file", cmp.Or(handedIn[0].Origin, handedIn[0].Name))
	case slices.ContainsFunc(candidates, func(s *source) bool { return !strings.EqualFold(s.Name, candidates[0].Name) }):
		return nil, ambiguous(candidates, wanted)
	}
	return t.only(candidates, wanted)
}

// only gives the first of some sources, if they all hold the same text.
func (t *sourceTree) only(candidates []*source, wanted string) (*source, error) {
	for _, s := range candidates {
		if err := t.load(s); err != nil {
			return nil, err
		}
		if s.text != candidates[0].text {
			return nil, ambiguous(candidates, wanted)
		}
	}
	return candidates[0], nil
}

func ambiguous(candidates []*source, wanted string) error {
	var origins []string
	for _, s := range candidates {
		origins = append(origins, s.Origin)
	}
	return fmt.Errorf("any of %s might be meant for %s", strings.Join(origins, ", "), wanted)
}
