package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"warpstep/kernels/run/page"
	"warpstep/lessons/exercise"
	"warpstep/lessons/grading/assignment"
)

func newInitCommand() *cobra.Command {
	var reset string
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write the exercises",
		Long:  "Write the exercises into DIR (default " + exercise.DefaultDir + "). A file that is there already\nis left alone.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			folder := exercise.Find()
			if len(args) > 0 {
				folder = exercise.Folder(args[0])
			}
			if reset != "" {
				return resetExercise(folder, reset)
			}
			return writeExercises(folder)
		},
	}
	cmd.Flags().StringVar(&reset, "reset", "", "start the exercise `NAME` afresh, keeping your file as a backup")
	return cmd
}

func writeExercises(folder exercise.Folder) error {
	all, err := exercise.All()
	if err != nil {
		return err
	}
	var list strings.Builder // printed last, since a closed pipe ends the program
	for _, a := range all {
		written, err := folder.Start(a)
		if err != nil {
			return err
		}
		done := "kept"
		if written {
			done = "wrote"
		}
		fmt.Fprintln(&list, page.Table{Gap: " ", Widths: []int{-6, -18}}.Row(done, a.File, a.Title))
	}
	_, err = fmt.Fprintf(stdout, "%s\nThey are in %s. There, run warpstep for the lessons, or grade one:\n  warpstep grade %s %s\n", &list, page.Safe(string(folder)), all[0].Name, all[0].File)
	return err
}

func resetExercise(folder exercise.Folder, name string) error {
	a, err := assignment.Builtin(strings.TrimSuffix(name, ".cu"))
	if err != nil {
		return err
	}
	backup, err := folder.Reset(a)
	if backup != "" {
		fmt.Fprintf(stdout, "Your work is kept as %s.\n", page.Safe(backup))
	}
	if err == nil {
		fmt.Fprintf(stdout, "Wrote %s afresh.\n", page.Safe(folder.Path(a)))
	}
	return err
}
