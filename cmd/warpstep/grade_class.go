package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"warpstep/kernels/launch"
	"warpstep/kernels/run/page"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/class"
	"warpstep/lessons/grading/grade"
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
	results, err := runClass(ctx, g, c.Submissions, f.shard, out)
	if err != nil {
		return err
	}
	// Every file is written before the list, since a closed pipe ends the program.
	closing := append(slices.Clone(results.Remarks), "Each student's feedback is in "+filepath.Join(out, class.FeedbackFolder)+".")
	if sheet != nil {
		path, remarks, err := sheet.Fill(results)
		if err != nil {
			return fmt.Errorf("%w.\nThe filled sheet is as it was. The grades are kept, and the same command goes on from them", err)
		}
		closing = append(closing, strings.Join(append([]string{"The sheet to upload is " + path + "."}, remarks...), "\n  "))
	}
	if err := classWriters[f.format](stdout, results.Grades); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, page.Safe(strings.Join(closing, "\n")))
	return nil
}

func runClass(ctx context.Context, g *grade.Grader, submissions []grade.Submission, shard class.Shard, out string) (*class.Results, error) {
	journal, err := class.OpenJournal(out, g)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "Grading %d with %s, confined by %v.\n", len(shard.Of(submissions)), g.Compiler, g.Mechanism())
	progress := startProgress()
	defer progress.stop()
	results, err := journal.Run(ctx, submissions, shard, func(done, total int) {
		progress.show(launch.Progress{Stage: "grading", Done: done, Total: total})
	})
	if err != nil {
		return nil, fmt.Errorf("%w\nFinished grades are kept, and the same command goes on from them", err)
	}
	return results, nil
}
