package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"warpstep/kernels/report"
	"warpstep/kernels/run"
	"warpstep/lessons/assignment"
	"warpstep/lessons/class"
	"warpstep/lessons/grade"
)

func (f *gradeFlags) gradeClass(ctx context.Context, a *assignment.Assignment, options grade.Options, paths []string) (err error) {
	out := cmp.Or(f.out, a.Name+"-grades")
	var sheet *class.Sheet
	if f.sheet != "" { // its mistakes are caught now, and not after a long run
		if sheet, err = class.ReadSheet(f.sheet, f.column, a.Name, a.Title); err != nil {
			return err
		}
	}
	c, err := class.Collect(paths, a.File)
	if err != nil {
		return err
	}
	defer c.Close()
	if sheet != nil && !sheet.ListsAny(c.Submissions) {
		return fmt.Errorf("%s lists nobody who is in %s, such as %s, so nothing was graded or written.\n"+
			"Give this class's sheet, and its submissions as Canvas or Moodle named them",
			f.sheet, strings.Join(paths, ", "), class.Label(c.Submissions[0].Student))
	}
	options.Secrets = append(options.Secrets, out)
	g, err := newGrader(ctx, a, options, false)
	if err != nil {
		return err
	}
	grades, err := runClass(ctx, g, f.shard.Of(c.Submissions), out)
	if err != nil {
		return err
	}
	// Every file is written before the list, since a closed pipe ends the program.
	closing := "Each student's feedback is in " + filepath.Join(out, class.FeedbackFolder) + ".\n"
	if sheet != nil {
		remarks, err := fillSheet(sheet, grades, filepath.Join(out, "filled-"+filepath.Base(f.sheet)))
		if err != nil {
			return err
		}
		closing += remarks
	}
	if err := classWriters[f.format](stdout, grades); err != nil {
		return err
	}
	fmt.Fprint(os.Stderr, report.Safe(closing))
	return nil
}

func runClass(ctx context.Context, g *grade.Grader, submissions []grade.Submission, out string) (class.Grades, error) {
	fmt.Fprintf(os.Stderr, "Grading %d with %s, confined by %v.\n", len(submissions), g.Compiler, g.Route())
	progress := startProgress()
	defer progress.stop()
	grades, err := class.Run(ctx, g, submissions, out, func(done, total int) {
		progress.show(run.Progress{Stage: "grading", Done: done, Total: total})
	})
	if err != nil {
		return nil, fmt.Errorf("%w\nFinished grades are kept, and the same command goes on from them", err)
	}
	return grades, nil
}

func fillSheet(sheet *class.Sheet, grades class.Grades, path string) (string, error) {
	remarks, err := sheet.Fill(grades)
	if err == nil {
		err = atomic.WriteFile(path, bytes.NewReader(sheet.Bytes()))
	}
	return strings.Join(append([]string{"The sheet to upload is " + path + "."}, remarks...), "\n  ") + "\n", err
}
