package grade

import (
	"regexp"
	"slices"
	"strings"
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
func IsHeader(name string) bool { return endsIn(name, ".h", ".cuh", ".hpp", ".inl") }

// IsZip reports whether a file is named like a zip.
func IsZip(name string) bool { return endsIn(name, ".zip") }

// IsArchive reports whether a file is named like one that a submission's sources are taken from.
func IsArchive(name string) bool { return endsIn(name, ".zip", ".tar", ".tar.gz", ".tgz") }
