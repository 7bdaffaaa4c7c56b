package program

import (
	"context"
	"errors"
	"time"

	"warpstep/kernels/launch"
	"warpstep/sim/device"
)

// checker is the simulator beside a GPU. It holds the same memory at the same
// addresses, and runs launches, or some of their blocks, before the GPU does.
type checker struct {
	device.Device
	full  bool // the program's memory does not fit, so nothing more is checked
	stale bool // the GPU has run blocks that it has not

	tensorMaps map[string][]byte // its own encodings, by the GPU's
	onRepeats  time.Duration     // spent on watching kernels after their first launch
}

// mirror repeats a change that was made on the GPU, if there is a checker.
func (c *checker) mirror(change func(device.Device) error) error {
	if c == nil || c.full {
		return nil
	}
	return change(c.Device)
}

func (c *checker) alloc(a *allocation) {
	if c.full {
		return
	}
	at, err := c.Alloc(device.Buffer{Name: a.name, Bytes: a.bytes, Address: a.at})
	a.checkedAt, c.full = at, err != nil
}

func (c *checker) free(a *allocation) {
	_ = c.mirror(func(d device.Device) error { return d.Free(a.checkedAt) }) // it is the start of an allocation
}

// inChecker makes a launch in the simulator beside the GPU, on the memory that the GPU holds.
func (s *session) inChecker(l launching) launch.Launcher {
	return func(ctx context.Context, request device.Launch) (*device.Result, error) {
		if s.checker.full {
			return nil, device.ErrOutOfMemory
		}
		l := l
		l.Launch = s.checker.forSimulator(l.Launch)
		own := s.memory.on(l, func(a *allocation) device.Ptr { return a.checkedAt })
		request.Args, request.Footprints = own.Args, own.Footprints
		s.refreshChecker()
		s.checker.stale = true // until the launch turns out to have run whole
		return l.module.checked.Launch(ctx, request)
	}
}

// refreshChecker copies the GPU's memory, all of which then counts as written.
func (s *session) refreshChecker() {
	if !s.checker.stale {
		return
	}
	s.checker.stale = false
	for _, a := range s.memory.live() {
		if a.at != 0 {
			data := make([]byte, a.bytes)
			s.failed(errors.Join(s.device.Read(data, a.at), s.checker.Write(a.checkedAt, data)))
		}
	}
}
