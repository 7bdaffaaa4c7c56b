package program

import (
	"context"
	"errors"
	"slices"
	"time"

	"warpstep/kernels/run"
	"warpstep/sim/device"
	"warpstep/sim/finding"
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

// Checking and counting take far longer than a launch does on a GPU. The first
// launch of each kernel gets both. Later ones do while that stays cheap.
const (
	checkTime    = 650 * time.Millisecond // for each of up to three tries
	cheapWatch   = 100 * time.Millisecond
	repeatsTime  = 5 * time.Second
	wholeThreads = 1 << 20 // the most that are worth trying to check whole
)

func (s *session) executeOnGPU(l launching) (simulated, measured *device.Result) {
	c, started := s.checker, time.Now()
	watched := l.launches == 0 || c.onRepeats < repeatsTime && (l.launches == 1 || l.watchTime < cheapWatch)
	if watched && !c.full {
		s.options.Progress(run.Progress{Stage: "checking " + l.name + " in the simulator"})
		simulated = s.check(l)
	}
	c.stale = c.stale || simulated == nil || simulated.Profile == nil || simulated.Profile.Sampled()
	if s.err != nil || simulated != nil && hangs(simulated) {
		return simulated, nil
	}
	s.options.Progress(run.Progress{Stage: "running " + l.name + " on the GPU"})
	request := s.memory.on(l, func(a *allocation) device.Ptr { return a.at })
	request.Count = watched && faultOf(simulated) == success
	measured, err := l.module.loaded.Launch(s.ctx, request)
	if s.failed(err) {
		return nil, nil
	}
	if s.clock.work(measured.Elapsed); watched && l.launches > 0 {
		l.watchTime = time.Since(started)
		c.onRepeats += l.watchTime
	}
	return simulated, measured
}

// hangs reports whether the checks found a reason to keep a launch off the GPU.
func hangs(checked *device.Result) bool {
	return checked.Stopped && slices.ContainsFunc(checked.Findings, func(f finding.Finding) bool {
		return f.Kind == finding.Limit || f.Kind == finding.Barrier
	})
}

// check simulates as many blocks as there is time for, or gives nil.
func (s *session) check(l launching) *device.Result {
	l.Launch = s.checker.forSimulator(l.Launch)
	request := s.forChecks(s.memory.on(l, func(a *allocation) device.Ptr { return a.checkedAt }))
	tries := [][]int{nil, device.SampleBlocks(l.Grid, run.SampledBlocks), device.SampleBlocks(l.Grid, 2)}
	if l.Grid.Count() > wholeThreads/l.Block.Count() {
		tries = tries[1:]
	}
	for _, request.Sample = range tries {
		if s.refreshChecker(); s.err != nil {
			return nil
		}
		ctx, cancel := context.WithTimeout(s.ctx, checkTime)
		result, err := l.module.checked.Launch(ctx, request)
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			s.failed(err)
			return result
		}
		s.checker.stale = true
	}
	return nil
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
