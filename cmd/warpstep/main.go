// Warpstep teaches GPU programming by stepping through the generations of a
// matrix-multiply kernel, on a GPU or in its own simulator.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"warpstep/kernels/gpu/isolate"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/run/page"
	"warpstep/lessons/grading/grade"
)

// The exit statuses.
const (
	exitOK          = 0
	exitFault       = 1 // the user's code is at fault
	exitUnjudged    = 2
	exitInterrupted = 130 // as a shell reports SIGINT
	exitClosedPipe  = 141 // and SIGPIPE
)

// A command that has already reported returns one of these, to set the exit
// status without a further message. Any other error is printed, and exits with 2.
var (
	errFault    = errors.New("the kernel is at fault")
	errUnjudged = errors.New("the kernel could not be judged")
)

// exitError is a program's own exit status, to be passed on.
type exitError int

func (e exitError) Error() string { return fmt.Sprint("exit status ", int(e)) }

func main() {
	isolate.Main()
	mpi.Main()
	grade.Main()
	os.Exit(execute())
}

func execute() int {
	endings := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		endings = append(endings, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), endings...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C does not wait for us
	// A closed pipe then fails a write, and does not kill us before we have saved and tidied up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	err := newRootCommand().ExecuteContext(ctx)
	if err != nil && ctx.Err() != nil {
		complain(errors.New("interrupted"))
		return exitInterrupted
	}
	status := exitStatus(err)
	switch {
	case errors.Is(stdout.err, syscall.EPIPE): // the reader has all that it wanted
		return exitClosedPipe
	case stdout.err != nil:
		complain(fmt.Errorf("the results are not whole: %w", stdout.err))
		return exitUnjudged
	}
	return status
}

// exitStatus also prints an error that nothing has reported yet.
func exitStatus(err error) int {
	passedOn, isPassedOn := errors.AsType[exitError](err)
	switch {
	case err == nil:
		return exitOK
	case isPassedOn:
		return int(passedOn)
	case errors.Is(err, errFault):
		return exitFault
	case !errors.Is(err, errUnjudged):
		complain(err)
	}
	return exitUnjudged
}

func complain(err error) { fmt.Fprintln(os.Stderr, "warpstep:", page.Safe(err.Error())) }
