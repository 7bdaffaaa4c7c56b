// Package scratch gives temporary folders and helper processes that do not outlive
// warpstep, even when it is killed and so runs no deferred call.
package scratch

import (
	"errors"
	"fmt"
	"os"
)

// Folder makes an empty folder, which lasts until remove is called.
func Folder() (path string, remove func(), err error) {
	if path, err = os.MkdirTemp("", "warpstep-"); err != nil {
		return "", nil, Unusable(err)
	}
	dismiss, err := removeAfterUs(path)
	if err != nil {
		return "", nil, errors.Join(err, os.Remove(path))
	}
	return path, func() { _ = os.RemoveAll(path); dismiss() }, nil
}

// Unusable words a failure to make or run a temporary file. It is nil for nil.
func Unusable(err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok { // its path is gone by the time that anybody reads this
		return Unusable(failed.Err)
	}
	return fmt.Errorf("cannot use the temporary folder %s: %w; make room there, or set TMPDIR to another", os.TempDir(), err)
}

// LimitedBuffer keeps the start of a process's output, and drops the rest without an error.
type LimitedBuffer struct {
	Bytes  []byte
	Limit  int
	OnFull func() // optional
}

func (b *LimitedBuffer) Write(p []byte) (int, error) {
	b.Bytes = append(b.Bytes, p[:min(len(p), b.Limit-len(b.Bytes))]...)
	if len(b.Bytes) == b.Limit && b.OnFull != nil {
		b.OnFull()
	}
	return len(p), nil
}
