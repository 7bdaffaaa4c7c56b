package stream

import (
	"context"
	"errors"
	"sync"
	"time"

	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// KernelError is the failure of a kernel that the device found fault with.
type KernelError struct{ finding.Finding }

func (m *KernelError) Error() string { return m.Message }

// simulated does each piece of work as late as it may: when something waits for
// it. So a wait that is missing gives a wrong result every time, and not by luck.
type simulated struct {
	device.Device
	ctx context.Context

	mutex   sync.Mutex // guards the memory, the queues and the failure
	failure error
}

// Simulate returns a new simulator with streams. Its kernels stop with the context.
func Simulate(ctx context.Context, c card.Profile) Device {
	return &simulated{Device: sim.New(c), ctx: ctx}
}

func (d *simulated) Pin(bytes int) ([]byte, error) { return make([]byte, bytes), nil }

func (d *simulated) Unpin([]byte) error { return nil }

func (d *simulated) NewStream() Stream { return &queue{device: d} }

type queue struct {
	device *simulated
	work   []func() error
	done   int
}

// simulatedEvent is the event that follows so much of a queue's work.
type simulatedEvent struct {
	queue *queue
	after int
}

func (q *queue) add(work func() error) {
	q.device.mutex.Lock()
	defer q.device.mutex.Unlock()
	q.work = append(q.work, work)
}

func (q *queue) copyRows(host Rows, at device.Ptr, move func([]byte, device.Ptr) error) {
	q.add(func() (err error) {
		for row := 0; row < host.Count && err == nil; row++ {
			err = move(host.Data[row*host.StrideBytes:][:host.RowBytes], at+device.Ptr(row*host.RowBytes))
		}
		return err
	})
}

func (q *queue) Upload(dst device.Ptr, src Rows) {
	q.copyRows(src, dst, func(row []byte, at device.Ptr) error { return q.device.Write(at, row) })
}

func (q *queue) Download(dst Rows, src device.Ptr) { q.copyRows(dst, src, q.device.Read) }

func (q *queue) Launch(module device.Module, launch device.Launch) {
	q.add(func() error {
		result, err := module.Launch(q.device.ctx, launch)
		if err == nil && len(result.Findings) > 0 {
			return &KernelError{result.Findings[0]}
		}
		return err
	})
}

func (q *queue) Await(event Event) {
	q.add(func() error {
		if m, ok := event.(simulatedEvent); ok && m.queue.device == q.device {
			return m.drain()
		}
		return errors.New("a stream awaits another device's event")
	})
}

func (q *queue) Record() Event { return simulatedEvent{q, len(q.work)} }

func (q *queue) Close() error { return q.Record().Wait() }

func (m simulatedEvent) Wait() error {
	m.queue.device.mutex.Lock()
	defer m.queue.device.mutex.Unlock()
	return m.drain()
}

func (m simulatedEvent) drain() error {
	q := m.queue
	for ; q.done < m.after && q.device.failure == nil; q.done++ {
		q.device.failure = q.work[q.done]()
	}
	return q.device.failure
}

func (simulatedEvent) Since(Event) (time.Duration, error) { return 0, nil }
