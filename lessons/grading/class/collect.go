// Package class grades many submissions: it finds them in folders and in the
// archives of Canvas and Moodle, grades them resumably, and reports on them all.
package class

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"warpstep/lessons/grading/grade"
)

// maxEntries is how many files a folder or an archive may hold.
const maxEntries = 200_000

// Class is some submissions in a fixed order. Their files stay where they are,
// even within an archive, until each is graded.
type Class struct {
	Submissions []Submission
	archives    []io.Closer
}

// Submission is a student's files, and what the platform says of them.
type Submission struct {
	grade.Submission
	returnAs returnName
	lateness *lateness // from Moodle's worksheet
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
		r.add(n.Student, from, files...).moodle = n.moodle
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
	return slices.DeleteFunc(grade.ZipEntries(&archive.Reader), func(f grade.File) bool { return isHidden(f.Name) }), nil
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
		case entry.IsDir() && (isHidden(name+"/") || holdsResults(path)):
			return fs.SkipDir
		case entry.IsDir() || isHidden(name):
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

// roster sorts files by student. Late is no part of a key.
type roster struct {
	students map[grade.Student]*studentUploads
	wanted   string // the name that the assignment asks for
}

type studentUploads struct {
	moodle  bool
	uploads []upload
	folder  string // as a Submission's
}

// upload is a file that was handed in.
type upload struct {
	grade.File
	argument
	number int // Canvas's, which rises with time
	late   bool
}

// argument is one of the paths that were given.
type argument struct {
	position int  // from 1
	chosen   bool // it is one student's, and not a download of the class
}

func (u upload) newerThan(other upload) bool {
	return cmp.Or(u.number-other.number, u.position-other.position) > 0
}

// A student chooses the end of a file's name, which may imitate any platform's
// start. So each pattern takes the shortest start that fits.
var (
	// canvasName starts with a code under anonymous grading, and otherwise with a name and a number.
	canvasName = regexp.MustCompile(`(?i)^(?:(late_)?(anon_[a-z\d]{5})|([^/]*?)_(late_)?(\d+))_(?:(\d+)_([^/]+)|((?:text|link)\.html))$`)
	moodleName = regexp.MustCompile(`(?i)^((?:[^/]*/)*?)([^/]*?)_(\d+)_assignsubmission_[a-z]+(?:_?/|_)(.*)$`)
	// resubmitted is what Canvas adds to a name that it has seen before. The student's browser may have added more.
	resubmitted = regexp.MustCompile(`(?:-\d+| ?\(\d+\))((?:\.tar|\.cu)?\.\w+)$`)
	// notASubmission is nobody's submission: a gradebook, a note, or Windows's own.
	notASubmission = regexp.MustCompile(`(?i)^(?:[^/]*\.(?:csv|xlsx|db|ini)|readme(?:\.md|\.txt)?)$`)
)

// platformName is what Canvas or Moodle says in a file's path.
type platformName struct {
	grade.Student
	moodle bool
	folder string // that holds the student's file or folder
	file   string // as the student named it
	number int
}

func parseName(name string) (n platformName, ok bool) {
	folder, base := path.Split(name)
	m, c := moodleName.FindStringSubmatch(name), canvasName.FindStringSubmatch(base)
	// Where both fit, the name that ends first is the platform's. Moodle's hold no underscore.
	if m != nil && (c == nil || m[1] != folder || len(m[2]) < len(c[3])) {
		return platformName{Student: grade.Student{ID: m[3], Name: m[2]}, moodle: true, folder: m[1], file: m[4]}, true
	}
	if c == nil {
		return n, false
	}
	number, _ := strconv.Atoi(c[6]) // a text entry has none
	return platformName{Student: grade.Student{ID: c[2] + c[5], Name: c[3], Late: c[1]+c[4] != ""}, folder: folder, file: c[7] + c[8], number: number}, true
}

// isHidden is grade.IsHidden, except that a student's name may start with a dot.
func isHidden(name string) bool {
	n, named := parseName(name)
	if !named || !grade.IsHidden(name) {
		return grade.IsHidden(name)
	}
	// Editors and macOS hide files of their own under a dot and another file's name.
	isUpload := strings.Contains(name[len(n.folder):], "/") || isGradable(grade.File{Name: name}) || grade.IsHeader(name)
	return !isUpload || strings.HasPrefix(n.Name, "._") || grade.IsHidden(n.folder) || grade.IsHidden(n.file)
}

// claim adds a file that a platform has named.
func (r roster) claim(n platformName, f grade.File, from argument) {
	names := []string{n.file}
	if !n.moodle {
		names = r.originals(n.file)
	}
	h := r.add(grade.Student{ID: n.ID, Name: n.Name}, from)
	h.moodle = n.moodle
	for _, name := range names {
		h.uploads = append(h.uploads, upload{grade.File{Name: name, Origin: n.file, Open: f.Open}, from, n.number, n.Late})
	}
}

// originals is what a file was called before Canvas numbered it. There is no telling
// which name a header such as tile-16.h is included by, so it gets each.
func (r roster) originals(name string) (names []string) {
	for resubmitted.MatchString(name) && !strings.EqualFold(name, r.wanted) {
		if grade.IsHeader(name) {
			names = append(names, name)
		}
		name = resubmitted.ReplaceAllString(name, "$1")
	}
	return append(names, name)
}

func (r roster) add(student grade.Student, from argument, files ...grade.File) *studentUploads {
	if r.students[student] == nil {
		r.students[student] = new(studentUploads)
	}
	h := r.students[student]
	for _, f := range files {
		h.uploads = append(h.uploads, upload{File: f, argument: from})
	}
	return h
}

// sort takes a folder's files. A platform's names lie side by side at the top; further
// down, one such as tiled_32_32_v2.cu is a student's own choice. Without them, each
// file or folder at the top is a student's, and the headers there are everyone's.
func (r roster) sort(files []grade.File, prefix string, from argument) {
	top := topFolder(files)
	onlyMoodle := !slices.ContainsFunc(files, func(f grade.File) bool { // as in a folder of several downloads
		n, _ := parseName(f.Name)
		return isGradable(f) && !n.moodle
	})
	files = slices.DeleteFunc(files, func(f grade.File) bool {
		n, named := parseName(f.Name)
		if named = named && (n.folder == top || n.moodle && (onlyMoodle || strings.HasPrefix(top, n.folder))); named {
			r.claim(n, f, from)
		}
		return named || notASubmission.MatchString(strings.TrimPrefix(f.Name, top))
	})
	files = unwrap(files)
	var headers []grade.File
	var alone []grade.Student
	for _, f := range files {
		folder, within, nested := strings.Cut(f.Name, "/")
		switch {
		case nested:
			r.add(grade.Student{ID: prefix + folder}, from, grade.File{Name: within, Open: f.Open})
		case grade.IsHeader(f.Name):
			headers = append(headers, f)
		default:
			alone = append(alone, grade.Student{ID: prefix + strings.TrimSuffix(f.Name, path.Ext(f.Name))})
			r.add(alone[len(alone)-1], from, f)
		}
	}
	for _, student := range alone {
		r.add(student, from, headers...)
	}
}

// topFolder is the deepest that holds all the work, or failing that all the files. It ends in a slash.
func topFolder(files []grade.File) (top string) {
	work := slices.DeleteFunc(slices.Clone(files), func(f grade.File) bool { return !isGradable(f) })
	if len(work) == 0 {
		work = files
	}
	for i, f := range work {
		if i == 0 {
			top, _ = path.Split(f.Name)
		}
		for !strings.HasPrefix(f.Name, top) {
			top, _ = path.Split(strings.TrimSuffix(top, "/"))
		}
	}
	return top
}

// unwrap takes off the folders that hold everything, unless one is a lone student's.
func unwrap(files []grade.File) []grade.File {
	for countGradable(files) > 1 {
		folder, _, _ := strings.Cut(files[0].Name, "/")
		if slices.ContainsFunc(files, func(f grade.File) bool { return !strings.HasPrefix(f.Name, folder+"/") }) {
			break
		}
		for i := range files {
			files[i].Name = files[i].Name[len(folder)+1:]
		}
	}
	return files
}

// isGradable reports whether a file may be graded, or hold what may.
func isGradable(f grade.File) bool { return grade.IsCUDA(f.Name) || grade.IsArchive(f.Name) }

func countGradable(files []grade.File) (n int) {
	for _, f := range files {
		if isGradable(f) {
			n++
		}
	}
	return n
}

func byName(a, b grade.Student) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID))
}

func (r roster) submissions() (all []Submission) {
	for _, student := range slices.SortedFunc(maps.Keys(r.students), byName) {
		all = append(all, r.students[student].submission(student))
	}
	return all
}

// submission leaves out the work of all but the newest download, since a resubmission may
// have another name, or be zipped where the first was not. Uploads of one name within
// a download are all kept: nothing says which is meant.
func (h *studentUploads) submission(student grade.Student) Submission {
	s := Submission{Submission: grade.Submission{Student: student, Folder: h.folder}}
	var work upload               // the newest in a download
	others := map[string]upload{} // of each name, the one that counts
	first := math.MaxInt
	for _, u := range h.uploads {
		s.Upload = max(s.Upload, u.number)
		name := strings.ToLower(u.Name)
		switch other := others[name]; {
		case !isGradable(u.File):
			if u.chosen || !other.chosen && u.newerThan(other) {
				others[name] = u
			}
		case !u.chosen:
			if first = min(first, u.position); u.newerThan(work) {
				work = u
			}
		}
	}
	if s.returnAs = h.returnName(student, work); work.position > 0 {
		s.Late = work.late // an extension in Canvas takes the mark off later downloads
	} else {
		s.Late = slices.ContainsFunc(h.uploads, func(u upload) bool { return u.late })
	}
	slices.SortStableFunc(h.uploads, func(a, b upload) int { return cmp.Compare(a.Name, b.Name) })
	for _, u := range h.uploads {
		switch resubmittedSince := first < u.position && u.position < work.position; {
		case !isGradable(u.File):
			if u.position == others[strings.ToLower(u.Name)].position {
				s.Files = append(s.Files, u.File)
			}
		case u.chosen && !resubmittedSince:
			s.Chosen = append(s.Chosen, u.File)
		case u.position == work.position:
			s.Files = append(s.Files, u.File)
		}
	}
	return s
}
