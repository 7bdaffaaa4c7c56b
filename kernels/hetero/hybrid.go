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

// maxSharedTimeRatio is the largest share of the GPU's own time that a trial of sharing may take.
const maxSharedTimeRatio = 0.98

var (
	probeSchedule = gpu.Schedule{Rounds: 9, Budget: 500 * time.Millisecond}
	// Shares near the best differ by little, so they get more rounds than the others.
	nearSchedule = gpu.Schedule{Rounds: 21, Budget: 3 * time.Second}
	farSchedule  = gpu.Schedule{Rounds: 3}
)

// Hybrid shares a product between the GPU and the CPU. Compare sweeps the share.
func Hybrid(ctx context.Context, o Options) (*Sharing, error) {
	r := new(Sharing)
	return r, execute(ctx, o, &r.Setting, (&hybridRun[float32]{Sharing: r}).execute, (&hybridRun[float64]{Sharing: r}).execute)
}

type hybridRun[T host.Real] struct {
	*Sharing
	problem *host.Problem[T]
	node    *hybrid.Node[T]
	model   hybrid.Model
}

func (h *hybridRun[T]) execute(ctx context.Context, s *experiment) (err error) {
	t, size, err := s.openForProduct(ctx, host.Element[T](), gemm.Cube(4096))
	if err != nil {
		return err
	}
	d := s.devices[0]
	h.Kernel, h.Size = t.Name, size
	if h.node, err = hybrid.Open(d, t, host.Shape[T](size), s.Threads); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, h.node.Close()) }()
	if h.problem, err = newProblem[T](ctx, s, h.Size, d.Pin); err != nil { // closing the device unpins it
		return err
	}
	half := h.columnsFor(0.5)
	s.setVerifyingStage("the shared product", 1)
	if err := h.verify(ctx, half); err != nil || h.Simulated {
		h.Default = Split{GPUColumns: half, GPUShare: float64(half) / float64(h.Size.N)}
		return err
	}
	if err := h.problem.Randomize(ctx); err != nil {
		return err
	}
	return h.measure(ctx, s)
}

func (h *hybridRun[T]) verify(ctx context.Context, gpuColumns int) error {
	return h.problem.Verify(ctx, h.Kernel+" and the CPU", func() error {
		_, err := h.node.Multiply(h.problem.Product, gpuColumns)
		return err
	})
}

// columnsFor is the GPU's columns for a share.
func (h *hybridRun[T]) columnsFor(share float64) int {
	granularity := hybrid.Granularity(h.Size.N)
	if share >= 1 {
		return h.Size.N
	}
	return max(0, min(h.Size.N, int(share*float64(h.Size.N)/float64(granularity)+0.5)*granularity))
}

func (h *hybridRun[T]) measure(ctx context.Context, s *experiment) error {
	s.setStage("measuring both rates")
	predicted, chosen, err := h.choose(ctx)
	if err != nil {
		return err
	}
	s.setStage("timing the shares")
	near, far := []int{predicted, h.Size.N}, []int{}
	if s.Compare {
		for _, step := range []float64{-0.06, -0.03, -0.015, -0.0075, 0.0075, 0.015, 0.03, 0.06} {
			near = append(near, h.columnsFor(float64(predicted)/float64(h.Size.N)+step))
		}
		for tenth := range 10 {
			if columns := h.columnsFor(float64(tenth) / 10); !slices.Contains(near, columns) {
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
func (h *hybridRun[T]) choose(ctx context.Context) (predicted, chosen int, err error) {
	var alone hybrid.Times
	h.model, alone, err = hybrid.Calibrate(h.Size.N, func(gpuColumns int) (hybrid.Times, error) {
		times, _, err := h.timeShares(ctx, probeSchedule, gpuColumns)
		return times[0], err
	})
	if err != nil {
		return 0, 0, err
	}
	h.CPUGFLOPS = speedOf(operations(h.Size), gpu.Timing{h.model.CPU.At(h.Size.N)}).GFLOPS
	h.GPUGFLOPS = speedOf(operations(h.Size), gpu.Timing{alone.Kernel}).GFLOPS
	h.TransferMilliseconds, h.RatioShare = milliseconds(alone.UploadA+alone.Copies), h.GPUGFLOPS/(h.GPUGFLOPS+h.CPUGFLOPS)

	predicted = h.model.Best()
	trial, _, err := h.timeShares(ctx, probeSchedule, predicted, h.Size.N)
	if trial[0].Total.Seconds() > maxSharedTimeRatio*trial[1].Total.Seconds() {
		return predicted, h.Size.N, err
	}
	return predicted, predicted, err
}

func (h *hybridRun[T]) sweep(ctx context.Context, schedule gpu.Schedule, shares []int) error {
	shares = slices.Compact(slices.Sorted(slices.Values(shares)))
	times, timings, err := h.timeShares(ctx, schedule, shares...)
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

// timeShares interleaves the shares. It gives each one's medians, and its total times.
func (h *hybridRun[T]) timeShares(ctx context.Context, schedule gpu.Schedule, shares ...int) ([]hybrid.Times, []gpu.Timing, error) {
	runs, medians := make([][]hybrid.Times, len(shares)), make([]hybrid.Times, len(shares))
	var samplers []func() (time.Duration, error)
	for i, columns := range shares {
		samplers = append(samplers, func() (time.Duration, error) {
			times, err := h.node.Multiply(h.problem.Product, columns)
			// A share runs slower just after another, whose columns of C it takes over. That
			// would favour sharing against the GPU alone, so the run that counts is a second one.
			if err == nil && len(shares) > 1 && schedule != farSchedule {
				times, err = h.node.Multiply(h.problem.Product, columns)
			}
			runs[i] = append(runs[i], times)
			return times.Total, err
		})
	}
	timings, err := schedule.Interleave(ctx, samplers...)
	for i, timing := range timings {
		medians[i] = medianRun(runs[i], hybrid.Times.GPU)
		medians[i].CPU = medianRun(runs[i], func(t hybrid.Times) time.Duration { return t.CPU }).CPU
		medians[i].Total = timing.Median()
	}
	return medians, timings, err
}

// medianRun is the run with the median time.
func medianRun[R any](runs []R, took func(R) time.Duration) R {
	return slices.SortedFunc(slices.Values(runs), func(a, b R) int { return cmp.Compare(took(a), took(b)) })[len(runs)/2]
}
