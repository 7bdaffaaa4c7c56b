//go:build linux && cgo

package isolate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/rpc"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"warpstep/kernels/scratch"
)

// The child is this program, started with a service's name in serviceVariable. It answers
// net/rpc calls on a socket, and bulk data passes through a window of shared memory.
const (
	serviceVariable = "WARPSTEP_GPU_PROCESS"
	socketFD        = 3
	windowFD        = 4
)

// WindowBytes is the size of the shared memory.
const WindowBytes = 4 << 20

// Service is a driver's interface, served by a child process.
type Service struct {
	Name string
	// NewServer makes the receiver for net/rpc, in the child. Its methods pass their errors through EncodeError.
	NewServer func(window []byte) any
	Sentinels []error // errors.Is still finds these in the parent
	ErrLost   error   // calls wrap it once the child has ended
}

var (
	services   = map[string]*Service{}
	sentinels  []error // of every service
	mainCalled bool
)

// Register must be called while packages are initialized, so that the parent and the child agree.
func Register(s Service) *Service {
	services[s.Name], sentinels = &s, append(sentinels, s.Sentinels...)
	return &s
}

// Main must be the first call in a program, or a TestMain, that starts a service. In the
// child process it serves the parent and never returns.
func Main() {
	mainCalled = true
	service := services[os.Getenv(serviceVariable)]
	if service == nil {
		return
	}
	// Standard input ends when the parent does, however it dies.
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	window, err := mapWindow(os.NewFile(windowFD, "window"))
	if err == nil {
		err = rpc.RegisterName(service.Name, service.NewServer(window))
	}
	if err != nil {
		log.Fatal(err)
	}
	rpc.ServeConn(os.NewFile(socketFD, "socket"))
	os.Exit(0)
}

// Process is a running child, as its parent sees it.
type Process struct {
	Window []byte // the same memory as the server's

	service    *Service
	client     *rpc.Client
	life       context.Context // its end kills the child
	kill       context.CancelFunc
	reaped     chan struct{}
	exitReason string // set once it is reaped
}

// Start starts a child, which ends when it is closed, or with the context.
func (s *Service) Start(ctx context.Context) (*Process, error) {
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

	p := &Process{service: s, client: rpc.NewClient(ours), reaped: make(chan struct{})}
	p.life, p.kill = context.WithCancel(ctx)
	if p.Window, err = mapWindow(windowFile); err == nil {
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
	return os.NewFile(uintptr(fd), "window"), unix.Ftruncate(fd, WindowBytes)
}

func mapWindow(file *os.File) ([]byte, error) {
	return unix.Mmap(int(file.Fd()), 0, WindowBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
}

func (p *Process) spawn(socket, window *os.File) error {
	// This path holds even after the program's file is replaced, as "go run" does.
	cmd := exec.CommandContext(p.life, "/proc/self/exe")
	cmd.Env = append(os.Environ(), serviceVariable+"="+p.service.Name)
	cmd.ExtraFiles = []*os.File{socket, window}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the parent to act on
	stderr := scratch.LimitedBuffer{Limit: 4 << 10}
	cmd.Stderr = &stderr
	if _, err := cmd.StdinPipe(); err != nil { // open until Wait
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		defer close(p.reaped)
		p.exitReason = fmt.Sprint(cmd.Wait())
		if firstLine, _, _ := strings.Cut(string(stderr.Bytes), "\n"); firstLine != "" {
			p.exitReason = fmt.Sprintf("%s, %q", p.exitReason, firstLine)
		}
	}()
	return nil
}

// Call runs a method of the server, and kills it if the context ends first.
func (p *Process) Call(ctx context.Context, method string, args, reply any) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if p.life.Err() != nil {
		return p.service.ErrLost
	}
	defer context.AfterFunc(ctx, p.kill)()
	err := p.client.Call(p.service.Name+"."+method, args, reply)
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
	return fmt.Errorf("%w: its process ended (%s)", p.service.ErrLost, p.exitReason)
}

func (p *Process) stop() {
	p.kill()
	<-p.reaped
}

// Close ends the child, which frees all that it held on the GPU.
func (p *Process) Close() error {
	p.stop()
	_ = p.client.Close() // its only error is to be closed twice
	window := p.Window
	if p.Window = nil; window == nil {
		return nil
	}
	return unix.Munmap(window)
}

// EncodeError prepares an error for the parent. net/rpc carries only its text, so the
// text starts with the index of the sentinel that it wraps.
func EncodeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%d %w", slices.IndexFunc(sentinels, func(s error) bool { return errors.Is(err, s) }), err)
}

type childError struct {
	text     string
	sentinel error
}

func (e childError) Error() string { return e.text }
func (e childError) Unwrap() error { return e.sentinel }

func decodeError(sent rpc.ServerError) error {
	number, text, _ := strings.Cut(string(sent), " ")
	decoded := childError{text: text}
	if index, err := strconv.Atoi(number); err == nil && index >= 0 {
		decoded.sentinel = sentinels[index]
	}
	return decoded
}
