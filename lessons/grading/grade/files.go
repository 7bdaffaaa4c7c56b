package grade

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

var hiddenPath = regexp.MustCompile(`(^|/)(__MACOSX(/|$)|\.[^./])`)

// IsHidden reports whether a path is hidden, or something that macOS adds to an archive.
func IsHidden(name string) bool { return hiddenPath.MatchString(name) }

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

// unsafeInName is what a compiler or a file system may not take in a name.
var unsafeInName = regexp.MustCompile(`[^\pL\pN ._()+/-]`)

// safePath is where a file of that name is written, which is never outside the sources' folder.
func safePath(name string) string {
	name = path.Clean("/" + strings.ReplaceAll(name, `\`, "/"))[1:]
	if endsIn(name, ".cu.txt") {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return unsafeInName.ReplaceAllString(norm.NFC.String(name), "_")
}

// maxArchiveBytes counts a zip as it is, and a tar once it is decompressed. They
// may also hold reports, profiles and executables.
const maxArchiveBytes = 128 << 20

var errArchives = fmt.Errorf("the submission exceeds the limit of %d MiB of archives", maxArchiveBytes>>20)

// ZipEntries lists the ordinary files in a zip. A link is none.
func ZipEntries(archive *zip.Reader) (files []File) {
	for _, entry := range archive.File {
		if name := entryName(entry); entry.Mode().IsRegular() && !strings.HasSuffix(name, "/") {
			files = append(files, File{Name: name, Open: entry.Open})
		}
	}
	return files
}

func entryName(entry *zip.File) string {
	name := entry.Name
	if !utf8.ValidString(name) { // the format's own default
		name, _ = charmap.CodePage437.NewDecoder().String(name) // it maps every byte
	}
	return norm.NFC.String(strings.ReplaceAll(name, `\`, "/"))
}

// unpack puts each archive's files in its place, but not those of an archive within
// it, and makes all names safe. With an error it still gives the rest.
func unpack(files []File) (all []File, failed error) {
	budget := &io.LimitedReader{N: maxArchiveBytes + 1}
	for _, f := range files {
		if f.Origin = cmp.Or(f.Origin, f.Name); !IsArchive(f.Name) {
			all = append(all, f)
			continue
		}
		entries, err := f.entries(budget)
		if budget.N == 0 {
			err = errArchives
		}
		if err != nil {
			failed = cmp.Or(failed, fmt.Errorf("%s: %w", f.Origin, err))
		}
		for _, entry := range entries {
			if entry.Origin = f.Origin + "/" + entry.Name; !IsHidden(entry.Name) {
				all = append(all, entry)
			}
		}
	}
	for i := range all {
		all[i].Name = safePath(all[i].Name)
	}
	return slices.DeleteFunc(all, func(f File) bool { return !filepath.IsLocal(f.Name) }), failed
}

// entries reads an archive into memory.
func (f File) entries(budget *io.LimitedReader) ([]File, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if budget.R = r; endsIn(f.Name, "gz") {
		if budget.R, err = gzip.NewReader(r); err != nil {
			return nil, err
		}
	}
	data, err := io.ReadAll(budget)
	if err != nil {
		return nil, err
	}
	if !IsZip(f.Name) {
		return tarEntries(data)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return ZipEntries(archive), nil
}

func tarEntries(data []byte) (files []File, err error) {
	rest := bytes.NewBuffer(data)
	for archive := tar.NewReader(rest); ; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		if entry.Typeflag == tar.TypeReg { // its bytes follow its header
			files = append(files, inMemory(entry.Name, rest.Bytes()[:min(entry.Size, int64(rest.Len()))]))
		}
	}
}
