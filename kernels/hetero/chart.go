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
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/target"
)

const (
	// scalarLimit is the most multiply-adds that a scalar version is given: 1024³.
	scalarLimit = 1 << 30
	// A scalar version that takes longRun is timed only once, as it is verified.
	longRun = 250 * time.Millisecond
)

var chartSchedule = gpu.Schedule{Budget: 300 * time.Millisecond}

// CPU times the CPU's versions. Compare adds OpenBLAS and the GPU, where they are present.
func CPU(ctx context.Context, o Options) (*Chart, error) {
	c := &Chart{Results: []Point{}}
	return c, execute(ctx, o, &c.Setting, chartBuilder[float32]{c}.cpu, chartBuilder[float64]{c}.cpu)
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
	return c, execute(ctx, o, &c.Setting,
		func(ctx context.Context, s *experiment) error { return chartBuilder[float32]{c}.openCL(ctx, s, kinds) },
		func(ctx context.Context, s *experiment) error { return chartBuilder[float64]{c}.openCL(ctx, s, kinds) })
}

type chartBuilder[T host.Real] struct{ *Chart }

func (c chartBuilder[T]) cpu(ctx context.Context, s *experiment) error {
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
		if err := c.addCPUVersions(ctx, s, p, OnCPU, cpu.Versions[T](s.Threads)...); err != nil {
			return err
		}
		if err := c.addOpenBLAS(ctx, s, p); err != nil {
			return err
		}
	}
	return c.addCUDA(ctx, s, sizes)
}

func (c chartBuilder[T]) addOpenBLAS(ctx context.Context, s *experiment, p *host.Problem[T]) error {
	if !s.Compare {
		return nil
	}
	multiply, config, err := openblas.Open[T](s.Threads)
	if errors.Is(err, openblas.ErrAbsent) {
		s.note("There is %v.", err)
		return nil
	}
	c.OpenBLAS = config
	return c.addCPUVersions(ctx, s, p, OnOpenBLAS, cpu.Version[T]{Name: "OpenBLAS", Multiply: multiply})
}

// addCPUVersions times each by itself, and not interleaved: a library's idle threads
// spin for a while, which would slow whatever came next.
func (c chartBuilder[T]) addCPUVersions(ctx context.Context, s *experiment, p *host.Problem[T], family Family, versions ...cpu.Version[T]) error {
	for _, version := range versions {
		if version.Scalar && p.Size().MultiplyAdds() > scalarLimit {
			s.note("Beyond 1024³, the versions without vectors are left out: they would take minutes.")
			continue
		}
		s.setStage("timing %s at %v", version.Name, p.Size())
		once := func() time.Duration {
			began := time.Now()
			version.Multiply(p.Product)
			return time.Since(began)
		}
		timings := []gpu.Timing{{0}}
		err := p.Verify(ctx, version.Name, func() error { timings[0][0] = once(); return nil })
		if err == nil && (timings[0][0] < longRun || !version.Scalar) {
			timings, err = chartSchedule.Interleave(ctx, func() (time.Duration, error) { return once(), nil })
		}
		if err != nil {
			return err
		}
		c.Results = append(c.Results, Point{family, version.Name, p.Size(), speedOf(operations(p.Size()), timings[0])})
	}
	return nil
}

func (c chartBuilder[T]) openCL(ctx context.Context, s *experiment, kinds opencl.Kinds) error {
	s.setStage("building the OpenCL kernels")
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
		baselines := slices.DeleteFunc(cpu.Versions[T](s.Threads), func(v cpu.Version[T]) bool { return !s.Compare || v.Name != "i-k-j" && v.Name != "threads" })
		if err := c.addCPUVersions(ctx, s, p, OnCPU, baselines...); err != nil {
			return err
		}
		if err := c.addOpenCL(ctx, s, p, d); err != nil {
			return err
		}
	}
	if host.Element[T]() == problem.Double {
		return c.addCUDA(ctx, s, sizes)
	}
	return c.addCUDA(ctx, s, sizes, "naive", "coalesced", "smem-tiled")
}

func (c chartBuilder[T]) addOpenCL(ctx context.Context, s *experiment, p *host.Problem[T], d opencl.Device[T]) error {
	var samplers []func() (time.Duration, error)
	for _, name := range opencl.Kernels {
		s.setStage("verifying %s in OpenCL at %v", name, p.Size())
		samplers = append(samplers, func() (time.Duration, error) { return d.Launch(name) })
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
	s.setStage("timing in OpenCL at %v", p.Size())
	if err := cmp.Or(p.Randomize(ctx), d.Upload(p.Product)); err != nil {
		return err
	}
	timings, err := chartSchedule.Interleave(ctx, samplers...)
	for i, timing := range timings {
		c.Results = append(c.Results, Point{OnOpenCL, opencl.Kernels[i], p.Size(), speedOf(operations(p.Size()), timing)})
	}
	return err
}

// addCUDA adds built-in kernels, or with no names the best one, if there is a GPU.
func (c chartBuilder[T]) addCUDA(ctx context.Context, s *experiment, sizes []gemm.Size, names ...string) (err error) {
	if !s.Compare {
		return nil
	}
	m, err := run.Open(s.On, s.Card)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	if m.On() == launch.Sim {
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
	var generic []problem.Size
	for _, size := range sizes {
		generic = append(generic, size.Generic())
	}
	b, err := m.Bench(ctx, targets, generic, s.Progress)
	if err != nil {
		return err
	}
	c.Device = b.Device
	for _, r := range b.Results {
		if !r.Verified {
			return fmt.Errorf("%w from %s: %s", host.ErrWrong, r.Kernel, r.Mistake)
		}
		c.Results = append(c.Results, Point{OnCUDA, r.Kernel, gemm.SizeOf(r.Size), Speed{r.Milliseconds, r.TFLOPS * 1e3, r.Spread}})
	}
	slices.SortStableFunc(c.Results, func(a, b Point) int { return slices.Index(sizes, a.Size) - slices.Index(sizes, b.Size) })
	return nil
}
