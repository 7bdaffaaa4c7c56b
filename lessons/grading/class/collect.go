// Package class grades many submissions: it finds them in folders and in the
// archives of Canvas and Moodle, grades them resumably, and reports on them all.
package class

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"warpstep/lessons/grading/grade"
)

// maxEntries is how many files a folder or an archive may hold.
const maxEntries = 200_000

// Class is some submissions in a fixed order. Their files stay where they are,
// even within an archive, until each is graded.
type Class struct {
	Submissions []grade.Submission
	archives    []io.Closer
}

// Close closes the archives.
func (c *Class) Close() (err error) {
	for _, archive := range c.archives {
		err = errors.Join(err, archive.Close())
	}
	return err
}

// Collect finds the submissions in files, folders and zips, for an assignment that wants a file of that name.
func Collect(paths []string, wanted string) (*Class, error) {
	c, r := new(Class), roster{map[grade.Student]*studentUploads{}, wanted}
	for i, path := range paths {
		if err := c.collect(r, path, argument{position: i + 1}, len(paths) > 1); err != nil {
			return nil, errors.Join(err, c.Close())
		}
	}
	if c.Submissions = r.submissions(); len(c.Submissions) == 0 {
		return nil, errors.Join(fmt.Errorf("there are no submissions in %s", strings.Join(paths, ", ")), c.Close())
	}
	return c, nil
}

// collect names submissions by their paths too if there are several, since each may hold a gemm.cu.
func (c *Class) collect(r roster, path string, from argument, several bool) error {
	prefix := ""
	if several {
		prefix = filepath.ToSlash(filepath.Clean(path)) + "/"
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if chosen, err := r.choose(path, info.IsDir(), argument{from.position, true}); chosen || err != nil {
		return err
	}
	var files []grade.File
	switch {
	case info.IsDir():
		files, err = walk(path)
	case grade.IsZip(path):
		files, err = c.open(path)
	default:
		s, err := One(path)
		r.add(grade.Student{ID: filepath.ToSlash(filepath.Clean(path))}, from, s.Files...).folder = s.Folder
		return err
	}
	if len(files) > maxEntries {
		return fmt.Errorf("%s holds more than the limit of %d files", path, maxEntries)
	}
	r.sort(files, prefix, from)
	return err
}

// choose takes a path that is named as a download names one student's file or folder.
func (r roster) choose(given string, isDir bool, from argument) (bool, error) {
	name := norm.NFC.String(filepath.ToSlash(filepath.Clean(given)))
	if isDir {
		name += "/"
	}
	n, named := parseName(name)
	_, known := r.students[grade.Student{ID: n.ID, Name: n.Name}]
	switch {
	case named && isDir:
		files, err := walk(given)
		r.add(n.Student, from, files...)
		return true, err
	case named && (n.moodle || known || !grade.IsZip(name)): // a class's zip may be called hw3_2026_10_all.zip
		r.claim(n, grade.OnDisk(name, given), from)
		return true, nil
	}
	for folder := path.Dir(name); !isDir && folder != path.Dir(folder); folder = path.Dir(folder) {
		if student := (grade.Student{ID: folder}); r.students[student] != nil {
			r.add(student, from, grade.OnDisk(name[len(folder)+1:], given))
			return true, nil
		}
	}
	return false, nil
}

func (c *Class) open(path string) ([]grade.File, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; download it again", path, err)
	}
	c.archives = append(c.archives, archive)
	return slices.DeleteFunc(grade.Archived(&archive.Reader), func(f grade.File) bool { return clutter(f.Name) }), nil
}

// One is a single submission: a folder, a zip, or a file with the headers beside it.
func One(path string) (grade.Submission, error) {
	name := filepath.Base(path)
	s := grade.Submission{Student: grade.Student{ID: name}}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return s, err
	case info.IsDir():
		s.Files, err = walk(path)
		return s, err
	case !info.Mode().IsRegular():
		return s, fmt.Errorf("%s is not an ordinary file", path)
	}
	if s.Files = []grade.File{grade.OnDisk(name, path)}; !grade.IsCUDA(name) {
		return s, nil
	}
	s.Folder = filepath.Dir(path)
	siblings, _ := os.ReadDir(s.Folder) // the compiler names any header that is then missing
	for _, entry := range siblings {
		if entry.Type().IsRegular() && grade.IsHeader(entry.Name()) {
			s.Files = append(s.Files, grade.OnDisk(entry.Name(), filepath.Join(s.Folder, entry.Name())))
		}
	}
	return s, nil
}

// walk follows no link, which might lead to a solution, and passes over our own results.
func walk(dir string) (files []grade.File, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(dir, name)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case len(files) > maxEntries:
			return fs.SkipAll
		case entry.IsDir() && (clutter(name+"/") || holdsResults(path)):
			return fs.SkipDir
		case entry.IsDir() || clutter(name):
		case entry.Type().IsRegular():
			files = append(files, grade.OnDisk(norm.NFC.String(name), path))
		default:
			files = append(files, grade.File{Name: name, Open: func() (io.ReadCloser, error) { return nil, errNotOrdinary }})
		}
		return nil
	})
	return files, err
}

var errNotOrdinary = errors.New("it is a link or the like, which is not followed")
