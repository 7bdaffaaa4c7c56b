//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

var errNeedsLinux = errors.New("confinement needs Linux")

// Main does nothing, since no helper is ever started.
func Main() {}

// Mechanisms lists the mechanisms worth trying, the strongest first, or says why there is none.
func Mechanisms() ([]Mechanism, error) { return nil, errNeedsLinux }

// MakeUndumpable does nothing, since nothing is confined.
func MakeUndumpable() error { return nil }

func runSandboxed(*exec.Cmd, Policy, bool) error { return errNeedsLinux }
