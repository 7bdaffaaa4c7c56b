package class

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
	"github.com/pelletier/go-toml/v2"

	"warpstep/lessons/grading/assignment"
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

// lockFile waits until no other run is writing one of the folder's files.
func lockFile(dir, name string) (io.Closer, error) {
	lock := flock.New(filepath.Join(dir, "."+name+".lock"))
	return lock, lock.Lock()
}

// Journal keeps each finished grade in a file of its own, which is replaced whole.
// So a run can be killed at any moment, and shards can share the folder.
type Journal struct {
	dir        string
	assignment *assignment.Assignment
	overrides  []override // the oldest first
	// before is what it held when it was opened, the newest first.
	before  []score
	damaged []string // the files that it could not read then
}

type record struct {
	Version     int          `json:"version"`
	Fingerprint string       `json:"terms"`
	Submission  string       `json:"submission"` // its digest
	Grade       *grade.Grade `json:"grade"`
	// Adjusted is the Grade after overrides and lateness, if those make any difference.
	Adjusted *grade.Grade `json:"adjusted,omitempty"`

	// Work is a digest of the files alone. Unlike Submission, it does not depend on how they are read or named.
	Work     string     `json:"work,omitempty"`
	Lateness *lateness  `json:"lateness,omitempty"`
	ReturnAs returnName `json:"return_as,omitzero"`
	// Unlisted is the grade that a warpstep which kept neither Work nor a ledger may have put in a sheet.
	Unlisted *fraction `json:"unlisted,omitempty"`

	// These keep a download that is given again from undoing a resubmission or a review.
	Upload   int      `json:"upload,omitempty"` // as a Submission's
	Chosen   bool     `json:"chosen,omitempty"`
	Replaced []string `json:"replaced,omitempty"` // the digests that it had before
}

type fraction struct {
	Points    int `json:"points"`
	MaxPoints int `json:"max_points"`
}

// final is the grade that counts.
func (r record) final() *grade.Grade { return cmp.Or(r.Adjusted, r.Grade) }

// score is the part of a grade that is kept in memory for a whole class at once.
type score struct {
	grade.Student
	review            bool
	points, maxPoints int
	fingerprint       string
	earlier           bool      // this run was not given the submission
	overridden        time.Time // when its points last were
	penalized         bool      // for lateness
	change            string    // what this run did to it, in words
	remark            string
	unlisted          *fraction
}

func (r record) score() score {
	g := r.final()
	m := score{Student: g.Student, review: g.Status == grade.Review, points: g.Points, maxPoints: g.MaxPoints, fingerprint: r.Fingerprint}
	m.unlisted, m.penalized = r.Unlisted, pointsByItem(g)[latenessItem] < 0
	for _, o := range g.Overrides {
		if o.Kind == grade.SetPoints {
			m.overridden = o.When
		}
	}
	return m
}

// OpenJournal makes the folder, or opens one that holds grades of the same assignment.
func OpenJournal(dir string, a *assignment.Assignment) (j *Journal, err error) {
	for _, folder := range []string{journalFolder, FeedbackFolder} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return nil, err
		}
	}
	j = &Journal{dir: dir, assignment: a}
	if j.overrides, err = readOverrides(dir); err != nil {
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
		case r.Grade.Assignment != a.Name:
			return nil, fmt.Errorf("%s holds the grades of %s, which those of %s would replace: give another --out", dir, r.Grade.Assignment, a.Name)
		case path == j.path(r.Grade.Student): // and not a copy of it
			j.before, written[r.final().Student] = append(j.before, r.score()), info.ModTime()
		}
	}
	slices.SortStableFunc(j.before, func(a, b score) int { return written[b.Student].Compare(written[a.Student]) })
	return j, os.WriteFile(filepath.Join(dir, marker), nil, 0o600)
}

// fingerprintOf is a digest of all that decides a record's Grade, but for the submission.
// It covers this very program, since any change to it may change a grade.
func fingerprintOf(g *grade.Grader) (string, error) {
	a, files := *g.Assignment, maps.Clone(g.Assignment.Files)
	a.Late = assignment.Late{}
	settings, err := toml.Marshal(a)
	if files[assignment.SettingsFile] = string(settings); err != nil {
		return "", err
	}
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
	fmt.Fprintf(digest, "%q %q %v", files, g.Toolchain(), g.GPU != nil)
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

// maxWorkBytes is how much of each file workOf reads. The grader refuses larger ones.
const maxWorkBytes = 256 << 20

// workOf digests the sources and archives, or failing those all the files, whatever their names and order.
func workOf(s grade.Submission, wanted []string) string {
	var digests []string
	files := slices.Concat(s.Files, s.Chosen)
	hasSources := countGradable(files) > 0
	for _, f := range files {
		isWanted := slices.ContainsFunc(wanted, func(name string) bool { return strings.EqualFold(name, filepath.Base(f.Name)) })
		if hasSources && !isWanted && !isGradable(f) && !grade.IsHeader(f.Name) {
			continue
		}
		digest := sha256.New()
		if r, err := f.Open(); err == nil { // the grader reports what cannot be read
			_, _ = io.CopyN(digest, r, maxWorkBytes)
			r.Close()
		}
		digests = append(digests, string(digest.Sum(nil)))
	}
	slices.Sort(digests)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(slices.Compact(digests), ""))))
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

// settle applies the overrides and the late policy to a record, and keeps it in the place of the student's old one.
// The change and the feedback are written first, so that a grade in the journal always has its own.
func (j *Journal) settle(old, r record) (score, error) {
	r.Adjusted, r.Unlisted = j.adjust(r), old.Unlisted
	m := r.score()
	m.remark = overtaken(r)
	is, _ := json.Marshal(r) // which takes an empty list for a missing one, as the file does
	was, _ := json.Marshal(old)
	if _, lost := os.Stat(j.feedback(m.Student)); lost == nil && bytes.Equal(is, was) {
		return m, nil
	}
	if old.Grade != nil && old.Work == "" && old.Grade.Status != grade.Review {
		r.Unlisted = cmp.Or(r.Unlisted, &fraction{old.Grade.Points, old.Grade.MaxPoints})
	}
	data, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return m, err
	}
	if m.change, err = j.logChange(old, r); err != nil {
		return m, err
	}
	if err := atomic.WriteFile(j.feedback(m.Student), strings.NewReader(r.final().Text())); err != nil {
		return m, err
	}
	return m, atomic.WriteFile(j.path(m.Student), bytes.NewReader(data))
}

// resettle brings a grade from an earlier run up to date with the overrides and the late policy.
func (j *Journal) resettle(student grade.Student) (score, error) {
	r, err := readRecord(j.path(student))
	if err != nil {
		return score{}, err
	}
	m, err := j.settle(r, r)
	m.earlier = true
	return m, err
}

// sameStudent compares IDs. A name may change between downloads, and an ID gains its folder when several are given.
func sameStudent(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	folder, ok := strings.CutSuffix(strings.TrimSuffix(a, ".cu"), strings.TrimSuffix(b, ".cu"))
	return ok && (folder == "" || strings.HasSuffix(folder, "/"))
}
