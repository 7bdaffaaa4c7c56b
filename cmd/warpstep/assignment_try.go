package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"warpstep/kernels/run/page"
	"warpstep/kernels/scratch"
	"warpstep/lessons/grading/author"
	"warpstep/lessons/grading/class"
	"warpstep/lessons/grading/grade"
	"warpstep/lessons/grading/sandbox"
)

func newAssignmentTryCommand(env *environment) *cobra.Command {
	var mine bool
	cmd := &cobra.Command{
		Use: "try PACKAGE [FILE...]", Short: "Show what a platform would make of a submission, or of the solution, with an autograder's zip",
		Example: "  warpstep assignment try hw3-gradescope.zip hw3/starter.cu", Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return env.tryPackage(cmd.Context(), args[0], args[1:], mine)
		},
	}
	cmd.Flags().BoolVar(&mine, "mine", false, "the submission is your own, so it needs no confinement")
	return cmd
}

func (env *environment) tryPackage(ctx context.Context, file string, paths []string, mine bool) error {
	s, err := uploadOf(paths)
	if err != nil {
		return err
	}
	dir, remove, err := scratch.Folder()
	if err != nil {
		return err
	}
	defer remove()
	u, err := author.Unpack(file, dir)
	if err != nil {
		return err
	}
	// Nothing is to be left behind: no cache of the compiler's, and no lease on a user of root's.
	if err := errors.Join(os.Setenv("HOME", dir), os.Setenv("XDG_CACHE_HOME", dir), os.Setenv("LocalAppData", dir)); err != nil {
		return err
	}
	mechanisms, _ := sandbox.Mechanisms()
	mechanisms = slices.DeleteFunc(mechanisms, func(m sandbox.Mechanism) bool { return m.OwnUser })
	if mine || len(paths) == 0 {
		mechanisms = append(mechanisms, sandbox.Mechanism{})
	} else if len(mechanisms) == 0 {
		return fmt.Errorf("%w without Landlock. If the submission is your own, add --mine", grade.ErrUnconfined)
	}
	a := u.Assignment
	g, err := grade.New(ctx, a, grade.Options{Mechanisms: mechanisms, Secrets: []string{file}, Compiler: env.compiler})
	if err != nil {
		return err
	}
	if u.Platform == author.Gradescope || len(paths) == 0 {
		if err := checkAssignment(ctx, g); err != nil {
			if u.Platform == author.Gradescope {
				fmt.Fprint(stdout, "\nGradescope's build runs this check, and would fail.\n")
			}
			return err
		}
		fmt.Fprintln(stdout)
	}
	if len(paths) == 0 {
		s = grade.Own(a, a.Solutions[0])
		fmt.Fprint(stdout, page.Wrap("", "The submission is "+a.Solutions[0]+"."))
	}
	progress := startProgress("grading")
	result, err := g.Grade(ctx, s)
	if progress.stop(); err == nil {
		fmt.Fprint(stdout, u.Shown(result), "\n", u.Differences(g.Compiler))
	}
	return err
}

// uploadOf is what a platform gets: the files that are named, and no header that lies beside them.
func uploadOf(paths []string) (s grade.Submission, err error) {
	for _, path := range paths {
		one, err := class.One(path)
		if err != nil {
			return s, err
		}
		if one.Folder != "" {
			one.Files = []grade.File{grade.OnDisk(filepath.Base(path), path)}
		}
		s.Files = append(s.Files, one.Files...)
	}
	return s, nil
}
