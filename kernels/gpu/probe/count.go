package probe

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

const (
	pilotBlocks      = 2       // the first and the last show how many records a block writes
	maxCountedBlocks = 1 << 18 // counted in one launch
	chunkRecords     = 1 << 13 // read and priced at a time
)

// Count profiles a launch, and leaves memory as it found it; arrays are all the
// device's allocations. If the records of every block would pass the budget, it
// counts a sample. The result has no Profile if those of a single block would.
func (p *Prober) Count(ctx context.Context, launch device.Launch, arrays []access.Array) (*device.Result, error) {
	return p.observe(launch, arrays, func(s *session) (*device.Result, error) {
		blocks, err := s.recordBlocks(ctx, p.Budget)
		if err != nil || blocks == 0 {
			return &device.Result{}, err
		}
		tallies, err := s.tallyRecords(ctx)
		return &device.Result{Profile: &access.Profile{Blocks: launch.Grid.Count(), CountedBlocks: blocks, Tallies: tallies}}, err
	})
}

// recordBlocks records as many blocks as fit in maxRecords. A pilot run, which records nothing,
// shows how long a queue must be. Warps may differ, so a run that overflows one is
// tried again with longer queues.
func (s *session) recordBlocks(ctx context.Context, maxRecords int) (blocks int, err error) {
	restore, err := s.saveMemory()
	if err != nil {
		return 0, err
	}
	wanted := min(s.launch.Grid.Count(), maxCountedBlocks)
	choose := func(n int) []int { return device.SampleBlocks(s.launch.Grid, n) }
	if sample := s.launch.Sample; len(sample) > 0 {
		wanted, choose = len(sample), func(n int) []int { return sample[:n] }
	}
	blocks, steps := min(wanted, pilotBlocks), 0
	for runs := 0; blocks > 0; blocks = blocksWithinBudget(wanted, steps*s.warps, maxRecords) {
		err := s.run(ctx, choose(blocks), control{steps: uint32(steps), fullAt: uint32(maxRecords / s.warps), stopAtFull: 1})
		if errors.Is(err, device.ErrOutOfMemory) && runs > 0 {
			maxRecords = blocks * steps * s.warps / 2
			continue
		}
		if err == nil {
			err = restore()
		}
		if err != nil {
			return 0, err
		}
		longest := int(slices.MaxFunc(s.queues, func(a, b queue) int { return cmp.Compare(a.requests, b.requests) }).requests)
		if runs > 0 && longest <= steps {
			return blocks, nil
		}
		// The slack grows, for kernels that make other requests each time they run.
		steps = max(longest+runs*longest/8, 1)
		runs++
	}
	return 0, nil
}

// blocksWithinBudget is how many blocks to record. An exact count is worth the whole budget,
// but a sample gains little from being twice as large and taking twice as long.
func blocksWithinBudget(wanted, recordsEach, maxRecords int) int {
	fit := maxRecords / recordsEach
	if wanted <= fit {
		return wanted
	}
	return (fit + 1) / 2
}

// saveMemory returns a function that puts global memory back as it is now.
func (s *session) saveMemory() (restore func() error, err error) {
	saved := map[device.Ptr][]byte{}
	for _, array := range s.arrays {
		saved[device.Ptr(array.Base)] = make([]byte, array.Bytes)
	}
	for _, v := range s.variables {
		if v.Space == ptx.Global { // the kernel may have been given its address
			saved[v.original] = make([]byte, v.Bytes)
		}
	}
	for at, contents := range saved {
		err = errors.Join(err, s.device.Read(contents, at))
	}
	return func() (err error) {
		for at, contents := range saved {
			err = errors.Join(err, s.device.Write(at, contents))
		}
		return err
	}, err
}

// tallyRecords reads the records a chunk at a time, while the other cores tally them.
func (s *session) tallyRecords(ctx context.Context) ([]access.Tally, error) {
	arrays, err := s.arraysSeen()
	if err != nil {
		return nil, err
	}
	steps := int(s.control.steps)
	records := len(s.queues) * steps
	chunks := arith.Ceil(records, chunkRecords)
	idle := make(chan *worker, min(runtime.GOMAXPROCS(0)+1, chunks))
	for range cap(idle) {
		idle <- &worker{decoder: s.decoder, names: access.Trace{Arrays: arrays}, totals: access.Accumulator{}}
	}
	workers, ctx := errgroup.WithContext(ctx)
	for done := 0; done < records && err == nil; done += chunkRecords {
		w := <-idle
		// A chunk comes with a record more at each end, which may be the rest of a copy.
		first, end := max(done-1, 0), min(done+chunkRecords, records)
		chunk := w.chunk[:min(end+1, records)-first]
		if err = errors.Join(ctx.Err(), s.read(chunk, first)); err == nil {
			workers.Go(func() error {
				defer func() { idle <- w }()
				return w.add(chunk, done-first, end-first, func(i int) bool { return (first+i)%steps < int(s.queues[(first+i)/steps].requests) })
			})
		}
	}
	if err := errors.Join(workers.Wait(), err); err != nil {
		return nil, err
	}
	close(idle)
	var tallies []access.Tally
	for w := range idle {
		tallies = append(tallies, w.totals.Tallies()...)
	}
	return access.Merged(tallies), nil
}

// worker is one core's running totals, and its buffer for records.
type worker struct {
	decoder decoder
	names   access.Trace
	totals  access.Accumulator
	chunk   [chunkRecords + 2]record
}

// add tallies the records from first to end that were written: a warp need not fill its queue.
func (w *worker) add(records []record, first, end int, written func(int) bool) error {
	var pair [2]access.Access
	for i := range len(records) + 1 {
		before, now := &pair[(i+1)%2], &pair[i%2]
		if now.Site, now.Other = nil, nil; i < len(records) && written(i) {
			if err := w.decoder.decode(&records[i], now); err != nil {
				return err
			}
		}
		if before.Site != nil && now.Site != nil {
			access.Pair(before, now)
		}
		if first < i && i <= end && before.Site != nil && before.Site.Op != access.Barrier {
			w.totals.Count(before, w.names.ArrayAt(before.Space, before.Addr[before.Mask.First()]), 1)
		}
	}
	return nil
}
