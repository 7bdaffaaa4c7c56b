package grade

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"warpstep/kernels/toolchain/cpp"
)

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
			return fmt.Errorf("%s passes the limit of %d #includes", from.Origin, maxIncludes)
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
	if header.owner != student || !in.angled && matchingEnds(header.Name, name) > strings.Count(name, "/") {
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
	t.addFromFolder(path.Join(path.Dir(from.Origin), written))
	t.addFromFolder(path.Join("include", written))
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
		fit := []int{ // the weightiest first
			oneIf(s.owner != course), oneIf(isBeside), matchingEnds(s.Name, name), oneIf(s.owner == instructor),
			oneIf(path.Base(s.Name) == path.Base(name)), oneIf(!isAnother), matchingStarts(strings.Split(s.Name, "/"), strings.Split(from.Name, "/")),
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
	return t.only(best, in.name)
}

// addFromFolder adds the headers that lie at a path in any letter case.
func (t *sourceTree) addFromFolder(name string) {
	if t.folder == "" || !IsHeader(name) || !fs.ValidPath(name) {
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

// matchingEnds counts the last elements that two paths share, in any letter case.
func matchingEnds(a, b string) int {
	x, y := strings.Split(a, "/"), strings.Split(b, "/")
	slices.Reverse(x)
	slices.Reverse(y)
	return matchingStarts(x, y)
}

func matchingStarts(a, b []string) (n int) {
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
