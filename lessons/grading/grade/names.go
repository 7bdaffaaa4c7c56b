package grade

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

var clutter = regexp.MustCompile(`(^|/)(__MACOSX(/|$)|\.[^./])`)

// Clutter reports whether a path is hidden, or something that macOS adds to an archive.
func Clutter(name string) bool { return clutter.MatchString(name) }

func endsIn(name string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(name), ending) })
}

// IsCUDA reports whether a file is named like CUDA source, which Notepad may have given its own ending.
func IsCUDA(name string) bool { return endsIn(name, ".cu", ".cu.txt") }

// IsHeader reports whether a file is named like a header.
func IsHeader(name string) bool {
	return endsIn(name, ".h", ".cuh", ".hpp", ".hh", ".hxx", ".inl", ".inc", ".ipp", ".tpp", ".def")
}

// IsZip reports whether a file is named like a zip.
func IsZip(name string) bool { return endsIn(name, ".zip") }

// IsArchive reports whether a file is named like one that a submission's sources are taken from.
func IsArchive(name string) bool { return endsIn(name, ".zip", ".tar", ".tar.gz", ".tgz") }

// awkward is what a compiler or a file system may not take in a name.
var awkward = regexp.MustCompile(`[^\pL\pN ._()+/-]`)

// safePath is where a file of that name is written, which is never outside the sources' folder.
func safePath(name string) string {
	name = path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:]
	if endsIn(name, ".cu.txt") {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return awkward.ReplaceAllString(norm.NFC.String(name), "_")
}
