package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warpstep/kernels/scratch"
	"warpstep/kernels/toolchain/cpp"
)

// A compiler may need other text than the user saved: decoded from UTF-16, edited by
// the request, or with fix-its for clang. Their files are never changed. Instead all of them
// are copied under copiesDir, at their full paths so that they still find each other,
// and each copy takes its original's name with #line.
const copiesDir = "warpstep-copies"

// source is one of the user's own files, as the compiler is to read it.
type source struct {
	path    string // as the compiler would reach it
	text    string
	changed bool
	headers []headerName
	tokens  cpp.Tokens // made by code, when first needed
}

func (s *source) code() cpp.Tokens {
	if s.tokens == nil {
		s.tokens = cpp.Tokenize(s.text).WithoutComments()
	}
	return s.tokens
}

// headerName is the operand of an #include or a __has_include. It is empty where a macro gives it.
type headerName struct {
	name   string
	quoted bool
}

func headerNames(tokens cpp.Tokens) (names []headerName) {
	for i := range tokens {
		if !tokens.At(i, "#", "include") && !tokens.At(i, "__has_include", "(") {
			continue
		}
		var header headerName
		switch operand := tokens[i+2:]; {
		case operand.At(0, "<"):
			header.name = operand[1:max(1, operand.Closing(0))].String()
		case len(operand) > 0 && operand[0].Kind == cpp.String:
			header = headerName{strings.Trim(operand[0].Text, `"`), true}
		}
		names = append(names, header)
	}
	return names
}

// candidates lists where the compiler looks for the header, in order. They are not cleaned,
// since a ".." after a symbolic link leads elsewhere.
func (h headerName) candidates(includer string, folders []string) (paths []string) {
	if filepath.IsAbs(h.name) {
		return []string{h.name}
	}
	if h.quoted {
		beside, _ := filepath.Split(includer)
		paths = append(paths, beside+h.name)
	}
	for _, folder := range folders {
		if abs, err := filepath.Abs(folder); err == nil {
			paths = append(paths, abs+string(filepath.Separator)+h.name)
		}
	}
	return paths
}

// Includes gives the full paths of the headers that a file names, beside it or in the folders.
// It evaluates no #if, so the compiler may not read them all.
func Includes(path string, tokens cpp.Tokens, folders []string) (found []string) {
	for _, h := range headerNames(tokens) {
		if header, ok := h.find(path, folders); ok {
			header, _ = filepath.Abs(header)
			found = append(found, header)
		}
	}
	return found
}

func (h headerName) find(includer string, folders []string) (string, bool) {
	for _, path := range h.candidates(includer, folders) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, true
		}
	}
	return "", false
}

// read adds a file to the unit's sources, with all that it may include. It gives nil for
// one that cannot be read, which is for the compiler to report.
func (u *unit) read(path string) *source {
	key := cleanPath(path)
	if s, known := u.sources[key]; known {
		return s
	}
	data, err := ReadLimited(path, MaxPTXBytes)
	if err != nil {
		return nil
	}
	s := &source{path: path, text: cmp.Or(u.Edited[key], cpp.Decode(data))}
	s.changed, u.sources[key] = s.text != strings.TrimPrefix(string(data), "\ufeff"), s
	// A library's headers are too long to tokenize whole, and one name too many does no harm.
	for line := range strings.FieldsFuncSeq(s.text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		if strings.Contains(line, "include") {
			s.headers = append(s.headers, headerNames(cpp.Tokenize(line).WithoutComments())...)
		}
	}
	for _, h := range s.headers {
		if header, ok := h.find(path, u.Includes); ok {
			u.read(header)
		}
	}
	return s
}

// hasComputedHeader reports a header whose name only the preprocessor knows.
func (s *source) hasComputedHeader() bool { return slices.Contains(s.headers, headerName{}) }

// writeSources writes the files that lead the compiler to the user's own, or to their copies.
func (u *unit) writeSources(dir string) error {
	files := map[string]string{mainFile: u.main, definesFile: u.defines, flagsFile: u.flags()}
	for _, s := range u.sources {
		u.copied = u.copied || s.changed
	}
	if !u.copied {
		return writeFiles(dir, files)
	}
	var folders []string
	for _, f := range u.folders {
		folders = append(folders, copyOf(f.abs))
	}
	for path, s := range u.sources {
		files[copyOf(path)] = `#line 1 "` + quoteEscapes.Replace(s.path) + "\"\n" + s.text
		folders = append(folders, filepath.Dir(copyOf(path)))
		if s.hasComputedHeader() { // which has no copy
			files[flagsFile] += fmt.Sprintf(` -iquote "%s"`, quoteEscapes.Replace(filepath.Dir(path)))
		}
	}
	for _, folder := range folders {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return scratch.Unusable(err)
		}
	}
	files[mainFile] = strings.Replace(u.main, filepath.ToSlash(u.path()), copyOf(u.path()), 1)
	return writeFiles(dir, files)
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func copyOf(path string) string {
	return copiesDir + filepath.ToSlash(strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// cleanPath is the key among a unit's sources for a path that the compiler reports. It undoes copyOf.
func cleanPath(path string) string {
	if _, after, copied := strings.Cut(path, copiesDir+"/"); copied {
		path = "/" + after
	}
	return filepath.Clean(path)
}
