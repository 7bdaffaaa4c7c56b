package probe

import (
	"context"
	"fmt"
	"math"

	"warpstep/sim/access"
	"warpstep/sim/device"
)

// Trace records the launch's window; arrays are all the device's allocations. Only
// the window's block runs, and no further than it must.
func (p *Prober) Trace(ctx context.Context, launch device.Launch, arrays []access.Array) (*device.Result, error) {
	window := *launch.Trace
	if window.Skip < 0 || window.Steps < 0 {
		return nil, fmt.Errorf("the window %+v is negative", window)
	}
	return p.observe(launch, arrays, func(s *session) (*device.Result, error) {
		skip, steps := min(window.Skip, math.MaxInt32), min(window.Steps, p.Budget/s.warps)
		c := control{skip: uint32(skip), steps: uint32(steps), fullAt: uint32(skip + steps), stopAtFull: uint32(s.warps)}
		err := s.run(ctx, []int{window.Block}, c)
		if err != nil {
			return nil, err
		}
		trace := &access.Trace{Warps: make([]access.WarpTrace, s.warps)}
		for warp, q := range s.queues {
			ran := int(q.requests)
			accesses, err := s.accesses(warp*steps, min(max(ran-skip, 0), steps))
			if err != nil {
				return nil, err
			}
			trace.Warps[warp] = access.WarpTrace{Accesses: accesses, More: ran > skip+steps, Ran: ran, Barriers: int(q.skippedBarriers)}
			trace.Warps[warp].PairCopies()
		}
		trace.Arrays, err = s.arraysSeen()
		return &device.Result{Trace: trace}, err
	})
}

func (s *session) accesses(slot, count int) ([]access.Access, error) {
	if count == 0 {
		return nil, nil
	}
	records := make([]record, count)
	if err := s.read(records, slot); err != nil {
		return nil, err
	}
	accesses := make([]access.Access, count)
	for i := range records {
		if err := s.decoder.decode(&records[i], &accesses[i]); err != nil {
			return nil, err
		}
	}
	return accesses, nil
}
