// Package sandbox runs a process that handles other people's code. It can read
// only the system and the folders that it is given, write only its scratch
// folder, and open no socket, and it is held to limits on time, memory and processes.
//
// The program starts itself again as a helper, which drops its privileges and then
// becomes the process. So main, and any TestMain, must call Main first.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// Route is the mechanisms that isolate a process. Its zero value is nothing.
type Route struct {
	Landlock bool `json:"landlock"`
	// OwnUser runs it as an unprivileged user whom no other process shares.
	OwnUser bool `json:"own_user"`
}

func (r Route) String() string {
	switch {
	case r.Landlock && r.OwnUser:
		return "Landlock and an unprivileged user"
	case r.Landlock:
		return "Landlock"
	case r.OwnUser:
		return "an unprivileged user"
	}
	return "nothing"
}

// Policy is what a process may do.
type Policy struct {
	Route Route
	// Scratch is the folder that it starts in, and the only one that it may write.
	Scratch string
	// Readable are the folders that it may read, besides the system's.
	Readable []string
	// Secrets must be out of its reach. It does not start if one is not.
	Secrets []string
	Limits  Limits
}

// Limits hold for the process and all that it starts, together. With no route,
// only the time is held.
type Limits struct {
	Time        time.Duration // of the processor
	MemoryBytes int64
	Threads     int
	FileBytes   int64 // of each file
}

// wallClockFactor is how many times its processor time a process may take in wall-clock time,
// which also runs while a busy machine does other work.
const wallClockFactor = 4

// Process is what to run. A stream that is nil is the null device.
type Process struct {
	Path           string // empty for this very program
	Args, Env      []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// The reasons for which a process is ended.
var (
	ErrTime    = errors.New("it passed the time limit")
	ErrMemory  = errors.New("it passed the memory limit")
	ErrThreads = errors.New("it passed the limit on processes and threads")
)

// Run runs a process to its end. With a route, it leaves none of its children behind.
// It gives an *exec.ExitError, one of this package's errors, or the context's.
func Run(ctx context.Context, policy Policy, p Process) error {
	ctx, cancel := context.WithTimeoutCause(ctx, wallClockFactor*policy.Limits.Time, ErrTime)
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
		err = runSandboxed(cmd, policy, p.Path == "")
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
