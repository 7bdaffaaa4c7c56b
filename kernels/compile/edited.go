package compile

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warpstep/kernels/cpp"
)

// Include is an #include of one of the user's own files.
type Include struct {
	Path       string // in full
	start, end int    // of the name, with its quotes or brackets
}

// Includes finds the headers that a file names, beside it or in the folders. It
// evaluates no #if, so the compiler may not read them all.
func Includes(path string, tokens cpp.Tokens, folders []string) (found []Include) {
	for i := 0; i+2 < len(tokens); i++ {
		if tokens[i].Directive == 0 || !tokens.At(i, "#", "include") {
			continue
		}
		last, searched := i+2, slices.Concat([]string{filepath.Dir(path)}, folders)
		if tokens.At(last, "<") {
			last, searched = max(last, tokens.Closing(last)), folders
		}
		name := strings.Trim(tokens[i+2:last+1].String(), `"<>`)
		for _, folder := range searched {
			header, err := filepath.Abs(filepath.Join(folder, name))
			if info, missing := os.Stat(header); err == nil && missing == nil && info.Mode().IsRegular() {
				found = append(found, Include{header, tokens[i+2].Offset, tokens[last].End()})
				break
			}
		}
	}
	return found
}

// writeCopies gives nvcc the edited files, since it has nothing like clang's overlay.
// Each copy takes its original's name with #line, and includes the other copies.
func (u *unit) writeCopies(dir string) error {
	paths := slices.Sorted(maps.Keys(u.Edited))
	files, flags := map[string]string{mainFile: u.main}, u.flags()
	nameOf := func(path string) string {
		if i := slices.Index(paths, path); i >= 0 {
			return copyName(i)
		}
		return filepath.ToSlash(path)
	}
	for _, path := range paths {
		text := u.Edited[path]
		for _, include := range slices.Backward(Includes(path, cpp.Tokenize(text).WithoutComments(), u.Includes)) {
			text = text[:include.start] + `"` + nameOf(include.Path) + `"` + text[include.end:]
		}
		original := `"` + filepath.ToSlash(path) + `"`
		files[nameOf(path)] = "#line 1 " + original + "\n" + text
		files[mainFile] = strings.Replace(files[mainFile], original, `"`+nameOf(path)+`"`, 1)
		flags += ` -iquote "` + filepath.ToSlash(filepath.Dir(path)) + `"` // for __has_include, and an #include of a macro
	}
	files[flagsFile] = flags
	return writeFiles(dir, files)
}

func copyName(i int) string { return fmt.Sprint("warpstep-edited-", i) }

// withOriginals puts the edited files in place of their copies among a compiler's inputs.
func (u *unit) withOriginals(inputs []string) []string {
	for i, path := range slices.Sorted(maps.Keys(u.Edited)) {
		if at := slices.Index(inputs, copyName(i)); at >= 0 {
			inputs[at] = path
		}
	}
	return inputs
}
