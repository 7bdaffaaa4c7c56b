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

// Mechanism is what isolates a process. Its zero value does not isolate it.
type Mechanism struct {
	Landlock bool `json:"landlock"`
	// OwnUser runs it as an unprivileged user whom no other process shares.
	OwnUser bool `json:"own_user"`
}

func (m Mechanism) String() string {
	switch {
	case m.Landlock && m.OwnUser:
		return "Landlock and an unprivileged user"
	case m.Landlock:
		return "Landlock"
	case m.OwnUser:
		return "an unprivileged user"
	}
	return "nothing"
}

// Policy is what a process may do.
type Policy struct {
	Mechanism Mechanism
	// Scratch is the folder that it starts in, and the only one that it may write.
	Scratch string
	// Readable are the folders that it may read, besides the system's.
	Readable []string
	// Secrets must be out of its reach. It does not start if one is not.
	Secrets []string
	Limits  Limits
}

// Limits hold for the process and all that it starts, together. With no mechanism,
// only the time is enforced.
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
	ErrTime    = errors.New("it exceeded the time limit")
	ErrMemory  = errors.New("it exceeded the memory limit")
	ErrThreads = errors.New("it exceeded the limit on processes and threads")
)

// Run runs a process to its end. With a mechanism, it leaves none of its children behind.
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
	if policy.Mechanism == (Mechanism{}) {
		err = cmd.Run()
	} else {
		err = runSandboxed(cmd, policy, p.Path == "")
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
