package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"warpstep/kernels/toolchain"
	"warpstep/sim/card"
)

// environment is what every command is given.
type environment struct {
	compiler toolchain.Choice
	card     card.Profile // that the simulator stands for
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "warpstep",
		Short: "Learn GPU programming by watching each warp of a matrix multiply",
		Long: "Warpstep teaches GPU programming through the generations of a matrix-multiply\n" +
			"kernel. With no command, it opens the course. Without a GPU, kernels run in its\nsimulator.\n\n" +
			"The exit status is 0 if all is well, 1 if your code is at fault, and 2 if it\ncould not be judged.",
		Example:           "  warpstep\n  warpstep run mine.cu\n  warpstep doctor",
		Version:           describeBuild(),
		DisableAutoGenTag: true,
		SilenceErrors:     true,
		SilenceUsage:      true,
	}
	root.SetOut(stdout)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'", err, cmd.CommandPath())
	})
	env := &environment{card: card.H100()}
	root.PersistentFlags().StringVar((*string)(&env.compiler), "compiler", "", "compile with `NAME`: nvcc, clang or a path (default nvcc if installed)")
	root.AddCommand(
		newDemoCommand(env),
		withHetero(env, newRunCommand(env)),
		newViewCommand(env),
		withHetero(env, newBenchCommand(env)),
		newInitCommand(),
		newGradeCommand(env),
		newAssignmentCommand(env),
		newDoctorCommand(env),
		newTuneCommand(env),
		newManualCommand(),
	)
	openCourseFrom(root, env)
	for _, cmd := range allCommands(root) {
		addCompletions(cmd)
		explainArgs(cmd)
	}
	return root
}

func allCommands(root *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{root}
	for _, child := range root.Commands() {
		all = append(all, allCommands(child)...)
	}
	return all
}

// explainArgs adds the usage to a complaint about arguments, which may only count them.
func explainArgs(cmd *cobra.Command) {
	check := cmd.Args
	if check == nil {
		return
	}
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return fmt.Errorf("%w\nUsage: %s", err, cmd.UseLine())
		}
		return nil
	}
}
