package sandbox

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"time"
)

// Run runs a process to its end. With a route, it leaves none of its children behind.
// It gives an *exec.ExitError, one of this package's errors, or the context's.
func Run(ctx context.Context, policy Policy, p Process) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience*policy.Limits.Time, ErrTime)
	defer cancel()
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, cmp.Or(p.Path, self), p.Args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = policy.Scratch, p.Env, time.Second
	cmd.Stdin, cmd.Stdout, cmd.Stderr = p.Stdin, p.Stdout, p.Stderr
	if policy.Route == (Route{}) {
		err = cmd.Run()
	} else {
		err = runConfined(cmd, policy, p.Path == "")
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
