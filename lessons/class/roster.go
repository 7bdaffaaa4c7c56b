package class

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"warpstep/lessons/grade"
)

// roster sorts files by student. Late is no part of a key.
type roster struct {
	handIns map[grade.Student]*handIn
	wanted  string // the name that the assignment asks for
}

type handIn struct {
	late    bool
	uploads map[string]upload // by name, in lower case
}

// upload is a file that was handed in.
type upload struct {
	grade.File
	number   int // Canvas's, which rises with time
	download int // which of the folders and zips held it, from 1; 0 for a file given by itself
}

var (
	// canvasName starts with a code under anonymous grading, and otherwise with a name and a number.
	canvasName = regexp.MustCompile(`(?i)^(?:(late_)?(anon_[a-z\d]{5})|(.*?)_(late_)?(\d+))_(?:(\d+)_([^/]+)|((?:text|link)\.html))$`)
	moodleName = regexp.MustCompile(`(?i)(?:^|/)([^/]*)_(\d+)_assignsubmission_[a-z]+(?:_?/|_)(.+)$`)
	// resubmitted is what Canvas adds to a name that it has seen before. The student's browser may have added more.
	resubmitted = regexp.MustCompile(`(?:-\d+| ?\(\d+\))((?:\.tar|\.cu)?\.\w+)$`)
	// paperwork is nobody's submission: a gradebook, a note, or Windows's own.
	paperwork = regexp.MustCompile(`(?i)^(?:[^/]*\.(?:csv|xlsx|db|ini)|readme(?:\.md|\.txt)?)$`)
)

// claims adds a file if a platform has named it. Canvas's files lie side by side at
// the top. Further down, a name such as tiled_32_32_v2.cu is a student's own choice.
func (r roster) claims(f grade.File, top string, download int) bool {
	if m := moodleName.FindStringSubmatch(f.Name); m != nil {
		r.add(grade.Student{ID: m[2], Name: m[1]}).uploads[m[3]] = upload{File: grade.File{Name: m[3], Open: f.Open}, download: download}
		return true
	}
	folder, name := path.Split(f.Name)
	m := canvasName.FindStringSubmatch(name)
	if m == nil || folder != top {
		return false
	}
	id, late, file := m[2]+m[5], m[1]+m[4] != "", m[7]+m[8]
	number, _ := strconv.Atoi(m[6]) // a text entry has none
	h := r.add(grade.Student{ID: id, Name: m[3]})
	h.late = h.late || late
	for _, f.Name = range r.originals(file) {
		if key := strings.ToLower(f.Name); number >= h.uploads[key].number {
			h.uploads[key] = upload{f, number, download}
		}
	}
	return true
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

func (r roster) add(student grade.Student, files ...grade.File) *handIn {
	if r.handIns[student] == nil {
		r.handIns[student] = &handIn{uploads: map[string]upload{}}
	}
	for _, f := range files {
		r.handIns[student].uploads[f.Name] = upload{File: f}
	}
	return r.handIns[student]
}

// sort takes a folder's files. Unless a platform has named them, each file or
// folder at the top is a student's, and the headers there are everyone's.
func (r roster) sort(files []grade.File, prefix string, download int) {
	top := topFolder(files)
	files = slices.DeleteFunc(files, func(f grade.File) bool {
		return r.claims(f, top, download) || paperwork.MatchString(strings.TrimPrefix(f.Name, top))
	})
	files = unwrap(files)
	var headers []grade.File
	var alone []grade.Student
	for _, f := range files {
		folder, within, nested := strings.Cut(f.Name, "/")
		switch {
		case nested:
			r.add(grade.Student{ID: prefix + folder}, grade.File{Name: within, Open: f.Open})
		case grade.IsHeader(f.Name):
			headers = append(headers, f)
		default:
			alone = append(alone, grade.Student{ID: prefix + strings.TrimSuffix(f.Name, path.Ext(f.Name))})
			r.add(alone[len(alone)-1], f)
		}
	}
	for _, student := range alone {
		r.add(student, headers...)
	}
}

// topFolder is the deepest that holds all the work, or failing that all the files. It ends in a slash.
func topFolder(files []grade.File) (top string) {
	work := slices.DeleteFunc(slices.Clone(files), func(f grade.File) bool { return !isWork(f) })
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
	for countWork(files) > 1 {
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

// isWork reports whether a file may be graded, or hold what may.
func isWork(f grade.File) bool { return grade.IsCUDA(f.Name) || grade.IsArchive(f.Name) }

func countWork(files []grade.File) (n int) {
	for _, f := range files {
		if isWork(f) {
			n++
		}
	}
	return n
}

func (r roster) submissions() (all []grade.Submission) {
	byName := func(a, b grade.Student) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) }
	for _, student := range slices.SortedFunc(maps.Keys(r.handIns), byName) {
		h := r.handIns[student]
		student.Late = h.late
		all = append(all, grade.Submission{Student: student, Files: h.files()})
	}
	return all
}

// files leaves out the work of all but the newest download, since a
// resubmission may have another name, or be zipped where the first was not.
func (h *handIn) files() (files []grade.File) {
	var newest upload
	for _, u := range h.uploads {
		if isWork(u.File) && cmp.Or(u.number-newest.number, u.download-newest.download) > 0 {
			newest = u
		}
	}
	for _, name := range slices.Sorted(maps.Keys(h.uploads)) {
		if u := h.uploads[name]; !isWork(u.File) || u.download == newest.download {
			files = append(files, u.File)
		}
	}
	return files
}
