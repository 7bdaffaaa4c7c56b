// Package stream lets copies, kernels and the host work at the same time. It
// adds pinned memory, streams and events to a device: a GPU or the simulator.
package stream

import (
	"time"

	"warpstep/sim/device"
)

// Device can queue work. One goroutine queues, and any may wait for an Event.
type Device interface {
	device.Device
	// Pin gives host memory that the device can copy without the CPU's help.
	Pin(bytes int) ([]byte, error)
	Unpin([]byte) error
	NewStream() Stream
}

// Stream does its work in order, in no order with other streams. Its methods
// return at once. After a failure the device does nothing more, and each wait
// gives that error.
type Stream interface {
	// Upload and Download move rows that lie back to back on the device.
	Upload(dst device.Ptr, src Rows)
	Download(dst Rows, src device.Ptr)
	Launch(device.Module, device.Launch)
	// Await holds back later work until an event of the same device has happened.
	Await(Event)
	// Record gives an event that happens when the work so far is done.
	Record() Event
	// Close waits for the work, and ends the life of the stream's events.
	Close() error
}

// Event is a point in a stream.
type Event interface {
	Wait() error
	// Since is the device's time between two events that have happened. The
	// simulator gives 0.
	Since(Event) (time.Duration, error)
}

// Rows are equal ranges of pinned memory, the first at the start of Data.
type Rows struct {
	Data                         []byte
	Count, RowBytes, StrideBytes int
}

// Flat is memory as one row.
func Flat(data []byte) Rows { return Rows{data, 1, len(data), len(data)} }

// Interval is the events on each side of some work.
type Interval struct{ Start, End Event }

// Mark queues work between two events.
func Mark(s Stream, queue func()) Interval {
	start := s.Record()
	queue()
	return Interval{start, s.Record()}
}

// Elapsed waits for the work, and gives the device's time for it.
func (i Interval) Elapsed() (time.Duration, error) {
	if err := i.End.Wait(); err != nil {
		return 0, err
	}
	return i.End.Since(i.Start)
}
