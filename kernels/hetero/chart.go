package hetero

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"warpstep/kernels/builtin"
	"warpstep/kernels/gpu"
	"warpstep/kernels/hetero/cpu"
	"warpstep/kernels/hetero/cpu/openblas"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/opencl"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
)

const (
	// scalarLimit is the most multiply-adds that a scalar rung is given: 1024³.
	scalarLimit = 1 << 30
	// A scalar rung that takes longRun is timed only once, as it is verified.
	longRun = 250 * time.Millisecond
)

var chartSchedule = gpu.Schedule{Budget: 300 * time.Millisecond}

// CPU times the CPU ladder. Compare adds OpenBLAS and the GPU, where they are present.
func CPU(ctx context.Context, o Options) (*Chart, error) {
	c := &Chart{Results: []Point{}}
	return c, conduct(ctx, o, &c.Setting, charter[float32]{c}.cpu, charter[float64]{c}.cpu)
}

// OpenCL times the OpenCL kernels. Compare adds the CPU, and the same kernels in CUDA.
func OpenCL(ctx context.Context, o Options) (*Chart, error) {
	return chartOpenCL(ctx, o, opencl.AnyDevice)
}

// OpenCLOnGPU is OpenCL, except that no other kind of device will do.
func OpenCLOnGPU(ctx context.Context, o Options) (*Chart, error) {
	return chartOpenCL(ctx, o, opencl.OnlyGPU)
}

func chartOpenCL(ctx context.Context, o Options, kinds opencl.Kinds) (*Chart, error) {
	c := &Chart{Results: []Point{}}
	return c, conduct(ctx, o, &c.Setting,
		func(ctx context.Context, s *study) error { return charter[float32]{c}.openCL(ctx, s, kinds) },
		func(ctx context.Context, s *study) error { return charter[float64]{c}.openCL(ctx, s, kinds) })
}

type charter[T host.Real] struct{ *Chart }

func (c charter[T]) cpu(ctx context.Context, s *study) error {
	sizes := s.Sizes
	if len(sizes) == 0 && s.Compare {
		sizes = []gemm.Size{gemm.Cube(64), gemm.Cube(128), gemm.Cube(256), gemm.Cube(512), gemm.Cube(1024), gemm.Cube(2048)}
	} else if len(sizes) == 0 {
		sizes = []gemm.Size{gemm.Cube(512)}
	}
	for _, size := range sizes {
		p, err := newProblem[T](ctx, s, size, host.Pageable)
		if err != nil {
			return err
		}
		if err := c.addRungs(ctx, s, p, OnCPU, cpu.Ladder[T](s.Threads)...); err != nil {
			return err
		}
		if err := c.addOpenBLAS(ctx, s, p); err != nil {
			return err
		}
	}
	return c.addCUDA(ctx, s, sizes)
}

func (c charter[T]) addOpenBLAS(ctx context.Context, s *study, p *host.Problem[T]) error {
	if !s.Compare {
		return nil
	}
	multiply, config, err := openblas.Open[T](s.Threads)
	if errors.Is(err, openblas.ErrAbsent) {
		s.note("There is %v.", err)
		return nil
	}
	c.OpenBLAS = config
	return c.addRungs(ctx, s, p, OnOpenBLAS, cpu.Rung[T]{Name: "OpenBLAS", Multiply: multiply})
}

// addRungs times each by itself, and not in turns: a library's idle threads
// spin for a while, which would slow whatever came next.
func (c charter[T]) addRungs(ctx context.Context, s *study, p *host.Problem[T], family Family, rungs ...cpu.Rung[T]) error {
	for _, rung := range rungs {
		if rung.Scalar && p.Size().MultiplyAdds() > scalarLimit {
			s.note("Beyond 1024³, the rungs without vectors are left out: they would take minutes.")
			continue
		}
		s.tell("timing %s at %v", rung.Name, p.Size())
		once := func() time.Duration {
			began := time.Now()
			rung.Multiply(p.Product)
			return time.Since(began)
		}
		timings := []gpu.Timing{{0}}
		err := p.Verify(ctx, rung.Name, func() error { timings[0][0] = once(); return nil })
		if err == nil && (timings[0][0] < longRun || !rung.Scalar) {
			timings, err = chartSchedule.Take(ctx, func() (time.Duration, error) { return once(), nil })
		}
		if err != nil {
			return err
		}
		c.Results = append(c.Results, Point{family, rung.Name, p.Size(), speedOf(operations(p.Size()), timings[0])})
	}
	return nil
}

func (c charter[T]) openCL(ctx context.Context, s *study, kinds opencl.Kinds) error {
	s.tell("building the OpenCL kernels")
	d, err := opencl.Open[T](ctx, kinds)
	if err != nil {
		return err
	}
	defer d.Close()
	c.OpenCL, c.OpenCLOnGPU = d.Name(), d.IsGPU()
	sizes, usual := s.Sizes, gemm.Cube(1024)
	if !d.IsGPU() {
		s.note("This OpenCL device is no GPU, so coalescing and local memory may gain nothing on it.")
		usual = gemm.Cube(256)
	}
	if len(sizes) == 0 {
		sizes = []gemm.Size{usual}
	}
	for _, size := range sizes {
		p, err := newProblem[T](ctx, s, size, host.Pageable)
		if err != nil {
			return err
		}
		if s.Compare {
			serialAndTop := slices.DeleteFunc(cpu.Ladder[T](s.Threads), func(r cpu.Rung[T]) bool { return r.Name != "i-k-j" && r.Name != "threads" })
			err = c.addRungs(ctx, s, p, OnCPU, serialAndTop...)
		}
		if err != nil {
			return err
		}
		if err := c.addOpenCL(ctx, s, p, d); err != nil {
			return err
		}
	}
	if host.Element[T]() == gemm.Double {
		return c.addCUDA(ctx, s, sizes)
	}
	return c.addCUDA(ctx, s, sizes, "naive", "coalesced", "smem-tiled")
}

func (c charter[T]) addOpenCL(ctx context.Context, s *study, p *host.Problem[T], d opencl.Device[T]) error {
	var turns []func() (time.Duration, error)
	for _, name := range opencl.Kernels {
		s.tell("verifying %s in OpenCL at %v", name, p.Size())
		turns = append(turns, func() (time.Duration, error) { return d.Launch(name) })
		err := p.Verify(ctx, name+" in OpenCL", func() error {
			if err := d.Upload(p.Product); err != nil {
				return err
			}
			_, err := d.Launch(name)
			return cmp.Or(err, d.Download())
		})
		if err != nil {
			return err
		}
	}
	s.tell("timing in OpenCL at %v", p.Size())
	if err := cmp.Or(p.Randomize(ctx), d.Upload(p.Product)); err != nil {
		return err
	}
	timings, err := chartSchedule.Take(ctx, turns...)
	for i, timing := range timings {
		c.Results = append(c.Results, Point{OnOpenCL, opencl.Kernels[i], p.Size(), speedOf(operations(p.Size()), timing)})
	}
	return err
}

// addCUDA adds built-in kernels, or with no names the best one, if there is a GPU.
func (c charter[T]) addCUDA(ctx context.Context, s *study, sizes []gemm.Size, names ...string) (err error) {
	if !s.Compare {
		return nil
	}
	m, err := run.Open(s.On)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	if m.On() == run.Sim {
		s.note("CUDA is left out, since only a GPU can time it.")
		return nil
	}
	best, err := s.kernel(host.Element[T](), m.Properties().Major)
	if err != nil {
		return err
	}
	targets := []*target.Target{best}
	for i, name := range names {
		t, _ := builtin.Lookup(name)
		targets = append(targets[:i], t)
	}
	b, err := m.Bench(ctx, targets, sizes, s.Progress)
	if err != nil {
		return err
	}
	c.Device = b.Device
	for _, r := range b.Results {
		if !r.Verified {
			return fmt.Errorf("%w from %s: %s", host.ErrWrong, r.Kernel, r.Mistake)
		}
		c.Results = append(c.Results, Point{OnCUDA, r.Kernel, r.Size, Speed{r.Milliseconds, r.TFLOPS * 1e3, r.Spread}})
	}
	slices.SortStableFunc(c.Results, func(a, b Point) int { return slices.Index(sizes, a.Size) - slices.Index(sizes, b.Size) })
	return nil
}
