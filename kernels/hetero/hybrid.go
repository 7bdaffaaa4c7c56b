package hetero

import (
	"cmp"
	"context"
	"slices"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/hybrid"
	"warpstep/kernels/problem/gemm"
)

// worthSharing is the most of the GPU's own time that a trial of sharing may take.
const worthSharing = 0.98

var (
	probeSchedule = gpu.Schedule{Rounds: 9, Budget: 500 * time.Millisecond}
	// Shares near the best differ by little, so they get more rounds than the others.
	nearSchedule = gpu.Schedule{Rounds: 21, Budget: 3 * time.Second}
	farSchedule  = gpu.Schedule{Rounds: 3}
)

// Hybrid shares a product between the GPU and the CPU. Compare sweeps the share.
func Hybrid(ctx context.Context, o Options) (*Sharing, error) {
	r := new(Sharing)
	return r, conduct(ctx, o, &r.Setting, (&sharer[float32]{Sharing: r}).conduct, (&sharer[float64]{Sharing: r}).conduct)
}

type sharer[T host.Real] struct {
	*Sharing
	problem *host.Problem[T]
	team    *hybrid.Team[T]
	model   hybrid.Model
}

func (h *sharer[T]) conduct(ctx context.Context, s *study) (err error) {
	if err := s.openDevices(ctx); err != nil {
		return err
	}
	d := s.devices[0]
	t, err := s.kernel(host.Element[T](), d.Properties().Major)
	if err != nil {
		return err
	}
	h.Kernel = t.Name
	if h.Size, err = s.size(gemm.Cube(4096)); err != nil {
		return err
	}
	if h.team, err = hybrid.Open(d, t, host.Shape[T](h.Size), s.Threads); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, h.team.Close()) }()
	if h.problem, err = newProblem[T](ctx, s, h.Size, d.Pin); err != nil { // closing the device unpins it
		return err
	}
	half := h.nearest(0.5)
	s.tellVerifying("the shared product", 1)
	if err := h.verify(ctx, half); err != nil || h.Simulated {
		h.Default = Split{GPUColumns: half, GPUShare: float64(half) / float64(h.Size.N)}
		return err
	}
	if err := h.problem.Randomize(ctx); err != nil {
		return err
	}
	return h.measure(ctx, s)
}

func (h *sharer[T]) verify(ctx context.Context, gpuColumns int) error {
	return h.problem.Verify(ctx, h.Kernel+" and the CPU", func() error {
		_, err := h.team.Multiply(h.problem.Product, gpuColumns)
		return err
	})
}

// nearest is the GPU's columns for a share.
func (h *sharer[T]) nearest(share float64) int {
	grain := hybrid.Grain(h.Size.N)
	if share >= 1 {
		return h.Size.N
	}
	return max(0, min(h.Size.N, int(share*float64(h.Size.N)/float64(grain)+0.5)*grain))
}

func (h *sharer[T]) measure(ctx context.Context, s *study) error {
	s.tell("measuring both rates")
	predicted, chosen, err := h.choose(ctx)
	if err != nil {
		return err
	}
	s.tell("timing the shares")
	near, far := []int{predicted, h.Size.N}, []int{}
	if s.Compare {
		for _, step := range []float64{-0.06, -0.03, -0.015, -0.0075, 0.0075, 0.015, 0.03, 0.06} {
			near = append(near, h.nearest(float64(predicted)/float64(h.Size.N)+step))
		}
		for tenth := range 10 {
			if columns := h.nearest(float64(tenth) / 10); !slices.Contains(near, columns) {
				far = append(far, columns)
			}
		}
	}
	if err := cmp.Or(h.sweep(ctx, nearSchedule, near), h.sweep(ctx, farSchedule, far)); err != nil {
		return err
	}
	slices.SortFunc(h.Sweep, func(a, b Split) int { return a.GPUColumns - b.GPUColumns })
	at := func(columns int) Split {
		return h.Sweep[slices.IndexFunc(h.Sweep, func(s Split) bool { return s.GPUColumns == columns })]
	}
	h.Predicted, h.Default, h.GPUAlone = at(predicted), at(chosen), at(h.Size.N)
	h.Best = slices.MinFunc(h.Sweep, func(a, b Split) int { return cmp.Compare(a.Milliseconds, b.Milliseconds) })
	return h.verify(ctx, chosen)
}

// choose predicts the best share, and keeps it if it beats the GPU alone in a
// trial. None of these runs counts in the sweep.
func (h *sharer[T]) choose(ctx context.Context) (predicted, chosen int, err error) {
	var alone hybrid.Times
	h.model, alone, err = hybrid.Calibrate(h.Size.N, func(gpuColumns int) (hybrid.Times, error) {
		times, _, err := h.take(ctx, probeSchedule, gpuColumns)
		return times[0], err
	})
	if err != nil {
		return 0, 0, err
	}
	h.CPUGFLOPS = speedOf(operations(h.Size), gpu.Timing{h.model.CPU.At(h.Size.N)}).GFLOPS
	h.GPUGFLOPS = speedOf(operations(h.Size), gpu.Timing{alone.Kernel}).GFLOPS
	h.TransferMilliseconds, h.RatioShare = milliseconds(alone.UploadA+alone.Copies), h.GPUGFLOPS/(h.GPUGFLOPS+h.CPUGFLOPS)

	predicted = h.model.Best()
	trial, _, err := h.take(ctx, probeSchedule, predicted, h.Size.N)
	if trial[0].Total.Seconds() > worthSharing*trial[1].Total.Seconds() {
		return predicted, h.Size.N, err
	}
	return predicted, predicted, err
}

func (h *sharer[T]) sweep(ctx context.Context, schedule gpu.Schedule, shares []int) error {
	shares = slices.Compact(slices.Sorted(slices.Values(shares)))
	times, timings, err := h.take(ctx, schedule, shares...)
	for i, timing := range timings {
		columns := shares[i]
		h.Sweep = append(h.Sweep, Split{
			GPUColumns: columns, GPUShare: float64(columns) / float64(h.Size.N), Speed: speedOf(operations(h.Size), timing),
			Measured:  Sides{milliseconds(times[i].CPU), milliseconds(times[i].GPU())},
			Predicted: Sides{milliseconds(h.model.CPU.At(h.Size.N - columns)), milliseconds(h.model.GPU.At(columns))},
		})
	}
	return err
}

// take has shares take turns. It gives each one's medians, and its total times.
func (h *sharer[T]) take(ctx context.Context, schedule gpu.Schedule, shares ...int) ([]hybrid.Times, []gpu.Timing, error) {
	runs, medians := make([][]hybrid.Times, len(shares)), make([]hybrid.Times, len(shares))
	var turns []func() (time.Duration, error)
	for i, columns := range shares {
		turns = append(turns, func() (time.Duration, error) {
			times, err := h.team.Multiply(h.problem.Product, columns)
			// A share runs slower just after another, whose columns of C it takes over. That
			// would flatter sharing against the GPU alone, so the run that counts is a second one.
			if err == nil && len(shares) > 1 && schedule != farSchedule {
				times, err = h.team.Multiply(h.problem.Product, columns)
			}
			runs[i] = append(runs[i], times)
			return times.Total, err
		})
	}
	timings, err := schedule.Take(ctx, turns...)
	for i, timing := range timings {
		medians[i] = middle(runs[i], hybrid.Times.GPU)
		medians[i].CPU = middle(runs[i], func(t hybrid.Times) time.Duration { return t.CPU }).CPU
		medians[i].Total = timing.Median()
	}
	return medians, timings, err
}

// middle is the run with the median time.
func middle[R any](runs []R, took func(R) time.Duration) R {
	return slices.SortedFunc(slices.Values(runs), func(a, b R) int { return cmp.Compare(took(a), took(b)) })[len(runs)/2]
}
