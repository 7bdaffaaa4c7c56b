package class

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"warpstep/lessons/grade"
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

// Run grades on all cores, and keeps each grade and its feedback in a folder. A
// grade that the folder already holds for the same files, on the same terms, stands.
func Run(ctx context.Context, g *grade.Grader, submissions []grade.Submission, dir string, progress func(done, total int)) (Grades, error) {
	j, err := openJournal(dir, g)
	if err != nil {
		return nil, err
	}
	var done atomic.Int64
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, s := range submissions {
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			defer func() { progress(int(done.Add(1)), len(submissions)) }()
			digest := s.Digest(g.Assignment.File)
			if j.holds(s.Student, digest) {
				return nil
			}
			result, err := g.Grade(running, s)
			if err != nil {
				return err
			}
			return j.write(result, digest)
		})
	}
	return func(visit func(*grade.Grade) error) error {
		for _, s := range submissions {
			r, err := j.read(s.Student)
			if err == nil {
				err = visit(r.Grade)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, cmp.Or(group.Wait(), ctx.Err())
}
