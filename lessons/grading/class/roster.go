package class

import (
	"cmp"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"warpstep/lessons/grading/grade"
)

// roster sorts files by student. Late is no part of a key.
type roster struct {
	students map[grade.Student]*studentUploads
	wanted   string // the name that the assignment asks for
}

type studentUploads struct {
	late    bool
	uploads []upload
	folder  string // as a Submission's
}

// upload is a file that was handed in.
type upload struct {
	grade.File
	argument
	number int // Canvas's, which rises with time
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

// clutter is grade.Clutter, except that a student's name may start with a dot.
func clutter(name string) bool {
	n, named := parseName(name)
	if !named || !grade.Clutter(name) {
		return grade.Clutter(name)
	}
	// Editors and macOS hide files of their own under a dot and another file's name.
	isUpload := strings.Contains(name[len(n.folder):], "/") || isGradable(grade.File{Name: name}) || grade.IsHeader(name)
	return !isUpload || strings.HasPrefix(n.Name, "._") || grade.Clutter(n.folder) || grade.Clutter(n.file)
}

// claim adds a file that a platform has named.
func (r roster) claim(n platformName, f grade.File, from argument) {
	names := []string{n.file}
	if !n.moodle {
		names = r.originals(n.file)
	}
	h := r.add(grade.Student{ID: n.ID, Name: n.Name}, from)
	h.late = h.late || n.Late
	for _, name := range names {
		h.uploads = append(h.uploads, upload{grade.File{Name: name, Origin: n.file, Open: f.Open}, from, n.number})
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

func (r roster) submissions() (all []grade.Submission) {
	for _, student := range slices.SortedFunc(maps.Keys(r.students), byName) {
		all = append(all, r.students[student].submission(student))
	}
	return all
}

// submission leaves out the work of all but the newest download, since a resubmission may
// have another name, or be zipped where the first was not. Uploads of one name within
// a download are all kept: nothing says which is meant.
func (h *studentUploads) submission(student grade.Student) grade.Submission {
	s := grade.Submission{Student: student, Folder: h.folder}
	s.Late = h.late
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
