package compile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
)

const overlayFile = "warpstep-overlay.json"

// An overlay holds the text that clang reads in place of some files, by their
// paths. Visual Studio's formatter turns a launch into << <...>> >, and old C leaves
// out main's int. Only nvcc accepts these. The user's own files are never changed.
type overlay map[string][]byte

var (
	launchBrackets = regexp.MustCompile(`<[ \t]*<[ \t]*<([^;"]*?)>[ \t]*>[ \t]*>(\s*\()`)
	// It starts a line, and only comments stand between it and the end of a declaration or directive.
	untypedMain = regexp.MustCompile(`(?m)((?:[;}]|^#.*)(?:\s|//.*|/\*(?:[^*]|\*+[^*/])*\*+/)*^)main(\s*\()`)
)

// add reports whether any of the files needed mending, and had not had it.
func (o overlay) add(paths []string) (added bool) {
	for _, path := range paths {
		text, err := ReadLimited(path, MaxSourceBytes)
		if o[path] != nil {
			text = o[path]
		} else if err != nil {
			continue
		}
		mended := launchBrackets.ReplaceAll(text, []byte("<<<${1}>>>${2}"))
		if mended = untypedMain.ReplaceAll(mended, []byte("${1}int main${2}")); !bytes.Equal(mended, text) {
			o[path], added = mended, true
		}
	}
	return added
}

// write describes the overlay in the form that -ivfsoverlay takes.
func (o overlay) write(dir string) error {
	type file struct {
		Type     string `json:"type"`
		Name     string `json:"name"`
		Contents string `json:"external-contents"`
	}
	layout := struct {
		Version       int    `json:"version"`
		ExternalNames bool   `json:"use-external-names"`
		Roots         []file `json:"roots"`
	}{Roots: []file{}}
	files := map[string]string{}
	for path, text := range o {
		name := fmt.Sprint("warpstep-mended-", len(files))
		files[name] = string(text)
		layout.Roots = append(layout.Roots, file{"file", path, filepath.Join(dir, name)})
	}
	description, err := json.Marshal(layout)
	if err != nil {
		return err
	}
	files[overlayFile] = string(description)
	return writeFiles(dir, files)
}
