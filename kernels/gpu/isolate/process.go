//go:build linux && cgo

package isolate

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// process is the parent's hold on the child.
type process struct {
	life   context.Context // its end kills the child
	kill   context.CancelFunc
	reaped chan struct{}
	fate   string // how the child ended, once it is reaped

	client  *rpc.Client
	service string // whose methods are called
	lost    error  // wrapped once the child is gone
	window  []byte
}

func start(ctx context.Context, service string, lost error) (_ *process, err error) {
	if !mainCalled {
		return nil, errors.New("isolate.Main was not called")
	}
	windowFile, err := newWindow()
	if err != nil {
		return nil, err
	}
	defer windowFile.Close()
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(sockets[0]), "socket"), os.NewFile(uintptr(sockets[1]), "socket")
	defer theirs.Close()

	p := &process{client: rpc.NewClient(ours), service: service, lost: lost, reaped: make(chan struct{})}
	p.life, p.kill = context.WithCancel(ctx)
	if p.window, err = mapWindow(windowFile); err == nil {
		err = p.spawn(theirs, windowFile)
	}
	if err != nil {
		close(p.reaped)
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func newWindow() (*os.File, error) {
	fd, err := unix.MemfdCreate("window", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "window"), unix.Ftruncate(fd, windowBytes)
}

func (p *process) spawn(socket, window *os.File) error {
	// This path holds even after the program's file is replaced, as "go run" does.
	cmd := exec.CommandContext(p.life, "/proc/self/exe")
	cmd.Env = append(os.Environ(), childVariable+"=1")
	cmd.ExtraFiles = []*os.File{socket, window}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the parent to act on
	var stderr strings.Builder
	cmd.Stderr = &stderr
	if _, err := cmd.StdinPipe(); err != nil { // open until Wait
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		defer close(p.reaped)
		p.fate = fmt.Sprint(cmd.Wait())
		if said, _, _ := strings.Cut(stderr.String(), "\n"); said != "" {
			p.fate = fmt.Sprintf("%s, %q", p.fate, said)
		}
	}()
	return nil
}

// call asks the child, and kills it if the context ends first.
func (p *process) call(ctx context.Context, method string, args, reply any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if p.life.Err() != nil {
		return p.lost
	}
	defer context.AfterFunc(ctx, p.kill)()
	err := p.client.Call(p.service+"."+method, args, reply)
	if sent, ok := errors.AsType[rpc.ServerError](err); ok {
		return decodeError(sent)
	}
	if err == nil {
		return nil
	}
	cancelled := p.life.Err()
	p.stop()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case cancelled != nil:
		return cancelled
	}
	return fmt.Errorf("%w: its process ended (%s)", p.lost, p.fate)
}

// ask is for calls that only the end of the device's own context cancels.
func (p *process) ask(method string, args, reply any) error {
	return p.call(context.Background(), method, args, reply)
}

// release gives something back to the child. One that has ended holds nothing.
func (p *process) release(method string, what any) error {
	if err := p.ask(method, what, new(nothing)); p.life.Err() == nil {
		return err
	}
	return nil
}

func (p *process) stop() {
	p.kill()
	<-p.reaped
}

// Close ends the child, which frees all that it held on the GPU.
func (p *process) Close() error {
	p.stop()
	_ = p.client.Close() // its only error is to be closed twice
	window := p.window
	if p.window = nil; window == nil {
		return nil
	}
	return unix.Munmap(window)
}
