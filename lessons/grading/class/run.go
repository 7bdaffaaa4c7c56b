package class

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"warpstep/lessons/grading/grade"
)

// Shard is every Count-th submission, from the Index-th. Its zero value is all.
type Shard struct{ Index, Count int }

// ParseShard reads "2/8".
func ParseShard(text string) (s Shard, err error) {
	if _, err := fmt.Sscanf(text+"\n", "%d/%d\n", &s.Index, &s.Count); err != nil || s.Index < 1 || s.Index > s.Count {
		return Shard{}, errors.New("write I/N, such as 2/8, where I counts from 1 to N")
	}
	return s, nil
}

// Of picks the shard's submissions.
func (s Shard) Of(all []grade.Submission) (picked []grade.Submission) {
	for i := max(s.Index, 1) - 1; i < len(all); i += max(s.Count, 1) {
		picked = append(picked, all[i])
	}
	return picked
}

// Grades visits grades in order, one at a time, so that a class takes no more memory than a student.
type Grades func(visit func(*grade.Grade) error) error

// Results are a class's grades, which stay in its journal.
type Results struct {
	journal *Journal
	scores  []score // in the class's order
	// Remarks name the grades that this run did not give.
	Remarks []string
}

// Run grades a shard on all cores, and keeps each grade and its feedback. A grade that the
// journal already holds for the same files, with the same fingerprint, stands. The results
// of a whole class include the students whom only earlier runs were given.
func (j *Journal) Run(ctx context.Context, all []grade.Submission, shard Shard, progress func(done, total int)) (*Results, error) {
	submissions := shard.Of(all)
	results := &Results{journal: j, scores: make([]score, len(submissions))}
	var done atomic.Int64
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, s := range submissions {
		if running.Err() != nil {
			break
		}
		group.Go(func() (err error) {
			defer func() { progress(int(done.Add(1)), len(submissions)) }()
			results.scores[i], err = j.grade(running, s)
			return err
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	for _, m := range results.scores {
		if m.earlier {
			results.remark("%s keeps the grade of other files, which took the place of these. To undo that, delete %s.", Label(m.Student), j.path(m.Student))
		}
	}
	if shard == (Shard{}) {
		results.addEarlier()
	}
	return results, nil
}

func (j *Journal) grade(ctx context.Context, s grade.Submission) (score, error) {
	old, _ := readRecord(j.path(s.Student)) // a missing or damaged one is made again
	digest := j.grader.Digest(s)
	if old.supersedes(s, digest) {
		m := old.score()
		m.earlier = true
		return m, nil
	}
	r := record{journalVersion, j.fingerprint, digest, old.Grade, max(s.Upload, old.Upload), len(s.Chosen) > 0, old.Replaced}
	if old.Grade != nil && old.Submission != digest && !slices.Contains(r.Replaced, old.Submission) {
		r.Replaced = append(r.Replaced, old.Submission)
	}
	var err error
	if !j.isCurrent(old, digest) {
		if r.Grade, err = j.grader.Grade(ctx, s); err != nil {
			return score{}, err
		}
	} else if r.Upload == old.Upload {
		return old.score(), nil
	}
	return r.score(), j.write(r)
}

func (r *Results) remark(format string, args ...any) {
	r.Remarks = append(r.Remarks, fmt.Sprintf(format, args...))
}

func (r *Results) addEarlier() {
	// A name may change between downloads, and an ID gains its folder when several are given.
	within := func(a, b string) bool {
		folder, ok := strings.CutSuffix(strings.TrimSuffix(a, ".cu"), strings.TrimSuffix(b, ".cu"))
		return ok && (folder == "" || strings.HasSuffix(folder, "/"))
	}
	given := len(r.scores)
	for _, m := range r.journal.before {
		if m.earlier = true; !slices.ContainsFunc(r.scores, func(other score) bool { return within(m.ID, other.ID) || within(other.ID, m.ID) }) {
			r.scores = append(r.scores, m)
		}
	}
	if added := len(r.scores) - given; added > 0 {
		r.remark("The grades include %d from earlier runs.", added)
	}
	if stale := len(slices.DeleteFunc(slices.Clone(r.scores), func(m score) bool { return m.fingerprint == r.journal.fingerprint })); stale > 0 {
		r.remark("The assignment, the compiler or warpstep has changed since %d of them were given. To grade those again, give their files too.", stale)
	}
	for _, path := range r.journal.damaged {
		if _, err := readRecord(path); err != nil {
			r.remark("%s cannot be read. To grade that student again, give their files too.", path)
		}
	}
	slices.SortFunc(r.scores, func(a, b score) int { return byName(a.Student, b.Student) })
}

// Grades is a Grades.
func (r *Results) Grades(visit func(*grade.Grade) error) error {
	for _, m := range r.scores {
		kept, err := readRecord(r.journal.path(m.Student))
		if err == nil {
			err = visit(kept.Grade)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
