package assignment

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"warpstep/kernels/builtin"
	"warpstep/kernels/target"
	"warpstep/lessons"
)

// Files holds the text of files, by their names with slashes.
type Files map[string]string

// Write makes the folder and the files. It overwrites none.
func (f Files) Write(dir string) error {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return os.CopyFS(dir, tree)
}

func (a *Assignment) readFiles(files fs.FS, dir, settings string) (err error) {
	a.Files = Files{}
	a.Files[SettingsFile], err = lessons.ReadText(files, dir, settings)
	for _, name := range slices.Concat([]string{a.Starter}, a.Solutions, a.Wrong, a.Provided) {
		if err != nil || name == "" {
			continue
		}
		if t, builtin := builtin.Lookup(name); builtin {
			a.Files[name], err = asSubmission(t)
		} else {
			a.Files[name], err = lessons.ReadText(files, dir, name)
		}
	}
	return err
}

// asSubmission is a built-in kernel's source. Of a kernel for each shape of tile,
// the one for a large problem takes the course's name.
func asSubmission(t *target.Target) (string, error) {
	plan, err := t.Plan(t.Problem.Largest, Card.Properties)
	if err != nil || plan[0].Kernel == builtin.Entry {
		return t.Sources[0].Text, err
	}
	return fmt.Sprintf("#define %s %s\n%s", plan[0].Kernel, builtin.Entry, t.Sources[0].Text), nil
}

// OwnFiles are the Files that its folder holds, which leaves out the built-in kernels.
func (a *Assignment) OwnFiles() Files {
	files := Files{}
	for name, text := range a.Files {
		if !slices.Contains(builtin.Names(), name) {
			files[slashed(name)] = text
		}
	}
	return files
}

// Headers are the files that lie beside each submission: the course's, and those provided.
func (a *Assignment) Headers() Files {
	headers := Files{}
	for _, g := range builtin.Ladder() {
		for _, source := range g.Sources()[1:] {
			headers[strings.TrimPrefix(source.Name, builtin.HeaderPrefix)] = source.Text
		}
	}
	for _, name := range a.Provided {
		headers[slashed(name)] = a.Files[name]
	}
	return headers
}

// Provides reports whether a path, from a submission's folder, is that of a provided header.
func (a *Assignment) Provides(file string) bool {
	return slices.ContainsFunc(a.Provided, func(name string) bool { return slashed(name) == slashed(file) })
}

func slashed(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }
