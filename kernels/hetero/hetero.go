// Package hetero holds the runs that go beyond one kernel: on the CPU, on the
// CPU and GPU together, larger than the GPU, and in OpenCL. Each verifies all
// that it times, and gives a result that holds what its report and picture need.
package hetero

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/pbnjay/memory"

	"warpstep/kernels/builtin"
	"warpstep/kernels/gpu"
	"warpstep/kernels/gpu/stream"
	"warpstep/kernels/hetero/cpu"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// Precision is the type of every element.
type Precision string

// The precisions.
const (
	FP32 Precision = "fp32"
	FP64 Precision = "fp64"
)

// ParsePrecision reads a precision, or its type's name in C, in either letter case.
func ParsePrecision(text string) (Precision, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "fp32", "float":
		return FP32, nil
	case "fp64", "double":
		return FP64, nil
	}
	return "", errors.New("choose fp32 or fp64")
}

// AddSize reads one of the Sizes.
func (o *Options) AddSize(text string) error {
	size, err := gemm.ParseSize(text)
	o.Sizes = append(o.Sizes, size)
	return err
}

// Options are for every run. Each zero value asks for the default.
type Options struct {
	On        launch.On
	Card      card.Profile // to simulate
	Sizes     []gemm.Size  // only a Chart takes several
	Bodies    int
	Precision Precision
	Padding   int    // unused elements after each row, so that lda is K + Padding
	Threads   int    // of the CPU's product
	Kernel    string // a built-in one, for the GPU

	DeviceBytes int // the pipeline's budget on each device
	Devices     int

	// Compare adds the baselines and the sweep, as bench does.
	Compare  bool
	Progress launch.Reporter
}

// The limits on the options.
const (
	maxPadding = 1 << 16
	maxThreads = 1024
	maxDevices = 16
	maxBodies  = gemm.MaxSide
)

// simulatedSize takes the simulator a moment, and is no multiple of any tile.
var simulatedSize = gemm.Size{M: 199, N: 331, K: 173}

// experiment is a run in progress.
type experiment struct {
	Options
	setting *Setting
	devices []stream.Device
	meter   meter
}

// execute does the run in the chosen precision. A wrong result is no error, but a verdict.
func execute(ctx context.Context, o Options, setting *Setting, fp32, fp64 func(context.Context, *experiment) error) error {
	if err := o.check(); err != nil {
		return err
	}
	o.Card = cmp.Or(o.Card, card.H100())
	o.On, o.Precision, o.Threads = cmp.Or(o.On, launch.Auto), cmp.Or(o.Precision, FP32), cmp.Or(o.Threads, runtime.GOMAXPROCS(0))
	*setting = Setting{
		Version: Version, Date: time.Now().Format(time.DateOnly),
		Threads: o.Threads, Vectors: cpu.Vectors(), Precision: o.Precision, Padding: o.Padding,
	}
	s, do := &experiment{Options: o, setting: setting}, fp32
	if o.Precision == FP64 {
		do = fp64
	}
	err := do(ctx, s)
	setting.Verified = err == nil
	if _, faulted := errors.AsType[*stream.KernelError](err); faulted || errors.Is(err, host.ErrWrong) {
		setting.Mistake, err = err.Error(), nil
	}
	for _, d := range s.devices {
		err = cmp.Or(err, d.Close())
	}
	return err
}

func (o Options) check() error {
	for _, limit := range []struct {
		name        string
		value, high int
	}{{"padding", o.Padding, maxPadding}, {"threads", o.Threads, maxThreads}, {"devices", o.Devices, maxDevices}, {"bodies", o.Bodies, maxBodies}} {
		if limit.value < 0 || limit.value > limit.high {
			return fmt.Errorf("--%s cannot be %d: it may be at most %d, and not negative", limit.name, limit.value, limit.high)
		}
	}
	for _, size := range o.Sizes {
		if _, err := gemm.Problem.Fit(size.Generic()); err != nil {
			return err
		}
	}
	return nil
}

func (s *experiment) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.setting.Notes, text) {
		s.setting.Notes = append(s.setting.Notes, text)
	}
}

// openCard is a variable so that tests can time a card that is not there.
var openCard = gpu.OpenStreaming

// openDevices opens as many GPUs or simulators as were asked for.
func (s *experiment) openDevices(ctx context.Context) error {
	open := func() error {
		opened, err := openCard(len(s.devices))
		if err == nil {
			s.devices = append(s.devices, opened)
		}
		return err
	}
	onGPU, note, err := s.On.Decide(open)
	if err != nil {
		return err
	} else if note != "" {
		s.note("%s", note)
	}
	for len(s.devices) < max(s.Devices, 1) {
		if !onGPU {
			s.devices = append(s.devices, metered{stream.Simulate(ctx, s.Card), s})
		} else if err := open(); err != nil {
			return fmt.Errorf("only %d of the %d GPUs could be opened: %w", len(s.devices), s.Devices, err)
		}
	}
	s.setting.Device, s.setting.Simulated = s.devices[0].Properties().Name, !onGPU
	return nil
}

// openForProduct opens the devices, and chooses the kernel and the size. That is the one that
// was asked for, or else the default for the device.
func (s *experiment) openForProduct(ctx context.Context, element problem.Element, onGPU gemm.Size) (t *target.Target, size gemm.Size, err error) {
	if err := s.openDevices(ctx); err != nil {
		return nil, size, err
	}
	t, err = s.kernel(element, s.devices[0].Properties().Major)
	switch size = onGPU; {
	case len(s.Sizes) > 1:
		err = cmp.Or(err, errors.New("this run takes one --size"))
	case len(s.Sizes) == 1:
		size = s.Sizes[0]
	case s.setting.Simulated:
		size = simulatedSize
	}
	return t, size, err
}

// kernel is the one that was asked for, or else the best of this type that the card runs.
func (s *experiment) kernel(element problem.Element, capability int) (*target.Target, error) {
	name := builtin.Spelling(s.Kernel)
	if name == "" {
		name = "pipelined"
		if element == problem.Double {
			name = "bank-padded"
		} else if capability < 8 {
			name = "warp-tiled"
		}
	}
	var names []string
	for _, g := range builtin.GEMMs() {
		if g.Element == element && g.Name == name {
			return g.Target(), nil
		} else if g.Element == element {
			names = append(names, g.Name)
		}
	}
	return nil, fmt.Errorf("%q is no built-in %s kernel; those are %s", s.Kernel, s.Precision, strings.Join(names, ", "))
}

// newProblem refuses one that the host cannot hold, since Go would not survive the attempt.
func newProblem[T host.Real](ctx context.Context, s *experiment, size gemm.Size, allocate host.Allocator) (*host.Problem[T], error) {
	elements := size.M*(size.K+s.Padding) + (size.K+size.M)*(size.N+s.Padding)
	if bytes, total := uint64(elements*host.Element[T]().Bytes()), memory.TotalMemory(); total > 0 && bytes > total/4*3 {
		return nil, fmt.Errorf("the matrices for %v take %s, which is over three quarters of this computer's %s: choose a smaller --size",
			size, humanize.IBytes(bytes), humanize.IBytes(total))
	}
	s.setStage("filling the matrices for %v", size)
	return host.NewProblem[T](ctx, size, s.Padding, allocate)
}

func speedOf(operations float64, timing gpu.Timing) Speed {
	median := max(timing.Median(), time.Nanosecond)
	return Speed{milliseconds(median), operations / median.Seconds() / 1e9, timing.Spread()}
}

func operations(size gemm.Size) float64 { return 2 * float64(size.MultiplyAdds()) }

func milliseconds(d time.Duration) float64 { return float64(d.Nanoseconds()) / 1e6 }

// perLaunch is the units of progress in a launch, whatever its number of blocks.
const perLaunch = 1 << 30

// meter tells how far the simulators are through a known number of launches.
type meter struct {
	stage string
	total int
	done  atomic.Int64
}

func (s *experiment) setStage(format string, args ...any) {
	s.Progress.Tell(fmt.Sprintf(format, args...), 0, 0)
}

// setVerifyingStage names the simulator, in which a size that is meant for a GPU takes hours.
func (s *experiment) setVerifyingStage(what string, launches int) {
	if s.setting.Simulated {
		what += " in the simulator"
	}
	s.meter.stage, s.meter.total = "verifying "+what, launches*perLaunch
	s.Progress.Tell(s.meter.stage, 0, 0)
}

// metered is a simulator whose launches advance the experiment's meter.
type metered struct {
	stream.Device
	experiment *experiment
}

func (d metered) Load(code *ptx.Code) (device.Module, error) {
	module, err := d.Device.Load(code)
	if err != nil {
		return nil, err
	}
	return meteredModule{module, d.experiment}, nil
}

type meteredModule struct {
	device.Module
	experiment *experiment
}

func (m meteredModule) Launch(ctx context.Context, launch device.Launch) (*device.Result, error) {
	launch.Progress = func(_, blocks int) {
		meter := &m.experiment.meter
		m.experiment.Progress.Tell(meter.stage, min(meter.total, int(meter.done.Add(int64(perLaunch/blocks)))), meter.total)
	}
	return m.Module.Launch(ctx, launch)
}
