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
	"strings"

	"github.com/natefinch/atomic"

	"warpstep/lessons/grade"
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

// journal keeps each finished grade in a file of its own, which is replaced whole.
// So a run can be killed at any moment, and shards can share the folder.
type journal struct {
	dir   string
	terms string // a digest of all that decides a grade, but for the submission
}

type record struct {
	Version    int          `json:"version"`
	Terms      string       `json:"terms"`
	Submission string       `json:"submission"` // its digest
	Grade      *grade.Grade `json:"grade"`
}

func openJournal(dir string, g *grade.Grader) (*journal, error) {
	for _, folder := range []string{journalFolder, FeedbackFolder} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return nil, err
		}
	}
	terms, err := digestTerms(g)
	if err != nil {
		return nil, err
	}
	return &journal{dir, terms}, os.WriteFile(filepath.Join(dir, marker), nil, 0o600)
}

// digestTerms covers this very program, since any change to it may change a grade.
func digestTerms(g *grade.Grader) (string, error) {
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
	fmt.Fprintf(digest, "%q %q %v", g.Assignment.Files, g.Compiler, g.GPU != nil)
	_, err = io.Copy(digest, program)
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

var unfitForName = regexp.MustCompile(`[^\pL\pN]+`)

// fileName is readable, and differs between students even where letter case does not count.
func fileName(student grade.Student) string {
	const longest = 50
	readable := []rune(strings.Trim(unfitForName.ReplaceAllString(student.Name+" "+student.ID, "-"), "-"))
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q", student.Name, student.ID))
	return fmt.Sprintf("%s_%x", string(readable[:min(len(readable), longest)]), digest[:4])
}

func (j *journal) path(student grade.Student) string {
	return filepath.Join(j.dir, journalFolder, fileName(student)+".json")
}

func (j *journal) feedback(student grade.Student) string {
	return filepath.Join(j.dir, FeedbackFolder, fileName(student)+".txt")
}

func (j *journal) read(student grade.Student) (r record, err error) {
	data, err := os.ReadFile(j.path(student))
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err == nil && (r.Version != journalVersion || r.Grade == nil) {
		err = fmt.Errorf("%s is not in version %d of the journal's format", j.path(student), journalVersion)
	}
	return r, err
}

// holds reports whether there is a grade that stands, with its feedback. One for review is tried again.
func (j *journal) holds(student grade.Student, submission string) bool {
	r, err := j.read(student)
	_, lost := os.Stat(j.feedback(student))
	return err == nil && lost == nil && r.Terms == j.terms && r.Submission == submission && r.Grade.Status != grade.Review
}

// write puts the feedback first, so that a grade in the journal always has its own.
func (j *journal) write(g *grade.Grade, submission string) error {
	data, err := json.MarshalIndent(record{journalVersion, j.terms, submission, g}, "", "  ")
	if err != nil {
		return err
	}
	if err := atomic.WriteFile(j.feedback(g.Student), strings.NewReader(g.Text())); err != nil {
		return err
	}
	return atomic.WriteFile(j.path(g.Student), bytes.NewReader(data))
}
