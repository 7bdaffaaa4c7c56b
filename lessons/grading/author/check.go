package author

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"warpstep/kernels/run/page"
	"warpstep/lessons/grading/grade"
)

// Trial is the grade of one of an assignment's own files.
type Trial struct {
	File     string
	Solution bool // it must get full marks; any other must not
	Grade    *grade.Grade
}

// AsExpected reports whether the file got what it should. One that cannot be built
// proves nothing about the rubric.
func (t Trial) AsExpected() bool {
	return t.Grade.Status == grade.Graded && t.Grade.Full() == t.Solution
}

// Check grades the solutions, the starter and the wrong variants.
func Check(ctx context.Context, g *grade.Grader) ([]Trial, error) {
	a := g.Assignment
	if len(a.Solutions) == 0 {
		return nil, errors.New(`there is nothing to prove that full marks can be had: add solutions = ["solution.cu"]`)
	}
	var trials []Trial
	for _, file := range a.Solutions {
		trials = append(trials, Trial{File: file, Solution: true})
	}
	for _, file := range append([]string{a.Starter}, a.Wrong...) {
		if file != "" {
			trials = append(trials, Trial{File: file})
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range trials {
		group.Go(func() (err error) {
			trials[i].Grade, err = g.Grade(ctx, grade.Own(a, trials[i].File))
			return err
		})
	}
	return trials, group.Wait()
}

// String shows a solution's figures, so that its margins can be seen, and where any other file loses.
func (t Trial) String() string {
	g, should := t.Grade, "should not get full marks"
	if t.Solution {
		should = "should get full marks"
	}
	text := "\n" + page.Wrap(grade.Mark(t.AsExpected())+" ", fmt.Sprintf("%s %s: %s", t.File, should, g.Summary()))
	if !t.AsExpected() {
		return text + "\n" + g.Text()
	}
	if c := g.FirstFault(); c != nil {
		return text + page.Wrap("    ", c.Outcome())
	}
	for _, item := range g.Items {
		if item.Figure != nil && (t.Solution || !item.Full()) {
			text += page.Wrap("    ", item.Message)
		}
	}
	return text
}
