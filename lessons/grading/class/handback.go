package class

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"html"
	"io"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
	"time"
	"unicode"

	"github.com/natefinch/atomic"

	"warpstep/lessons/grading/grade"
)

// This file gives feedback the forms in which the platforms take it back in bulk.

type platform string

const (
	canvas platform = "canvas"
	moodle platform = "moodle"
)

var uploadActions = map[platform]string{canvas: "Canvas's “Re-Upload Submissions”", moodle: "Moodle's “Upload multiple feedback files in a zip”"}

// returnName is what a student's feedback is called in the platform's zip.
type returnName struct {
	Platform platform `json:"platform"`
	File     string   `json:"file"`
	// Group is set for Moodle's. Some of its versions would take a group's number for a participant's.
	Group bool `json:"group,omitempty"`
}

const feedbackFile = "feedback.txt"

var archiveEnding = regexp.MustCompile(`(?i)\.(zip|tar|tar\.gz|tgz)$`)

// returnName starts as the download's names do, since each platform finds the student by the numbers there.
// Canvas wants those of a file in the newest submission, and shows the feedback under that file's name.
func (h *studentUploads) returnName(student grade.Student, work upload) returnName {
	if h.moodle { // it splits at underscores, and passes over names that start with these
		name := strings.TrimLeft(strings.NewReplacer("_", " ", "/", " ", `\`, " ").Replace(oneLine(student.Name)), ".~")
		return returnName{Platform: moodle, File: fmt.Sprintf("%s_%s_assignsubmission_file_%s", name, student.ID, feedbackFile)}
	}
	for _, u := range h.uploads {
		if !u.chosen && u.position != work.position && u.newerThan(work) || work.position == 0 {
			work = u
		}
	}
	if work.number == 0 {
		return returnName{}
	}
	name := notInFileName.ReplaceAllString(student.Name, "")
	if name == "anon" || !strings.ContainsFunc(name, unicode.IsLetter) { // Canvas would misread those
		name = "student"
	}
	if name += "_" + student.ID; strings.HasPrefix(student.ID, "anon_") {
		name = student.ID
	}
	return returnName{Platform: canvas, File: fmt.Sprintf("%s_%d_feedback%s", name, work.number, strings.ToLower(cmp.Or(archiveEnding.FindString(work.Name), ".txt")))}
}

// WriteFeedbackZips writes one for each platform that submissions came from, and gives a remark on it.
// Those who need review are left out.
func (r *Results) WriteFeedbackZips() (remarks []string, err error) {
	zips := map[platform]*zip.Writer{}
	buffers, groups := map[platform]*bytes.Buffer{}, 0
	for _, m := range r.scores {
		kept, err := readRecord(r.journal.path(m.Student))
		if err != nil {
			return nil, err
		}
		to := kept.ReturnAs
		if to.Platform == "" {
			continue
		}
		if zips[to.Platform] == nil {
			buffers[to.Platform] = new(bytes.Buffer)
			zips[to.Platform] = zip.NewWriter(buffers[to.Platform])
		}
		if to.Group {
			groups++
		}
		if m.review || to.Group {
			continue
		}
		entry, err := zips[to.Platform].CreateHeader(&zip.FileHeader{Name: to.File, Method: zip.Deflate, Modified: time.Now()})
		if err == nil {
			err = writeAs(entry, to.File, kept.final().Text())
		}
		if err != nil {
			return nil, err
		}
	}
	for _, p := range slices.Sorted(maps.Keys(zips)) {
		path := filepath.Join(r.journal.dir, fmt.Sprintf("feedback-%s.zip", p))
		if err := cmp.Or(zips[p].Close(), atomic.WriteFile(path, buffers[p])); err != nil {
			return nil, err
		}
		remarks = append(remarks, fmt.Sprintf("To hand it back, give %s to %s.", path, uploadActions[p]))
	}
	if groups > 0 {
		remarks = append(remarks, "That zip leaves out the groups, whose feedback Moodle might give to the wrong student. Theirs goes in the worksheet's feedback comments.")
	}
	return remarks, nil
}

// writeAs puts the text in an archive if the name is an archive's, so that the student can open it.
func writeAs(w io.Writer, name, text string) error {
	files := fstest.MapFS{feedbackFile: {Data: []byte(text), Mode: 0o644, ModTime: time.Now()}}
	switch {
	case grade.IsZip(name):
		archive := zip.NewWriter(w)
		return errors.Join(archive.AddFS(files), archive.Close())
	case strings.HasSuffix(name, "gz"):
		compressed := gzip.NewWriter(w)
		return errors.Join(writeAs(compressed, ".tar", text), compressed.Close())
	case grade.IsArchive(name):
		archive := tar.NewWriter(w)
		return errors.Join(archive.AddFS(files), archive.Close())
	}
	_, err := io.WriteString(w, text)
	return err
}

// commentColumn is that of Moodle's feedback comments, or -1. If they are enabled they come last, after
// the time of grading. That is never empty, which tells the two apart in any language.
func (f *sheetMerge) commentColumn() int {
	last := len(f.rows[f.header]) - 1
	isComment := func(row []string) bool {
		return f.studentIn(row) != "" && (at(row, last) == "" || f.ledger.Comments[commentDigest(at(row, last))])
	}
	if f.moodle && (strings.EqualFold(f.heading(last), "Feedback comments") || last > f.points+4 && slices.ContainsFunc(f.rows[f.header+1:], isComment)) {
		return last
	}
	return -1
}

var htmlTag = regexp.MustCompile(`</?(?:pre|br|p) ?/?>`)

// commentDigest is of a comment's letters and digits, since an export may lack its markup.
func commentDigest(comment string) string {
	letters := notInFileName.ReplaceAllString(html.UnescapeString(htmlTag.ReplaceAllString(comment, "")), "")
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(letters)))
}

// clearOwnComments leaves only the comments that instructors wrote, in the export and in
// the filled sheet. It gives the export's as they were, by row.
func (f *sheetMerge) clearOwnComments() map[int]string {
	column, exported := f.commentColumn(), map[int]string{}
	if column < 0 {
		return nil
	}
	for i, row := range f.rows {
		if f.ledger.Comments[commentDigest(at(row, column))] {
			exported[i] = row[column]
			f.set(i, column, "")
		}
	}
	maps.DeleteFunc(f.filled[f.name][f.heading(column)], func(_, comment string) bool { return f.ledger.Comments[commentDigest(comment)] })
	return exported
}

// comment puts each student's feedback where no instructor has written any, if the grade beside it is warpstep's.
func (f *sheetMerge) comment(j *Journal, exported map[int]string) error {
	if exported == nil {
		return nil
	}
	column, typed := len(f.rows[f.header])-1, 0
	for i, row := range f.rows {
		switch m, entered := f.entered[f.studentIn(row)]; {
		case at(row, column) != "":
			if entered {
				typed++
			}
		case entered:
			r, err := readRecord(j.path(m.Student))
			if err != nil {
				return err
			}
			comment := asComment(r.final().Text())
			f.ledger.Comments[commentDigest(comment)] = true
			f.set(i, column, comment)
		default: // an empty cell would erase what Moodle has
			f.set(i, column, exported[i])
		}
	}
	if typed > 0 {
		f.remark("%d have feedback comments of yours, and do not get warpstep's there.", typed)
	}
	return nil
}

// maxCommentRunes keeps most comments within the 32,767 characters of a spreadsheet's cell.
const maxCommentRunes = 12000

// asComment is HTML, as Moodle takes it to be. It is one line of ASCII, which any sheet's encoding holds.
func asComment(text string) string {
	if runes := []rune(text); len(runes) > maxCommentRunes { // the points come last
		text = "…" + string(runes[len(runes)-maxCommentRunes:])
	}
	var b strings.Builder
	for _, r := range html.EscapeString(strings.TrimSpace(text)) {
		switch {
		case r == '\n':
			b.WriteString("<br>")
		case r > unicode.MaxASCII:
			fmt.Fprintf(&b, "&#%d;", r)
		default:
			b.WriteRune(r)
		}
	}
	return "<pre>" + b.String() + "</pre>"
}
