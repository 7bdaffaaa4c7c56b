package hetero

import (
	"cmp"
	"context"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/nbody"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/problem/gemm"
	"warpstep/sim/finding"
)

var passSchedule = gpu.Schedule{Rounds: 7}

// OutOfCore sends a product through the pipeline, from ordinary host memory.
// Compare adds the same kernel with everything resident, and cuBLASXt.
func OutOfCore(ctx context.Context, o Options) (*Streaming, error) {
	r := &Streaming{Work: "gemm"}
	return r, conduct(ctx, o, &r.Setting, streamer[float32]{r}.gemm, streamer[float64]{r}.gemm)
}

// NBody sends a predictor step through the same pipeline. Compare adds the resident kernel.
func NBody(ctx context.Context, o Options) (*Streaming, error) {
	r := &Streaming{Work: "nbody"}
	return r, conduct(ctx, o, &r.Setting, streamer[float32]{r}.nbody, streamer[float64]{r}.nbody)
}

type streamer[T host.Real] struct{ *Streaming }

func (r streamer[T]) gemm(ctx context.Context, s *study) error {
	if err := s.openDevices(ctx); err != nil {
		return err
	}
	t, err := s.kernel(host.Element[T](), s.devices[0].Properties().Major)
	if err != nil {
		return err
	}
	size, err := s.size(gemm.Cube(8192))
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

func (r streamer[T]) nbody(ctx context.Context, s *study) error {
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
func (r *Streaming) plan(s *study, w pipeline.Work) (pipeline.Plan, error) {
	const leastBudget = 16 << 10
	properties := s.devices[0].Properties()
	input, output := w.Bytes(w.Size())
	r.Size, r.Devices, r.ProblemBytes = Nest{gemm.Size(w.Size())}, len(s.devices), input+output
	r.BudgetBytes = cmp.Or(s.DeviceBytes, min(max(r.ProblemBytes/3, leastBudget), properties.MemoryBytes/2))
	plan, err := pipeline.Choose(w, min(r.BudgetBytes, properties.MemoryBytes/10*9), r.Devices, properties)
	if err == nil {
		r.Slice, r.Slices = Nest{gemm.Size(plan.Slice)}, plan.Slices()
		r.UploadedBytes, r.DownloadedBytes = plan.Traffic(w)
	}
	return plan, err
}

// stream verifies the pipeline with one buffer and with two. On a GPU it then
// prepares the inputs for timing, and times both.
func (r *Streaming) stream(ctx context.Context, s *study, w pipeline.Work, plan pipeline.Plan, verify func(func() error) error, prepare func() error) error {
	s.tellVerifying("the pipeline", len(r.Passes)*plan.Slices())
	err := r.eachPass(s, w, plan, func(p *pipeline.Pipeline, _ *Pass) error {
		return verify(func() error { _, err := p.Run(ctx); return err })
	})
	if err != nil || r.Simulated {
		return err
	}
	s.tell("timing the pipeline")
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
func (r *Streaming) eachPass(s *study, w pipeline.Work, plan pipeline.Plan, use func(*pipeline.Pipeline, *Pass) error) error {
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
	timings, err := passSchedule.Take(ctx, func() (time.Duration, error) {
		timeline, err := p.Run(ctx)
		runs = append(runs, timeline)
		return timeline.Elapsed, err
	})
	if err != nil {
		return err
	}
	median := middle(runs, func(t *pipeline.Timeline) time.Duration { return t.Elapsed })
	pass.Speed = speedOf(operationsOf(w), timings[0])
	for _, s := range median.Spans {
		pass.Timeline = append(pass.Timeline, Span{string(s.Stage), s.Device, s.Slice, s.Buffer, milliseconds(s.Start), milliseconds(s.End)})
	}
	r.Bottleneck, r.Hidden = string(median.Bottleneck()), median.Bottleneck() == pipeline.Compute // the last pass's stands
	return nil
}

func operationsOf(w pipeline.Work) float64 {
	return float64(w.Size().Iterations()) * float64(w.Operations())
}
