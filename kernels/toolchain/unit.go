package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// The files that are written for the compiler, in a folder of its own.
const (
	mainFile    = "warpstep-main.cu"
	definesFile = "warpstep-defines.h"
	flagsFile   = "warpstep-flags"
)

// unit is a request in the form that a compiler gets it. nvcc splits its arguments at
// commas and pastes them into shell commands, so nothing that the user typed
// goes on its command line: a file of ours includes theirs, another holds the
// macros, and CPATH lists the folders. Their file's extension then doesn't matter.
type unit struct {
	Request
	output  outputKind
	source  folder   // the one that holds File
	folders []folder // where headers are looked for: source, then Includes
	main    string
	defines string

	multiFile bool // in a program

	// What a build learns as it goes:
	sources       map[string]*source // by their full paths
	copied        bool               // the compiler reads their copies
	fixedErrors   string             // clang's errors that fix-its removed, worded as warnings
	microsoftMode bool
	quiet         bool // warnings are off
}

// outputKind is what a unit is compiled to, and from which language.
type outputKind int

const (
	ptxOnly    outputKind = iota
	cudaObject            // PTX, and an object file of the host code
	cppObject
	cObject
)

// folder is a directory by its full name, and by the one that the user gave.
type folder struct{ abs, given string }

var macroName = regexp.MustCompile(`^[A-Za-z_]\w*(\([\w ,.]*\))?$`)

func newUnit(req Request, kind outputKind) (*unit, error) {
	if _, err := ReadLimited(req.File, MaxSourceBytes); err != nil {
		return nil, err
	}
	req.Arch = cmp.Or(req.Arch, Hopper)
	u := &unit{Request: req, output: kind}
	for _, given := range append([]string{filepath.Dir(req.File)}, req.Includes...) {
		abs, err := filepath.Abs(given)
		if err != nil {
			return nil, err
		}
		if len(u.folders) > 0 && strings.ContainsRune(abs, os.PathListSeparator) {
			return nil, fmt.Errorf("-I %q: the folder's path may not hold %q", abs, os.PathListSeparator)
		}
		u.folders = append(u.folders, folder{abs, given})
	}
	u.source = u.folders[0]

	file := filepath.ToSlash(u.path())
	if strings.ContainsAny(file, "\"\\\r\n") {
		return nil, fmt.Errorf("%q: a compiler cannot take a path that holds a quote, a backslash or a line break", file)
	}
	u.main = `#include "` + file + "\"\n"
	if kind != cObject {
		u.main = prelude + u.main
	}
	if req.Instance != "" {
		u.main += "void *warpstep_instance = (void *)" + req.Instance + ";\n"
	}

	for _, define := range req.Defines {
		name, value, found := strings.Cut(define, "=")
		if !macroName.MatchString(name) || strings.ContainsAny(value, "\r\n") || strings.HasSuffix(value, `\`) {
			return nil, fmt.Errorf("-D %q: expected NAME or NAME=VALUE", define)
		}
		if !found {
			value = "1"
		}
		u.defines += "#define " + name + " " + value + "\n"
	}
	return u, nil
}

// path is the file's, in full.
func (u *unit) path() string { return filepath.Join(u.source.abs, filepath.Base(u.File)) }

// searchPath is CPATH's value.
func (u *unit) searchPath() string {
	var dirs []string
	for _, f := range u.folders[1:] {
		if u.copied {
			dirs = append(dirs, copyOf(f.abs))
		}
		dirs = append(dirs, f.abs)
	}
	dirs = append(dirs, filepath.SplitList(os.Getenv("CPATH"))...)
	return strings.Join(append(dirs, headerDir), string(os.PathListSeparator))
}

// flags make __FILE__ the path that the user gave, as their own command would.
// Compilers disagree on which = separates the two paths, so one that has its own is left.
func (u *unit) flags() string {
	given, _ := filepath.Split(u.File)
	if u.File == "" || strings.ContainsAny(u.source.abs+given, "=\"\\") {
		return ""
	}
	return `"-fmacro-prefix-map=` + u.source.abs + "/=" + given + `"`
}

// relative gives path's name inside the folder, if it lies there.
func (f folder) relative(path string) (string, bool) {
	rel, err := filepath.Rel(f.abs, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// isOwn tells the user's files from the toolkit's and ours, which change only with their versions.
func isOwn(input string) bool {
	return filepath.IsAbs(input) && !toolkitHeader.MatchString(filepath.ToSlash(input))
}

func (u *unit) ownHeaders(inputs []string) (names []string) {
	for _, input := range inputs {
		if name := u.name(input); isOwn(input) && name != u.File {
			names = append(names, name)
		}
	}
	return names
}

// toolkitHeader matches a path as nvcc's profile builds it, from its own folder, or one of ours.
var toolkitHeader = regexp.MustCompile(`(?:/bin/\.\./+(?:targets/[^/]+/+)?include|` + cudaDir + `)/(.+)$`)

// name is what reports call a file: the user's own as they would write them,
// and the toolkit's alike on every machine.
func (u *unit) name(path string) string {
	if m := toolkitHeader.FindStringSubmatch(filepath.ToSlash(path)); m != nil {
		return "cuda/include/" + m[1]
	}
	if base := filepath.Base(path); base == mainFile || path == u.path() {
		return u.File
	}
	for _, f := range u.folders {
		if rel, ok := f.relative(path); ok {
			return filepath.Join(f.given, rel)
		}
	}
	return filepath.Clean(path)
}
