//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

var errNeedsLinux = errors.New("confinement needs Linux")

// Main does nothing, since no helper is ever started.
func Main() {}

// Routes lists the routes worth trying, the strongest first, or says why there is none.
func Routes() ([]Route, error) { return nil, errNeedsLinux }

// Shield does nothing, since nothing is confined.
func Shield() error { return nil }

func runSandboxed(*exec.Cmd, Policy, bool) error { return errNeedsLinux }
