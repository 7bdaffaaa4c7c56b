package main

import (
	"os"
	"runtime"

	"github.com/spf13/cobra"

	"warpstep/cmd/warpstep/internal/doctor"
)

func newDoctorCommand(env *environment) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Show what works on this computer, and what to install",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			progress := startProgress("trying the compiler, MPI and the GPU")
			found := doctor.Examine(cmd.Context(), doctor.Identify(runtime.GOOS, os.DirFS("/")), env.compiler)
			if progress.stop(); cmd.Context().Err() != nil {
				return cmd.Context().Err()
			}
			return out.write(found, found.WriteText)
		},
	}
	out.register(cmd)
	return cmd
}
