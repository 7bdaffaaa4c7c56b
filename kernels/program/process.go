package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"warpstep/kernels/run/load"
	"warpstep/kernels/scratch"
)

// child is the process of the program's host code. It stays in our process
// group, since it may read the terminal.
type child struct {
	*channel
	cmd     *exec.Cmd
	cleanUp []func() error
}

// ending is how the process ended.
type ending struct {
	status int
	signal string // "SIGSEGV", if one ended it
}

func start(ctx context.Context, p *load.Program, options Options) (_ *child, err error) {
	c := new(child)
	defer func() {
		if err != nil {
			err = errors.Join(err, c.release())
		}
	}()
	dir, remove, err := scratch.Folder()
	if err != nil {
		return nil, err
	}
	c.cleanUp = append(c.cleanUp, func() error { remove(); return nil })
	path := filepath.Join(dir, "program")
	if err := writeExecutable(path, p.Executable); err != nil {
		return nil, err
	}
	c.cmd = exec.CommandContext(ctx, path, options.Args...)
	c.cmd.Args[0] = strings.TrimSuffix(p.Target.Name, filepath.Ext(p.Target.Name))
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr = options.Stdin, options.Stdout, options.Stderr
	c.cmd.WaitDelay = time.Second
	defer func() {
		for _, theirs := range c.cmd.ExtraFiles[:min(len(c.cmd.ExtraFiles), channelFiles)] {
			theirs.Close()
		}
	}()
	if err := c.connect(dir); err != nil {
		return nil, err
	}
	options.Extension.passOn(c.cmd)
	// A process that the program forked may hold the pipe open after it is killed.
	stop := context.AfterFunc(ctx, func() { c.calls.Close() })
	c.cleanUp = append(c.cleanUp, func() error { stop(); return nil })
	if err = c.cmd.Start(); errors.Is(err, os.ErrPermission) {
		err = fmt.Errorf("the system lets no program run from %s: set TMPDIR to another folder", os.TempDir())
	}
	return c, err
}

// channelFiles is how many descriptors connect opens.
const channelFiles = 4

// connect opens the descriptors that runtime/channel.cpp expects, in its order.
func (c *child) connect(dir string) error {
	calls, err := c.pipe(true)
	if err != nil {
		return err
	}
	commands, err := c.pipe(false)
	if err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(dir, "window"))
	if err != nil {
		return scratch.Unusable(err)
	}
	c.cmd.ExtraFiles = append(c.cmd.ExtraFiles, file)
	window, unmap, err := mapWindow(file)
	if err != nil {
		return err
	}
	c.channel, c.cleanUp = newChannel(calls, commands, window), append(c.cleanUp, unmap)
	_, err = c.pipe(false) // its end tells the child that we have died
	return err
}

// pipe hands one end to the child, and returns the other.
func (c *child) pipe(childWrites bool) (*os.File, error) {
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if childWrites {
		theirs, ours = ours, theirs
	}
	c.cmd.ExtraFiles = append(c.cmd.ExtraFiles, theirs)
	c.cleanUp = append(c.cleanUp, func() error { ours.Close(); return nil })
	return ours, nil
}

func (c *child) wait() (ending, error) {
	err := c.cmd.Wait()
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	return ending{c.cmd.ProcessState.ExitCode(), signalOf(c.cmd.ProcessState)}, errors.Join(err, c.release())
}

func (c *child) release() (err error) {
	for _, step := range c.cleanUp {
		err = errors.Join(err, step())
	}
	return err
}
