package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"warpstep/kernels/run/page"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/class"
	"warpstep/lessons/grading/grade"
)

type overrideFlags struct {
	out, item, reason   string
	points              int
	daysLate, extension float64
	waive, remove       bool
}

func newOverrideCommand() *cobra.Command {
	var f overrideFlags
	cmd := &cobra.Command{
		Use: "override ASSIGNMENT STUDENT", Short: "Record a decision on one student's grade, which survives a regrade", Args: cobra.ExactArgs(2),
		Example: "  warpstep override hw3 1234 --points 80 --reason 'Appeal: only a typo'\n  warpstep override hw3 1234 --extension 2 --reason Illness",
		RunE: func(cmd *cobra.Command, args []string) error {
			decisions, err := f.decisions(cmd.Flags().Changed)
			if err != nil {
				return err
			}
			return f.override(args[0], args[1], decisions)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.reason, "reason", "", "why, in `TEXT` that the student will read")
	flags.IntVar(&f.points, "points", 0, "set the rubric's total to `N`, before any cost of lateness")
	flags.StringVar(&f.item, "item", "", "set the points of the item of this `NAME` alone")
	flags.Float64Var(&f.extension, "extension", 0, "move the student's deadline by `DAYS`")
	flags.Float64Var(&f.daysLate, "days-late", 0, "the submission is `DAYS` late, whatever the platform says")
	flags.BoolVar(&f.waive, "waive-late", false, "lateness costs the student nothing")
	flags.BoolVar(&f.remove, "remove", false, "remove all the student's earlier overrides")
	flags.StringVar(&f.out, "out", "", "the class's grades are in `DIR` (default NAME-grades)")
	return cmd
}

func (f *overrideFlags) decisions(given func(flag string) bool) (all []grade.Override, err error) {
	add := func(wanted bool, o grade.Override) {
		if o.Reason = f.reason; wanted {
			all = append(all, o)
		}
	}
	add(f.remove, grade.Override{Kind: grade.Removal})
	add(given("points"), grade.Override{Kind: grade.SetPoints, Item: f.item, Points: f.points})
	add(given("days-late"), grade.Override{Kind: grade.SetLate, Days: f.daysLate})
	add(given("extension"), grade.Override{Kind: grade.Extension, Days: f.extension})
	add(f.waive, grade.Override{Kind: grade.Waiver})
	switch {
	case given("item") && (f.item == "" || !given("points")):
		return nil, errors.New("--item needs an item's name, and --points")
	case all == nil:
		return nil, errors.New("say what to do: --points, --extension, --days-late, --waive-late or --remove")
	}
	return all, nil
}

func (f *overrideFlags) override(name, student string, decisions []grade.Override) error {
	a, err := assignment.Open(name)
	if err != nil {
		return err
	}
	g, results, err := class.Override(gradesFolder(f.out, a), a, student, decisions)
	if err != nil {
		return err
	}
	if _, err := results.WriteFeedbackZips(); err != nil {
		return err
	}
	fmt.Fprint(stdout, page.Wrap("", class.Label(g.Student)+": "+g.Summary()))
	for _, o := range g.Overrides {
		fmt.Fprint(stdout, page.Wrap("  ", o.String()))
	}
	fmt.Fprintln(os.Stderr, page.Safe(strings.Join(append(slices.Clone(results.Remarks),
		"The feedback is up to date. To put the grade in a sheet, run 'warpstep grade' with --sheet again."), "\n")))
	return nil
}
