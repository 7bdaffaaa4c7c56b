// Package hybrid shares a product: the GPU takes the first columns of C, and the
// CPU computes the rest meanwhile.
package hybrid

import (
	"cmp"
	"errors"
	"time"

	"warpstep/kernels/gpu/stream"
	"warpstep/kernels/hetero/cpu"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/target"
	"warpstep/sim/device"
)

// Node is a device and the host's threads, with room for a product of one size.
type Node[T host.Real] struct {
	device   stream.Device
	stream   stream.Stream
	target   *target.Target
	module   device.Module
	matrices host.Placed
	threads  int
}

// Times are those of one product. The GPU's are 0 on the simulator.
type Times struct {
	Total, CPU time.Duration
	// The GPU needs all of A, whatever its share. Its other copies, of B and C, grow with that.
	UploadA, Copies, Kernel time.Duration
}

// GPU is the time that the GPU's side took.
func (t Times) GPU() time.Duration { return t.UploadA + t.Copies + t.Kernel }

// Open makes room on the device for it to take every column of a product of this shape.
func Open[T host.Real](d stream.Device, t *target.Target, shape host.Product[T], threads int) (*Node[T], error) {
	module, err := d.Load(t.PTX)
	if err != nil {
		return nil, err
	}
	matrices, err := shape.Place(d, t.Signature)
	if err != nil {
		return nil, errors.Join(err, module.Close())
	}
	return &Node[T]{d, d.NewStream(), t, module, matrices, threads}, nil
}

// Close releases what Open took.
func (t *Node[T]) Close() error { return cmp.Or(t.stream.Close(), t.matrices.Free(), t.module.Close()) }

// Multiply computes a product whose matrices are in the device's pinned memory.
// The GPU can then copy them by itself, and leaves every core to the CPU's share.
func (t *Node[T]) Multiply(p host.Product[T], gpuColumns int) (times Times, err error) {
	began, size := time.Now(), p.Size()
	var marks []stream.Event
	if gpuColumns > 0 {
		if marks, err = t.queue(p.Block(0, 0, size.M, gpuColumns)); err != nil {
			return times, err
		}
	}
	if gpuColumns < size.N {
		cpu.Threads(p.Block(0, gpuColumns, size.M, size.N), t.threads)
		times.CPU = time.Since(began)
	}
	if gpuColumns > 0 {
		if err := marks[len(marks)-1].Wait(); err != nil {
			return times, err
		}
	}
	times.Total = time.Since(began)
	for i, sum := range []*time.Duration{&times.UploadA, &times.Copies, &times.Kernel, &times.Copies}[:max(0, len(marks)-1)] {
		step, err := marks[i+1].Since(marks[i])
		if err != nil {
			return times, err
		}
		*sum += step
	}
	return times, nil
}

// queue starts the GPU's share. It gives the events around its four steps.
func (t *Node[T]) queue(p host.Product[T]) ([]stream.Event, error) {
	s, a, b, c := t.stream, t.matrices.A, t.matrices.B, t.matrices.C
	launch, err := t.target.Direct(t.device, p.On(t.target.Signature, a, b, c))
	if err != nil {
		return nil, err
	}
	start := s.Record()
	s.Upload(a, rows(p.A))
	hasA := s.Record()
	s.Upload(b, rows(p.B))
	s.Upload(c, rows(p.C))
	hasAll := s.Record()
	s.Launch(t.module, launch)
	computed := s.Record()
	s.Download(rows(p.C), c)
	return []stream.Event{start, hasA, hasAll, computed, s.Record()}, nil
}

func rows[T host.Real](m host.Matrix[T]) stream.Rows {
	element := host.Element[T]().Bytes()
	return stream.Rows{Data: host.Bytes(m.Data), Count: m.Rows, RowBytes: m.Columns * element, StrideBytes: m.Stride * element}
}
