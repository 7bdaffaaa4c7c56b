package class

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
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
func (s Shard) Of(all []Submission) (picked []Submission) {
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
	// Remarks name the grades that this run changed or did not give.
	Remarks []string
}

// Run grades a shard on all cores, and keeps each grade and its feedback. A grade that the
// journal already holds for the same files, with the same fingerprint, stands. The results
// of a whole class include the students whom only earlier runs were given.
func (j *Journal) Run(ctx context.Context, g *grade.Grader, all []Submission, shard Shard, progress func(done, total int)) (*Results, error) {
	fingerprint, err := fingerprintOf(g)
	if err != nil {
		return nil, err
	}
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
			results.scores[i], err = j.grade(running, g, fingerprint, s)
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
		if err := results.addEarlier(fingerprint); err != nil {
			return nil, err
		}
		results.remarkOnLateness(submissions)
	}
	results.remarkOnChanges()
	return results, nil
}

func (j *Journal) grade(ctx context.Context, g *grade.Grader, fingerprint string, s Submission) (_ score, err error) {
	old, _ := readRecord(j.path(s.Student)) // a missing or damaged one is made again
	digest := g.Digest(s.Submission)
	if old.supersedes(s.Submission, digest) {
		return j.resettle(s.Student)
	}
	r := record{
		Version: journalVersion, Fingerprint: fingerprint, Submission: digest, Grade: old.Grade, Work: workOf(s.Submission, g.Assignment.StudentFiles()),
		Upload: max(s.Upload, old.Upload), Chosen: len(s.Chosen) > 0, Replaced: old.Replaced,
	}
	if old.Grade != nil && old.Submission != digest && !slices.Contains(r.Replaced, old.Submission) {
		r.Replaced = append(r.Replaced, old.Submission)
	}
	if old.Fingerprint != fingerprint || old.Submission != digest || old.Grade.Status == grade.Review { // one for review is tried again
		if r.Grade, err = g.Grade(ctx, s.Submission); err != nil {
			return score{}, err
		}
	} else if r.Upload == old.Upload {
		r.Chosen = old.Chosen
	}
	if i := slices.IndexFunc(j.before, func(m score) bool { return sameStudent(m.ID, s.ID) }); old.Grade == nil && i >= 0 {
		old, _ = readRecord(j.path(j.before[i].Student)) // under the student's former name
	}
	r.Lateness, r.ReturnAs = cmp.Or(s.lateness, old.Lateness), cmp.Or(s.returnAs, old.ReturnAs)
	r.ReturnAs.Group = r.ReturnAs.Group || old.ReturnAs.Group
	return j.settle(old, r)
}

func (r *Results) remark(format string, args ...any) {
	r.Remarks = append(r.Remarks, fmt.Sprintf(format, args...))
}

// gatherEarlier adds the students whom only earlier runs were given.
func (r *Results) gatherEarlier() error {
	for _, m := range r.journal.before {
		if slices.ContainsFunc(r.scores, func(other score) bool { return sameStudent(m.ID, other.ID) }) {
			continue
		}
		m, err := r.journal.resettle(m.Student)
		if err != nil {
			return err
		}
		r.scores = append(r.scores, m)
	}
	slices.SortFunc(r.scores, func(a, b score) int { return byName(a.Student, b.Student) })
	return nil
}

func (r *Results) addEarlier(fingerprint string) error {
	given := len(r.scores)
	if err := r.gatherEarlier(); err != nil {
		return err
	}
	if added := len(r.scores) - given; added > 0 {
		r.remark("The grades include %d from earlier runs.", added)
	}
	if stale := len(slices.DeleteFunc(slices.Clone(r.scores), func(m score) bool { return m.fingerprint == fingerprint })); stale > 0 {
		r.remark("The assignment, the compiler or warpstep has changed since %d of them were given. To grade those again, give their files too.", stale)
	}
	for _, path := range r.journal.damaged {
		if _, err := readRecord(path); err != nil {
			r.remark("%s cannot be read. To grade that student again, give their files too.", path)
		}
	}
	return nil
}

// Grades is a Grades.
func (r *Results) Grades(visit func(*grade.Grade) error) error {
	for _, m := range r.scores {
		kept, err := readRecord(r.journal.path(m.Student))
		if err == nil {
			err = visit(kept.final())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
