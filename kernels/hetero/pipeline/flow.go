package pipeline

import (
	"cmp"
	"context"
	"time"

	"warpstep/kernels/gpu/stream"
)

// flow is one device's part in one run. One goroutine serializes and queues,
// three streams upload, compute and download, and another goroutine deserializes.
// Each stage waits until its input is full, and until its output is free.
type flow struct {
	*Pipeline
	*worker
	index int

	up, compute, down stream.Stream
	// The latest use of each buffer. Before any use, it is the origin.
	uploaded, computed, downloaded []stream.Event
	arriving                       chan delivery
	emptied                        chan struct{} // a token for each free output buffer on the host

	recorder
}

// delivery is a tile's output on its way to the host.
type delivery struct {
	slice  Slice
	buffer int
	done   stream.Event
}

func newFlow(p *Pipeline, index int, began time.Time) *flow {
	s := p.workers[index]
	f := &flow{
		Pipeline: p, worker: s, index: index, up: s.NewStream(), compute: s.NewStream(), down: s.NewStream(),
		arriving: make(chan delivery, len(s.outputs)), emptied: make(chan struct{}, len(s.outputs)),
	}
	f.recorder = recorder{began: began, origin: f.up.Record(), originAt: time.Since(began)}
	for range s.inputs {
		f.uploaded, f.computed, f.downloaded = append(f.uploaded, f.origin), append(f.computed, f.origin), append(f.downloaded, f.origin)
		f.emptied <- struct{}{}
	}
	return f
}

func (f *flow) feed(ctx context.Context) error {
	defer close(f.arriving)
	in, out := 0, 0
	for number := range f.plan.Slices() {
		if tile := number / f.plan.slicesPerTile(); tile%len(f.workers) != f.index {
			continue
		}
		s := f.plan.At(number)
		if err := cmp.Or(ctx.Err(), f.send(s, in, out)); err != nil {
			return err
		}
		in = (in + 1) % len(f.inputs)
		if !f.plan.last(s) {
			continue
		}
		select {
		case <-f.emptied:
		case <-ctx.Done():
			return ctx.Err()
		}
		f.fetch(s, out)
		out = (out + 1) % len(f.outputs)
	}
	return nil
}

// send serializes a slice, and queues its upload and its kernel.
func (f *flow) send(s Slice, in, out int) error {
	launch, err := f.work.Kernel(f.Device, s, f.inputs[in].device, f.outputs[out].device)
	if err := cmp.Or(err, f.uploaded[in].Wait()); err != nil { // the host's buffer is free
		return err
	}
	bytes, _ := f.work.Bytes(s.Size)
	input := f.inputs[in].host[:bytes]
	f.onHost(f.span(Serialize, s, in), func() { f.work.Serialize(s, input) })

	f.up.Await(f.computed[in]) // the device's buffer is free
	f.uploaded[in] = f.onDevice(f.span(Upload, s, in), f.up, func() { f.up.Upload(f.inputs[in].device, stream.Flat(input)) })

	f.compute.Await(f.uploaded[in])
	f.compute.Await(f.downloaded[out]) // an earlier tile has left the output buffer
	f.computed[in] = f.onDevice(f.span(Compute, s, in), f.compute, func() { f.compute.Launch(f.module, launch) })
	return nil
}

// fetch queues the download of the tile that a slice has completed.
func (f *flow) fetch(s Slice, out int) {
	f.down.Await(f.compute.Record())
	f.downloaded[out] = f.onDevice(f.span(Download, s, out), f.down, func() {
		f.down.Download(stream.Flat(f.output(s, out)), f.outputs[out].device)
	})
	f.arriving <- delivery{s, out, f.downloaded[out]}
}

func (f *flow) drain() error {
	for d := range f.arriving {
		if err := d.done.Wait(); err != nil {
			return err
		}
		f.onHost(f.span(Deserialize, d.slice, d.buffer), func() { f.work.Deserialize(d.slice, f.output(d.slice, d.buffer)) })
		f.emptied <- struct{}{}
	}
	return nil
}

func (f *flow) output(s Slice, out int) []byte {
	_, bytes := f.work.Bytes(s.Size)
	return f.outputs[out].host[:bytes]
}

func (f *flow) span(stage Stage, s Slice, buffer int) Span {
	return Span{Stage: stage, Device: f.index, Slice: s.Number, Buffer: buffer}
}

func (f *flow) close() error { return cmp.Or(f.down.Close(), f.compute.Close(), f.up.Close()) }
