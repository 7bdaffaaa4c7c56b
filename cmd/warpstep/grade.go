package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem/authoring"
	"warpstep/kernels/run"
	"warpstep/kernels/run/page"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/class"
	"warpstep/lessons/grading/grade"
	"warpstep/lessons/grading/sandbox"
)

type format string

// The formats. The platforms' hold one submission.
const (
	textFormat         format = "text"
	jsonFormat         format = "json"
	csvFormat          format = "csv"
	junitFormat        format = "junit"
	gradescopeFormat   format = "gradescope"
	prairieLearnFormat format = "prairielearn"
)

var formats = []format{textFormat, jsonFormat, csvFormat, junitFormat, gradescopeFormat, prairieLearnFormat}

func (f format) writeClass(a *assignment.Assignment, grades class.Grades) error {
	switch f {
	case jsonFormat:
		return class.WriteJSON(stdout, grades)
	case csvFormat:
		return class.WriteCSV(stdout, a.Rubric, grades)
	case junitFormat:
		return class.WriteJUnit(stdout, grades)
	}
	return class.WriteText(stdout, grades)
}

type gradeFlags struct {
	*environment
	format             format
	out, sheet, column string
	shard              class.Shard
	mine, gpu          bool
}

func newGradeCommand(env *environment) *cobra.Command {
	f := gradeFlags{environment: env, format: textFormat}
	cmd := &cobra.Command{
		Use:   "grade ASSIGNMENT SUBMISSION...",
		Short: "Grade a file, a folder of submissions, or a Canvas or Moodle zip",
		Long: page.Wrap("", "Grade a file, a folder of submissions, or a Canvas or Moodle zip.\n\n"+
			"ASSIGNMENT is a folder or TOML file of your own, or one of: "+strings.Join(assignment.Names(), ", ")+"."),
		Example: "  warpstep grade smem-tiled mine.cu\n  warpstep grade hw3 submissions.zip --sheet gradebook.csv",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) < 2 {
				return errors.New("grade needs an assignment and what to grade, as in: warpstep grade smem-tiled mine.cu")
			}
			return f.grade(cmd.Context(), args[0], args[1:])
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Func("format", "the `FORMAT`: text, json, csv, junit, gradescope or prairielearn (default text)", func(text string) (err error) {
		f.format, err = authoring.Choose("format", formats, text)
		return err
	})
	flags.StringVar(&f.out, "out", "", "keep a class's grades and feedback in `DIR` (default NAME-grades)")
	flags.StringVar(&f.sheet, "sheet", "", "fill in a copy of this Canvas or Moodle `CSV`")
	flags.StringVar(&f.column, "column", "", "the `HEADING` of the assignment's column in Canvas's sheet")
	flags.Func("shard", "grade only part `I/N` of the class, where I counts from 1", parseInto(&f.shard, class.ParseShard))
	flags.BoolVar(&f.gpu, "gpu", false, "measure the rubric's speed items, running kernels that have no findings on the GPU")
	flags.BoolVar(&f.mine, "mine", false, "the one submission is your own, so it needs no confinement")
	return cmd
}

func (f *gradeFlags) grade(ctx context.Context, name string, paths []string) (err error) {
	a, err := openAssignment(name, paths)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(paths, class.IsSheet); i >= 0 {
		return fmt.Errorf("%s is a sheet, not a submission: to fill it in, put --sheet before it", paths[i])
	}
	forClass := f.out+f.sheet != "" || f.shard != class.Shard{} || len(paths) > 1
	info, err := os.Stat(paths[0])
	if err != nil {
		return err
	}
	oneFile := !forClass && !info.IsDir() && !grade.IsZip(paths[0])
	one := oneFile || f.mine || f.format == gradescopeFormat || f.format == prairieLearnFormat
	switch {
	case one && forClass:
		return errors.New("--mine, and the formats gradescope and prairielearn, are for one submission, with no --out, --sheet or --shard")
	case f.sheet != "" && f.shard != class.Shard{}:
		return errors.New("a shard has only some of the grades: when all have finished, run once more with --sheet and no --shard")
	}
	options := grade.Options{Secrets: paths, Compiler: f.compiler}
	if f.gpu {
		if options.GPU, err = run.OpenIsolated(ctx, launch.GPU, f.card); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, options.GPU.Close()) }()
	}
	if !one {
		return f.gradeClass(ctx, a, options, paths)
	}
	// A kernel is never run natively, and a built-in assignment has no secret to read.
	g, err := newGrader(ctx, a, options, f.mine || oneFile && a.Dir == "" && !a.RunsHostCode())
	if err != nil {
		return err
	}
	return f.gradeOne(ctx, g, paths[0])
}

// openAssignment looks among the submissions for the assignment, if the first argument is none.
func openAssignment(name string, paths []string) (*assignment.Assignment, error) {
	a, err := assignment.Open(name)
	if !errors.Is(err, assignment.ErrNone) {
		return a, err
	}
	for _, path := range paths {
		if _, err := assignment.Open(path); err == nil {
			return nil, fmt.Errorf("the assignment comes first: put %s before %s", path, name)
		}
	}
	return nil, fmt.Errorf("%w.\nThe assignment comes first, and then what to grade", err)
}

// newGrader confines submissions wherever it can, and must unless they are the user's own.
func newGrader(ctx context.Context, a *assignment.Assignment, options grade.Options, own bool) (*grade.Grader, error) {
	var err error
	if options.Mechanisms, err = sandbox.Mechanisms(); own {
		options.Mechanisms = append(options.Mechanisms, sandbox.Mechanism{})
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w.\nGrade them on Linux, or in WSL or a container. If the file is your own, add --mine", grade.ErrUnconfined, err)
	}
	return grade.New(ctx, a, options)
}

// gradeOwn grades an exercise.
func (env *environment) gradeOwn(ctx context.Context, a *assignment.Assignment, path string) (*grade.Grade, error) {
	s, err := class.One(path)
	if err != nil {
		return nil, err
	}
	g, err := grade.New(ctx, a, grade.Options{Compiler: env.compiler})
	if err != nil {
		return nil, err
	}
	return g.Grade(ctx, s)
}

func (f *gradeFlags) gradeOne(ctx context.Context, g *grade.Grader, path string) error {
	s, err := class.One(path)
	if err != nil {
		return err
	}
	progress := startProgress("grading " + path)
	result, err := g.Grade(ctx, s)
	if progress.stop(); err != nil {
		return err
	}
	switch f.format {
	case gradescopeFormat:
		fmt.Fprint(os.Stderr, result.HiddenFaults())
		return writeJSON(stdout, result.Gradescope())
	case prairieLearnFormat:
		return writeJSON(stdout, result.PrairieLearn())
	case jsonFormat:
		err = writeJSON(stdout, result)
	case textFormat:
		_, err = fmt.Fprint(stdout, result.Text())
	default:
		err = f.format.writeClass(g.Assignment, func(visit func(*grade.Grade) error) error { return visit(result) })
	}
	if err == nil && result.Status == grade.Review {
		return errUnjudged
	}
	return err
}

func (f *gradeFlags) gradeClass(ctx context.Context, a *assignment.Assignment, options grade.Options, paths []string) (err error) {
	out := gradesFolder(f.out, a)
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
	if sheet != nil {
		sheet.Annotate(c.Submissions)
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
	summary := append(slices.Clone(results.Remarks), "Each student's feedback is in "+filepath.Join(out, class.FeedbackFolder)+".")
	if f.shard == (class.Shard{}) {
		remarks, err := results.WriteFeedbackZips()
		if summary = append(summary, remarks...); err != nil {
			return err
		}
	}
	if sheet != nil {
		path, remarks, err := sheet.Fill(results)
		if err != nil {
			return fmt.Errorf("%w.\nThe filled sheet is as it was. The grades are kept, and the same command goes on from them", err)
		}
		summary = append(summary, strings.Join(append([]string{"The sheet to upload is " + path + "."}, remarks...), "\n  "))
	}
	if err := f.format.writeClass(a, results.Grades); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, page.Safe(strings.Join(summary, "\n")))
	return nil
}

func gradesFolder(given string, a *assignment.Assignment) string {
	return cmp.Or(given, a.Name+"-grades")
}

func runClass(ctx context.Context, g *grade.Grader, submissions []class.Submission, shard class.Shard, out string) (*class.Results, error) {
	journal, err := class.OpenJournal(out, g.Assignment)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(os.Stderr, "Grading %d with %s, confined by %v.\n", len(shard.Of(submissions)), g.Compiler, g.Mechanism())
	progress := startProgress("")
	defer progress.stop()
	results, err := journal.Run(ctx, g, submissions, shard, func(done, total int) {
		progress.show(launch.Progress{Stage: "grading", Done: done, Total: total})
	})
	if err != nil {
		return nil, fmt.Errorf("%w\nFinished grades are kept, and the same command goes on from them", err)
	}
	return results, nil
}
