package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"warpstep/kernels"
	"warpstep/lessons/assignment"
	"warpstep/visual/demo"
)

// addCompletions tells the shells what may follow each command and flag below cmd.
func addCompletions(cmd *cobra.Command) {
	cmd.ValidArgsFunction = argumentCompletion(cmd)
	for _, flags := range []*pflag.FlagSet{cmd.Flags(), cmd.PersistentFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			// It fails only for a flag that has a completion already.
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, flagCompletion(cmd, flag.Name))
		})
	}
	for _, child := range cmd.Commands() {
		addCompletions(child)
	}
}

func argumentCompletion(cmd *cobra.Command) cobra.CompletionFunc {
	switch cmd.Name() {
	case "run", "view":
		return firstThen(wordsOrFiles(kernels.Names()...), files)
	case "bench":
		return wordsOrFiles(kernels.Names()...)
	case "tune":
		return words(tunableNames()...)
	case "demo":
		return firstThen(words(demo.Topics()...), words())
	case "grade":
		return firstThen(wordsOrFiles(assignment.Names()...), files)
	case "check", "package":
		return firstThen(wordsOrFiles(assignment.Names()...), words())
	case "init", "new", "manual":
		return firstThen(folders, words())
	}
	return words()
}

func flagCompletion(cmd *cobra.Command, flag string) cobra.CompletionFunc {
	switch flag {
	case "on":
		return words("auto", "gpu", "sim")
	case "compiler":
		return wordsOrFiles("nvcc", "clang")
	case "precision":
		return words("fp32", "fp64")
	case "format":
		return words("text", "json", "csv", "junit", "gradescope", "prairielearn")
	case "for":
		return words("gradescope", "prairielearn")
	case "from", "reset":
		return words(assignment.Names()...)
	case "compare":
		return wordsOrFiles(kernels.Names()...)
	case "course", "include":
		return folders
	case "json", "csv", "sheet", "out", "program":
		return files
	case "size":
		if cmd.Name() == "bench" || cmd.Name() == "tune" {
			return words("standard")
		}
	case "kernel":
		if cmd.Parent() != cmd.Root() { // those of run and view are in the user's file
			return words(kernels.Names()...)
		}
	}
	return words()
}

var (
	files   = wordsOrFiles()
	folders = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
)

func words(choices ...string) cobra.CompletionFunc {
	return matching(choices, cobra.ShellCompDirectiveNoFileComp)
}

// wordsOrFiles leaves the shell to offer files where no word fits.
func wordsOrFiles(choices ...string) cobra.CompletionFunc {
	return matching(choices, cobra.ShellCompDirectiveDefault)
}

func matching(choices []string, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return slices.DeleteFunc(slices.Clone(choices), func(word string) bool { return !strings.HasPrefix(word, typed) }), directive
	}
}

func firstThen(first, others cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return first(cmd, args, typed)
		}
		return others(cmd, args, typed)
	}
}
