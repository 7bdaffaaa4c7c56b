package grade

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"warpstep/kernels/compile"
	"warpstep/lessons/assignment"
)

// Limits on a submission. Its archives may also hold reports, profiles and executables.
const (
	maxSources      = 200
	maxSourceBytes  = 4 * compile.MaxSourceBytes
	maxArchiveBytes = 128 << 20 // a zip as it is, and a tar once it is decompressed
)

var (
	errSources  = fmt.Errorf("the submission passes the limit of %d source files and %d MiB", maxSources, maxSourceBytes>>20)
	errArchives = fmt.Errorf("the submission passes the limit of %d MiB of archives", maxArchiveBytes>>20)
)

// Archived lists the ordinary files in a zip. A link is none.
func Archived(archive *zip.Reader) (files []File) {
	for _, entry := range archive.File {
		if name := entryName(entry); entry.Mode().IsRegular() && !strings.HasSuffix(name, "/") && !Clutter(name) {
			files = append(files, File{name, entry.Open})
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

// unpacking gathers a submission's sources in memory.
type unpacking struct {
	sources assignment.Files
	files   int
	// What is left of the limits, and one more.
	sourceRoom, archiveRoom io.LimitedReader
}

func unpack(files []File) (assignment.Files, error) {
	u := unpacking{sources: assignment.Files{}}
	u.sourceRoom.N, u.archiveRoom.N = maxSourceBytes+1, maxArchiveBytes+1
	for _, f := range files {
		var err error
		if IsArchive(f.Name) {
			err = f.pass(u.addArchive)
		} else {
			err = u.add(f)
		}
		if err != nil {
			return nil, err
		}
	}
	return u.sources, nil
}

// pass hands the file's contents to a function, and names the file in any error.
func (f File) pass(use func(name string, r io.Reader) error) error {
	r, err := f.Open()
	if err == nil {
		defer r.Close()
		err = use(f.Name, r)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	return nil
}

// add passes over all but sources, and so over an archive within an archive.
func (u *unpacking) add(f File) error {
	if !IsCUDA(f.Name) && !IsHeader(f.Name) {
		return nil
	}
	return f.pass(u.addSource)
}

func (u *unpacking) addSource(name string, r io.Reader) error {
	u.sourceRoom.R = r
	// Compilers read no UTF-16, which is what Notepad calls Unicode.
	text, err := io.ReadAll(transform.NewReader(&u.sourceRoom, unicode.BOMOverride(transform.Nop)))
	text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" ")) // web pages indent with these, which clang takes and nvcc does not
	if u.files++; u.files > maxSources || u.sourceRoom.N == 0 {
		return errSources
	}
	if name = path.Clean("/" + name)[1:]; endsIn(name, ".txt") {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	if earlier, seen := u.sources[name]; seen && err == nil && earlier != string(text) {
		return errors.New("two different files have this name, and either might be meant")
	}
	u.sources[name] = string(text)
	return err
}

func (u *unpacking) addArchive(name string, r io.Reader) (err error) {
	if endsIn(name, "gz") {
		if r, err = gzip.NewReader(r); err != nil {
			return err
		}
	}
	if u.archiveRoom.R = r; IsZip(name) {
		err = u.addZip(&u.archiveRoom)
	} else {
		err = u.addTar(&u.archiveRoom)
	}
	if u.archiveRoom.N == 0 {
		return errArchives
	}
	return err
}

func (u *unpacking) addZip(r io.Reader) error {
	data, err := io.ReadAll(r)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	for _, f := range Archived(archive) {
		if err := u.add(f); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacking) addTar(r io.Reader) error {
	archive := tar.NewReader(r)
	open := func() (io.ReadCloser, error) { return io.NopCloser(archive), nil }
	for {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && entry.Typeflag == tar.TypeReg && !Clutter(entry.Name) {
			err = u.add(File{norm.NFC.String(entry.Name), open})
		}
		if err != nil {
			return err
		}
	}
}
