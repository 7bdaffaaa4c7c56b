//go:build !unix

package scratch

import "os/exec"

// Windows has neither the shell nor the process groups. Files are compiled under WSL there.

func removeAfterUs(string) (dismiss func(), err error) { return func() {}, nil }

// Run runs a command from exec.CommandContext.
func Run(cmd *exec.Cmd) error { return cmd.Run() }
