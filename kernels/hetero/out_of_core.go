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
	"warpstep/kernels/hetero/nbody"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

var passSchedule = gpu.Schedule{Rounds: 7}

// OutOfCore sends a product through the pipeline, from ordinary host memory.
// Compare adds the same kernel with everything resident, and cuBLASXt.
func OutOfCore(ctx context.Context, o Options) (*Streaming, error) {
	r := &Streaming{Work: "gemm"}
	return r, execute(ctx, o, &r.Setting, pipelineRun[float32]{r}.gemm, pipelineRun[float64]{r}.gemm)
}

// NBody sends a predictor step through the same pipeline. Compare adds the resident kernel.
func NBody(ctx context.Context, o Options) (*Streaming, error) {
	r := &Streaming{Work: "nbody"}
	return r, execute(ctx, o, &r.Setting, pipelineRun[float32]{r}.nbody, pipelineRun[float64]{r}.nbody)
}

type pipelineRun[T host.Real] struct{ *Streaming }

func (r pipelineRun[T]) gemm(ctx context.Context, s *experiment) error {
	t, size, err := s.openForProduct(ctx, host.Element[T](), gemm.Cube(8192))
	if err != nil {
		return err
	}
	// A plan needs only the shapes, so a hopeless budget is refused before any matrix is filled.
	work := &pipeline.GEMM[T]{Product: host.Shape[T](size), Target: t}
	r.Kernel = t.Name
	plan, err := r.plan(s, work)
	if err != nil {
		return err
	}
	p, err := newProblem[T](ctx, s, size, host.Pageable)
	if err != nil {
		return err
	}
	work.Product = p.Product
	verify := func(once func() error) error { return p.Verify(ctx, t.Name+" in the pipeline", once) }
	err = r.stream(ctx, s, work, plan, verify, func() error {
		err := p.Randomize(ctx)
		work.Product = p.Product
		return err
	})
	if err != nil || r.Simulated || !s.Compare {
		return err
	}
	return r.addCUBLASXt(ctx, s, p)
}

func (r pipelineRun[T]) nbody(ctx context.Context, s *experiment) error {
	if err := s.openDevices(ctx); err != nil {
		return err
	}
	bodies := 1 << 19
	if r.Simulated {
		bodies = 1009
	}
	step := nbody.Cloud[T](cmp.Or(s.Bodies, bodies))
	r.Kernel = step.Entry()
	plan, err := r.plan(s, step)
	if err != nil {
		return err
	}
	verify := func(once func() error) error {
		compared, worst, err := step.Verify(once)
		if r.Error = max(r.Error, worst); err == nil && compared < len(step.Now) {
			s.note("%s bodies, at even intervals, were compared with the float64 step.", finding.Count(compared))
		}
		return err
	}
	return r.stream(ctx, s, step, plan, verify, func() error { return nil })
}

// plan slices the work. The default budget is a third of the problem, so that
// any card has to stream it, but no more than half of the card.
func (r *Streaming) plan(s *experiment, w pipeline.Work) (pipeline.Plan, error) {
	const minBudget = 16 << 10
	properties := s.devices[0].Properties()
	input, output := w.Bytes(w.Size())
	r.Size, r.Devices, r.ProblemBytes = Nest{gemm.Size(w.Size())}, len(s.devices), input+output
	r.BudgetBytes = cmp.Or(s.DeviceBytes, min(max(r.ProblemBytes/3, minBudget), properties.MemoryBytes/2))
	plan, err := pipeline.Choose(w, min(r.BudgetBytes, properties.MemoryBytes/10*9), r.Devices, properties)
	if err == nil {
		r.Slice, r.Slices = Nest{gemm.Size(plan.Slice)}, plan.Slices()
		r.UploadedBytes, r.DownloadedBytes = plan.Traffic(w)
	}
	return plan, err
}

// stream verifies the pipeline with one buffer and with two. On a GPU it then
// prepares the inputs for timing, and times both.
func (r *Streaming) stream(ctx context.Context, s *experiment, w pipeline.Work, plan pipeline.Plan, verify func(func() error) error, prepare func() error) error {
	s.setVerifyingStage("the pipeline", len(r.Passes)*plan.Slices())
	err := r.eachPass(s, w, plan, func(p *pipeline.Pipeline, _ *Pass) error {
		return verify(func() error { _, err := p.Run(ctx); return err })
	})
	if err != nil || r.Simulated {
		return err
	}
	s.setStage("timing the pipeline")
	if err := prepare(); err != nil {
		return err
	}
	err = r.eachPass(s, w, plan, func(p *pipeline.Pipeline, pass *Pass) error { return r.timePass(ctx, w, p, pass) })
	if err != nil || !s.Compare {
		return err
	}
	return r.addResident(ctx, s, w)
}

// eachPass has only one pipeline open at a time, for the budget's sake.
func (r *Streaming) eachPass(s *experiment, w pipeline.Work, plan pipeline.Plan, use func(*pipeline.Pipeline, *Pass) error) error {
	for i := range r.Passes {
		began, pass := time.Now(), &r.Passes[i]
		pass.Buffers, pass.DeviceBytes = i+1, plan.DeviceBytes(w, i+1)
		p, err := pipeline.Open(w, plan, pass.Buffers, s.devices...)
		if err != nil {
			return err
		}
		if !r.Simulated {
			pass.SetupMilliseconds = milliseconds(time.Since(began))
		}
		if err := cmp.Or(use(p, pass), p.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (r *Streaming) timePass(ctx context.Context, w pipeline.Work, p *pipeline.Pipeline, pass *Pass) error {
	var runs []*pipeline.Timeline
	timings, err := passSchedule.Interleave(ctx, func() (time.Duration, error) {
		timeline, err := p.Run(ctx)
		runs = append(runs, timeline)
		return timeline.Elapsed, err
	})
	if err != nil {
		return err
	}
	median := medianRun(runs, func(t *pipeline.Timeline) time.Duration { return t.Elapsed })
	pass.Speed, pass.Timeline = speedOf(operationsOf(w), timings[0]), median.Spans
	r.Bottleneck, r.Hidden = median.Bottleneck(), median.Bottleneck() == pipeline.Compute // the last pass's stands
	return nil
}

func operationsOf(w pipeline.Work) float64 {
	return float64(w.Size().Iterations()) * float64(w.Operations())
}

// addResident times the kernel on the whole problem as one slice, if that fits the card.
func (r *Streaming) addResident(ctx context.Context, s *experiment, w pipeline.Work) (err error) {
	s.setStage("timing the kernel with everything resident")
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
	module, loadErr := d.Load(ptx.NewCode(w.PTX())) // it goes when the device is closed
	if err := cmp.Or(planErr, loadErr, d.Write(at, input)); err != nil {
		return err
	}
	queue := d.NewStream()
	queue.Launch(module, launch) // to warm up
	timings, err := passSchedule.Interleave(ctx, func() (time.Duration, error) {
		return stream.Mark(queue, func() { queue.Launch(module, launch) }).Elapsed()
	})
	if err == nil {
		r.Resident = speedOf(operationsOf(w), timings[0])
	}
	return cmp.Or(err, queue.Close())
}

// addCUBLASXt tries blocks of the whole side, a half and a quarter. Each is run
// once, and the fastest is then verified and timed in full.
func (r pipelineRun[T]) addCUBLASXt(ctx context.Context, s *experiment, p *host.Problem[T]) error {
	size, input := p.Size(), ptx.F32
	if host.Element[T]() == problem.Double {
		input = ptx.F64
	}
	product := gpu.HostGEMM{
		M: size.M, N: size.N, K: size.K, Alpha: float64(p.Alpha), Beta: float64(p.Beta), Input: input,
		A: host.Bytes(p.A.Data), B: host.Bytes(p.B.Data), C: host.Bytes(p.C.Data), LDA: p.A.Stride, LDB: p.B.Stride, LDC: p.C.Stride,
	}
	for _, parts := range []int{4, 2, 1} { // the slowest bears the cost of starting cuBLAS
		block := arith.Ceil(max(size.M, size.N, size.K), parts)
		s.setStage("timing cuBLASXt with blocks of %d", block)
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
		timings, err := passSchedule.Interleave(ctx, once)
		if err == nil {
			best.Speed = speedOf(operations(size), timings[0])
		}
		return err
	})
}
