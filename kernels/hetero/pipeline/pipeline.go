package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"warpstep/kernels/gpu/stream"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// Pipeline is a plan with its buffers in place.
type Pipeline struct {
	work    Work
	plan    Plan
	workers []*worker
}

// worker is a device with its buffers.
type worker struct {
	stream.Device
	module          device.Module
	memory          device.Ptr // holds all its buffers
	inputs, outputs []buffer
}

// buffer is the same size on each side: pinned on the host, and on the device.
type buffer struct {
	host   []byte
	device device.Ptr
}

// Open gives each device so many input and output buffers. It allocates nothing
// else there, then or later.
func Open(w Work, plan Plan, buffers int, devices ...stream.Device) (*Pipeline, error) {
	p := &Pipeline{work: w, plan: plan}
	for _, d := range devices {
		s := &worker{Device: d}
		p.workers = append(p.workers, s)
		if err := s.open(w, plan, buffers); err != nil {
			return nil, errors.Join(err, p.Close())
		}
	}
	return p, nil
}

func (s *worker) open(w Work, plan Plan, buffers int) (err error) {
	if s.module, err = s.Load(ptx.NewCode(w.PTX())); err != nil {
		return err
	}
	if s.memory, err = s.Alloc(device.Buffer{Name: "the pipeline", Bytes: plan.DeviceBytes(w, buffers)}); err != nil {
		return err
	}
	next := s.memory
	add := func(list *[]buffer, bytes int) error {
		pinned, err := s.Pin(bytes)
		if err == nil {
			*list = append(*list, buffer{pinned, next})
			next += device.Ptr(Align(bytes))
		}
		return err
	}
	input, output := w.Bytes(plan.Slice)
	for i := 0; i < buffers && err == nil; i++ {
		err = errors.Join(add(&s.inputs, input), add(&s.outputs, output))
	}
	return err
}

// Close releases the buffers, but not the devices.
func (p *Pipeline) Close() (err error) {
	for _, s := range p.workers {
		for _, b := range slices.Concat(s.inputs, s.outputs) {
			err = errors.Join(err, s.Unpin(b.host))
		}
		if s.memory != 0 {
			err = errors.Join(err, s.Free(s.memory))
		}
		if s.module != nil {
			err = errors.Join(err, s.module.Close())
		}
	}
	return err
}

// Run does all the work once. The devices take tiles round-robin.
func (p *Pipeline) Run(ctx context.Context) (*Timeline, error) {
	began := time.Now()
	flows := make([]*flow, len(p.workers))
	group, ctx := errgroup.WithContext(ctx)
	for i := range p.workers {
		flows[i] = newFlow(p, i, began)
		group.Go(func() error { return flows[i].feed(ctx) })
		group.Go(flows[i].drain)
	}
	err := group.Wait()
	timeline := &Timeline{Elapsed: time.Since(began)}
	for _, f := range flows {
		if err == nil {
			err = f.addSpans(timeline)
		}
		if closed := f.close(); err == nil {
			err = closed
		}
	}
	return timeline, err
}
