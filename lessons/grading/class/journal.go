package class

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"warpstep/lessons/grading/grade"
)

// journalVersion is that of a record's format.
const journalVersion = 1

// The folders within a run's.
const (
	journalFolder  = "journal"
	FeedbackFolder = "feedback"
	// marker keeps a run's folder from being taken for a student's.
	marker = ".warpstep-grades"
)

func holdsResults(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, marker))
	return err == nil
}

// Journal keeps each finished grade in a file of its own, which is replaced whole.
// So a run can be killed at any moment, and shards can share the folder.
type Journal struct {
	dir         string
	grader      *grade.Grader
	fingerprint string // a digest of all that decides a grade, but for the submission
	// before is what it held when it was opened, the newest first.
	before  []score
	damaged []string // the files that it could not read then
}

type record struct {
	Version     int          `json:"version"`
	Fingerprint string       `json:"terms"`
	Submission  string       `json:"submission"` // its digest
	Grade       *grade.Grade `json:"grade"`

	// These keep a download that is given again from undoing a resubmission or a review.
	Upload   int      `json:"upload,omitempty"` // as a Submission's
	Chosen   bool     `json:"chosen,omitempty"`
	Replaced []string `json:"replaced,omitempty"` // the digests that it had before
}

// score is the part of a grade that is kept in memory for a whole class at once.
type score struct {
	grade.Student
	review            bool
	points, maxPoints int
	fingerprint       string
	earlier           bool // this run was not given the submission
}

func (r record) score() score {
	return score{Student: r.Grade.Student, review: r.Grade.Status == grade.Review, points: r.Grade.Points, maxPoints: r.Grade.MaxPoints, fingerprint: r.Fingerprint}
}

// OpenJournal makes the folder, or opens one that holds grades of the same assignment.
func OpenJournal(dir string, g *grade.Grader) (j *Journal, err error) {
	for _, folder := range []string{journalFolder, FeedbackFolder} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return nil, err
		}
	}
	j = &Journal{dir: dir, grader: g}
	if j.fingerprint, err = fingerprintOf(g); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Join(dir, journalFolder))
	if err != nil {
		return nil, err
	}
	written := map[grade.Student]time.Time{}
	for _, entry := range entries {
		path := filepath.Join(dir, journalFolder, entry.Name())
		info, err := entry.Info()
		if err != nil || filepath.Ext(path) != ".json" { // another shard's, half written
			continue
		}
		switch r, err := readRecord(path); {
		case err != nil:
			j.damaged = append(j.damaged, path)
		case r.Grade.Assignment != g.Assignment.Name:
			return nil, fmt.Errorf("%s holds the grades of %s, which those of %s would replace: give another --out", dir, r.Grade.Assignment, g.Assignment.Name)
		case path == j.path(r.Grade.Student): // and not a copy of it
			j.before, written[r.Grade.Student] = append(j.before, r.score()), info.ModTime()
		}
	}
	slices.SortStableFunc(j.before, func(a, b score) int { return written[b.Student].Compare(written[a.Student]) })
	return j, os.WriteFile(filepath.Join(dir, marker), nil, 0o600)
}

// fingerprintOf covers this very program, since any change to it may change a grade.
func fingerprintOf(g *grade.Grader) (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer program.Close()
	digest := sha256.New()
	fmt.Fprintf(digest, "%q %q %v", g.Assignment.Files, g.Toolchain(), g.GPU != nil)
	_, err = io.Copy(digest, program)
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

var notInFileName = regexp.MustCompile(`[^\pL\pN]+`)

// fileName is readable, and differs between students even where letter case does not count.
func fileName(student grade.Student) string {
	const longest = 50
	readable := []rune(strings.Trim(notInFileName.ReplaceAllString(student.Name+" "+student.ID, "-"), "-"))
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", student.Name, student.ID))
	return fmt.Sprintf("%s_%x", string(readable[:min(len(readable), longest)]), digest[:4])
}

func (j *Journal) path(student grade.Student) string {
	return filepath.Join(j.dir, journalFolder, fileName(student)+".json")
}

func (j *Journal) feedback(student grade.Student) string {
	return filepath.Join(j.dir, FeedbackFolder, fileName(student)+".txt")
}

func readRecord(path string) (r record, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err == nil && (r.Version != journalVersion || r.Grade == nil) {
		err = fmt.Errorf("%s is not in version %d of the journal's format", path, journalVersion)
	}
	if err != nil {
		return record{}, err
	}
	return r, nil
}

// isCurrent reports whether the record's grade stands, with its feedback. One for review is tried again.
func (j *Journal) isCurrent(r record, digest string) bool {
	if r.Fingerprint != j.fingerprint || r.Submission != digest || r.Grade.Status == grade.Review {
		return false
	}
	_, lost := os.Stat(j.feedback(r.Grade.Student))
	return lost == nil
}

// supersedes reports whether the record is of files that have taken the submission's place.
// Moodle does not number its files, so there only the order of the runs can tell.
func (r record) supersedes(s grade.Submission, digest string) bool {
	switch {
	case len(s.Chosen) > 0 || r.Submission == digest:
		return false
	case s.Upload > 0:
		return s.Upload < r.Upload || s.Upload == r.Upload && r.Chosen
	}
	return s.Name != "" && slices.Contains(r.Replaced, digest)
}

// write puts the feedback first, so that a grade in the journal always has its own.
func (j *Journal) write(r record) error {
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	if err := atomic.WriteFile(j.feedback(r.Grade.Student), strings.NewReader(r.Grade.Text())); err != nil {
		return err
	}
	return atomic.WriteFile(j.path(r.Grade.Student), bytes.NewReader(data))
}
