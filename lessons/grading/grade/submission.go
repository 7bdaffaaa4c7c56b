package grade

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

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

// Own is the assignment's starter, or one of its solutions or wrong variants, as a submission.
func Own(a *assignment.Assignment, name string) Submission {
	s := Submission{Student: Student{ID: a.File}}
	for file, text := range a.Submission(name) {
		s.Files = append(s.Files, inMemory(file, []byte(text)))
	}
	return s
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
	errSources = fmt.Errorf("the submission exceeds the limit of %d source files and %d MiB", maxSources, maxSourceBytes>>20)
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
	budget  io.LimitedReader // what is left of the limit, and one more
}

// read gives the student's sources, and which of them to grade.
func (g *Grader) read(s Submission) (assignment.Files, string, error) {
	var otherUploads []File
	if len(s.Chosen) > 0 {
		otherUploads, _ = unpack(s.Files) // an upload that cannot be read may be why another was chosen
		s.Files = s.Chosen
	}
	files, err := unpack(s.Files)
	if err != nil {
		return nil, "", err
	}
	t := sourceTree{folder: s.Folder, files: assignment.Files{}, budget: io.LimitedReader{N: maxSourceBytes + 1}}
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
	for _, f := range otherUploads {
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
	for _, name := range g.Assignment.StudentFiles()[1:] {
		if err := t.placeBeside(main, name); err != nil {
			return nil, "", err
		}
	}
	if err := t.resolveIncludes(main); err != nil {
		return nil, "", err
	}
	if g.Assignment.Program != nil { // the instructor's files may include it by that name
		t.files[path.Join(path.Dir(main.Name), g.Assignment.File)] = t.files[main.Name]
		main.Name = path.Join(path.Dir(main.Name), g.Assignment.File)
	}
	return t.files, main.Name, nil
}

// placeBeside puts another of the files that the student writes beside the first, under the name that the assignment gives it.
func (t *sourceTree) placeBeside(main *source, name string) error {
	t.addFromFolder(name)
	found, err := t.find(main, include{name: name}, nil)
	if err != nil || found == nil {
		return cmp.Or(err, fmt.Errorf("it holds no %s, which the assignment asks for", name))
	}
	placed := *found
	placed.Name = path.Join(path.Dir(main.Name), name)
	return t.resolveIncludes(&placed)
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
	t.budget.R = r
	data, err := io.ReadAll(&t.budget)
	if t.reads++; t.reads > maxSources || t.budget.N == 0 {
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
func (t *sourceTree) choose(uploaded []File, a *assignment.Assignment) (*source, error) {
	wanted := a.File
	isStarter := func(s *source) bool { return a.Starter != "" && sameCode(s.text, a.Submission(a.Starter)[wanted]) }
	candidates := slices.DeleteFunc(slices.Clone(t.sources), func(s *source) bool {
		isOther := func(name string) bool { return strings.EqualFold(path.Base(s.Name), path.Base(name)) }
		return !IsCUDA(s.Name) || slices.ContainsFunc(slices.Concat(a.Provided, a.StudentFiles()[1:]), isOther)
	})
	if named := slices.DeleteFunc(slices.Clone(candidates), func(s *source) bool { return !strings.EqualFold(path.Base(s.Name), wanted) }); len(named) > 0 && !isStarter(named[0]) {
		candidates = named
	}
	switch {
	case len(uploaded) == 0:
		return nil, fmt.Errorf("%w: the assignment asks for %s", errNoFile, wanted)
	case len(candidates) == 0 && slices.ContainsFunc(t.sources, func(s *source) bool { return IsCUDA(s.Name) }):
		return nil, fmt.Errorf("it holds no %s, only .cu files with the names of the assignment's other files", wanted)
	case len(candidates) == 0:
		return nil, fmt.Errorf("it holds %s, but no .cu file", cmp.Or(uploaded[0].Origin, uploaded[0].Name))
	case slices.ContainsFunc(candidates, func(s *source) bool { return !strings.EqualFold(s.Name, candidates[0].Name) }):
		return nil, ambiguous(candidates, wanted)
	}
	return t.unambiguous(candidates, wanted)
}

// unambiguous gives the first of some sources, if they all hold the same text.
func (t *sourceTree) unambiguous(candidates []*source, wanted string) (*source, error) {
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

// A student's own build finds headers through -I flags and, on Windows and macOS, in
// any letter case; and Canvas takes the folders off what is uploaded. So each
// #include is matched with the submission's files, and rewritten to name its match.

// Limits on each file, since matching takes place outside those on a submission's time and memory.
const (
	maxIncludes       = 200
	maxTokenizedBytes = 256 << 10 // an #include after these is left to the compiler
)

// include is the operand of an #include.
type include struct {
	name       string
	angled     bool
	start, end int // in the text, with its quotes or brackets
}

func includesIn(text string) (includes []include) {
	text = text[:min(len(text), maxTokenizedBytes)]
	// Tokenizing is slow, and most of a file comes after its last #include.
	after := max(0, strings.LastIndex(text, "include"))
	if end := strings.IndexAny(text[after:], "\r\n"); end >= 0 {
		text = text[:after+end]
	}
	tokens := cpp.Tokenize(text).WithoutComments()
	for i, hash := range tokens {
		if !tokens.At(i, "#", "include") || hash.Directive == 0 || i+2 == len(tokens) {
			continue
		}
		start := tokens[i+2].Offset
		closer := map[byte]string{'"': `"`, '<': ">"}[text[start]]
		if name, _, closed := strings.Cut(text[start+1:], closer); closed && name != "" && !strings.ContainsAny(name, "\r\n") {
			includes = append(includes, include{name, closer == ">", start, start + len(name) + 2})
		}
	}
	return includes
}

// resolveIncludes puts a file, and all of the student's that it leads to, among those that are written.
func (t *sourceTree) resolveIncludes(main *source) error {
	reached := []*source{main}
	for i := 0; i < len(reached); i++ {
		from, done := reached[i], 0
		var text strings.Builder
		includes := includesIn(from.text)
		if len(includes) > maxIncludes {
			return fmt.Errorf("%s exceeds the limit of %d #includes", from.Origin, maxIncludes)
		}
		for _, in := range includes {
			header, err := t.find(from, in, includes)
			if err != nil {
				return err
			}
			if header == nil || in.start < done {
				continue
			}
			if header.owner == student && !slices.Contains(reached, header) {
				reached = append(reached, header)
			}
			fmt.Fprintf(&text, `%s"%s"`, from.text[done:in.start], t.operand(from, in, header))
			done = in.end
		}
		t.files[from.Name] = text.String() + from.text[done:]
	}
	return nil
}

// operand is what to include in place of the name that was written.
func (t *sourceTree) operand(from *source, in include, header *source) string {
	dir, name := path.Dir(from.Name), safePath(in.name)
	relative, _ := filepath.Rel(dir, header.Name) // both are within one folder
	relative = filepath.ToSlash(relative)
	if header.owner != student || !in.angled && commonSuffix(header.Name, name) > strings.Count(name, "/") {
		return relative
	}
	// <math.h> or "sys/time.h" may be the system's, whatever the student calls a file. Only the compiler knows.
	choice := fmt.Sprintf("warpstep-include-%d.h", len(t.files))
	t.files[path.Join(dir, choice)] = fmt.Sprintf("#if __has_include(<%s>)\n#include <%[1]s>\n#else\n#include \"%s\"\n#endif\n", name, relative)
	return choice
}

// find gives the source that fits an #include best, or nil to leave it to the compiler.
func (t *sourceTree) find(from *source, in include, all []include) (*source, error) {
	written := strings.ReplaceAll(in.name, `\`, "/")
	if IsHeader(written) {
		t.addFromFolder(path.Join(path.Dir(from.Origin), written))
		t.addFromFolder(path.Join("include", written))
	}
	beside, name := safePath(path.Join(path.Dir(from.Name), written)), safePath(written)
	var best []*source
	var bestFit []int
	for _, s := range t.sources {
		isBeside := !in.angled && strings.EqualFold(s.Name, beside)
		// Without an extension it is a standard header, and a file of that name is an executable.
		if !strings.EqualFold(path.Base(s.Name), path.Base(name)) || !isBeside && path.Ext(name) == "" || s == from && s.Name != beside {
			continue
		}
		// What may be Canvas's second tile.h is not, if it is included as tile-2.h.
		uploaded := path.Base(s.Origin)
		isAnother := uploaded != path.Base(s.Name) && slices.ContainsFunc(all, func(other include) bool { return path.Base(other.name) == uploaded })
		fit := []int{ // the most significant criterion first
			oneIf(s.owner != course), oneIf(isBeside), commonSuffix(s.Name, name), oneIf(s.owner == instructor),
			oneIf(path.Base(s.Name) == path.Base(name)), oneIf(!isAnother), commonPrefix(strings.Split(s.Name, "/"), strings.Split(from.Name, "/")),
		}
		if order := slices.Compare(fit, bestFit); order > 0 {
			best, bestFit = []*source{s}, fit
		} else if order == 0 {
			best = append(best, s)
		}
	}
	if best == nil {
		return nil, nil
	}
	return t.unambiguous(best, in.name)
}

// addFromFolder adds the files that lie at a path in any letter case.
func (t *sourceTree) addFromFolder(name string) {
	if t.folder == "" || !fs.ValidPath(name) {
		return
	}
	var pattern strings.Builder
	for _, r := range name {
		if unicode.IsLetter(r) {
			fmt.Fprintf(&pattern, "[%c%c]", unicode.ToLower(r), unicode.ToUpper(r))
		} else {
			fmt.Fprintf(&pattern, `%s%c`, strings.Repeat(`\`, oneIf(r != '/')), r)
		}
	}
	matches, _ := fs.Glob(os.DirFS(t.folder), pattern.String()) // every special character is escaped
	for _, match := range matches {
		info, err := os.Lstat(filepath.Join(t.folder, match))
		if err == nil && info.Mode().IsRegular() && !slices.ContainsFunc(t.sources, func(s *source) bool { return s.owner == student && s.Origin == match }) {
			open := func() (io.ReadCloser, error) { return os.OpenInRoot(t.folder, match) }
			t.sources = append(t.sources, &source{File: File{safePath(match), match, open}, owner: student})
		}
	}
}

// commonSuffix counts the last elements that two paths share, in any letter case.
func commonSuffix(a, b string) int {
	x, y := strings.Split(a, "/"), strings.Split(b, "/")
	slices.Reverse(x)
	slices.Reverse(y)
	return commonPrefix(x, y)
}

func commonPrefix(a, b []string) (n int) {
	for n < min(len(a), len(b)) && strings.EqualFold(a[n], b[n]) {
		n++
	}
	return n
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
