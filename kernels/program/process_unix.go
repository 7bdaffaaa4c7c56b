//go:build unix

package program

import (
	"cmp"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"warpstep/kernels/scratch"
)

// Supported is nil, since this system can run whole programs.
func Supported() error { return nil }

// writeExecutable keeps other goroutines from forking meanwhile. Their children
// would hold the file open for writing, and it could not be run.
func writeExecutable(path string, contents []byte) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return scratch.Unusable(os.WriteFile(path, contents, 0o700))
}

func mapWindow(file *os.File) (window []byte, unmap func(), err error) {
	// Were it left sparse, a full disk would show only later, as a SIGBUS.
	if _, err := file.Write(make([]byte, windowBytes)); err != nil {
		return nil, nil, scratch.Unusable(err)
	}
	window, err = unix.Mmap(int(file.Fd()), 0, windowBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	return window, func() { _ = unix.Munmap(window) }, err // it fails only for what is not mapped
}

func signalOf(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return cmp.Or(unix.SignalName(status.Signal()), status.Signal().String())
	}
	return ""
}
