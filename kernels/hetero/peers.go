package hetero

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/gpu/stream"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// addResident times the kernel on the whole problem as one slice, if that fits the card.
func (r *Streaming) addResident(ctx context.Context, s *study, w pipeline.Work) (err error) {
	s.tell("timing the kernel with everything resident")
	d, whole := s.devices[0], pipeline.Slice{Size: w.Size()}
	inputBytes, outputBytes := w.Bytes(whole.Size)
	at, err := d.Alloc(device.Buffer{Name: "the whole problem", Bytes: pipeline.Align(inputBytes) + outputBytes})
	if errors.Is(err, device.ErrOutOfMemory) {
		s.note("The problem does not fit on the card, so there is no resident rate to compare with.")
		return nil
	} else if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, d.Free(at)) }()
	input, _ := host.Pageable(inputBytes)
	w.Serialize(whole, input)
	launch, planErr := w.Kernel(d, whole, at, at+device.Ptr(pipeline.Align(inputBytes)))
	module, loadErr := d.Load(w.PTX()) // it goes when the device is closed
	if err := cmp.Or(planErr, loadErr, d.Write(at, input)); err != nil {
		return err
	}
	queue := d.NewStream()
	queue.Launch(module, launch) // to warm up
	timings, err := passSchedule.Take(ctx, func() (time.Duration, error) {
		return stream.Mark(queue, func() { queue.Launch(module, launch) }).Elapsed()
	})
	if err == nil {
		r.Resident = speedOf(operationsOf(w), timings[0])
	}
	return cmp.Or(err, queue.Close())
}

// addCUBLASXt tries blocks of the whole side, a half and a quarter. Each is run
// once, and the fastest is then verified and timed in full.
func (r streamer[T]) addCUBLASXt(ctx context.Context, s *study, p *host.Problem[T]) error {
	size, input := p.Size(), ptx.F32
	if host.Element[T]() == gemm.Double {
		input = ptx.F64
	}
	product := gpu.HostGEMM{
		M: size.M, N: size.N, K: size.K, Alpha: float64(p.Alpha), Beta: float64(p.Beta), Input: input,
		A: host.Bytes(p.A.Data), B: host.Bytes(p.B.Data), C: host.Bytes(p.C.Data), LDA: p.A.Stride, LDB: p.B.Stride, LDC: p.C.Stride,
	}
	for _, parts := range []int{4, 2, 1} { // the slowest bears the cost of starting cuBLAS
		block := arith.Ceil(max(size.M, size.N, size.K), parts)
		s.tell("timing cuBLASXt with blocks of %d", block)
		var took time.Duration
		err := gpu.TimeCUBLASXt(product, block, func(once func() (time.Duration, error)) (err error) { took, err = once(); return err })
		switch {
		case errors.Is(err, gpu.ErrNoCUBLAS):
			s.note("There is %v.", err)
			return nil
		case err != nil:
			s.note("With blocks of %d, %v.", block, err)
		default:
			r.CUBLASXt = append(r.CUBLASXt, Blocked{block, speedOf(operations(size), gpu.Timing{took})})
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	if len(r.CUBLASXt) == 0 {
		return nil
	}
	fastestFirst := func(a, b Blocked) int { return cmp.Compare(a.Milliseconds, b.Milliseconds) }
	slices.SortFunc(r.CUBLASXt, fastestFirst)
	defer slices.SortFunc(r.CUBLASXt, fastestFirst)
	best := &r.CUBLASXt[0]
	return gpu.TimeCUBLASXt(product, best.Block, func(once func() (time.Duration, error)) error {
		if err := p.Verify(ctx, fmt.Sprint("cuBLASXt with blocks of ", best.Block), func() error { _, err := once(); return err }); err != nil {
			return err
		}
		timings, err := passSchedule.Take(ctx, once)
		if err == nil {
			best.Speed = speedOf(operations(size), timings[0])
		}
		return err
	})
}
