// Package study makes the runs of the lessons that go beyond one kernel, and
// names their figures. What this machine cannot time comes from the recording.
package study

import (
	"context"
	"errors"
	"math"
	"slices"

	"warpstep/kernels/hetero"
	"warpstep/kernels/hetero/opencl"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/lessons/panels"
	"warpstep/sim/device"
)

// Kind names a study.
type Kind string

// The studies.
const (
	CPU       Kind = "cpu"
	Hybrid    Kind = "hybrid"
	OutOfCore Kind = "out-of-core"
	Cluster   Kind = "cluster"
	OpenCL    Kind = "opencl"
)

// Kinds lists them all.
var Kinds = []Kind{CPU, Hybrid, OutOfCore, Cluster, OpenCL}

// Result holds what one kind of study found.
type Result struct {
	// Verified says what ran on this machine and was right. It is empty if nothing could run.
	Verified string
	Notes    []string
	// Where is what this machine's times were measured on. It is empty if there are none.
	Where string
	// Recording says where any other times come from. It is nil if there are none.
	Recording *hetero.Setting

	Chart      *hetero.Chart        // of this machine; nil without OpenCL
	Points     []Point              // this machine's first
	Sharings   [2]*hetero.Sharing   // with the fastest kernel, and with a slow one
	Streamings [2]*hetero.Streaming // a product, and an N-body step
	Exchange   *panels.Exchange
}

// Point is a speed, and where it comes from.
type Point struct {
	hetero.Point
	Recorded bool
}

// Options say where a study runs.
type Options struct {
	Card     device.Properties
	Progress func(launch.Progress) // may be nil
	// MPI, if it is set, is tried before the simulated ranks.
	MPI MPI
}

// MPI runs a product on so many real ranks.
type MPI func(context.Context, problem.Size, int, launch.On) (*panels.Exchange, error)

// running is held by the study that runs. One that is cancelled takes a moment to
// stop, and would spoil the times of the next.
var running = make(chan struct{}, 1)

// Run runs a study. A wrong result is an error.
func Run(ctx context.Context, kind Kind, o Options) (*Result, error) {
	select {
	case running <- struct{}{}:
		defer func() { <-running }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	c := &runner{Options: o, Result: new(Result)}
	err := map[Kind]func(context.Context) error{
		CPU: c.cpu, Hybrid: c.hybrid, OutOfCore: c.outOfCore, Cluster: c.cluster, OpenCL: c.openCL,
	}[kind](ctx)
	if err != nil {
		return nil, err
	}
	return c.Result, nil
}

type runner struct {
	Options
	*Result
}

func (c *runner) options() hetero.Options {
	if c.Card.Simulated {
		return hetero.Options{On: launch.Sim, Progress: c.Progress}
	}
	return hetero.Options{On: launch.GPU, Progress: c.Progress}
}

// optionsForCard halves the run's default side on a laptop's card, which would take minutes.
func (c *runner) optionsForCard(side int) hetero.Options {
	const largeCardSMs = 64
	o := c.options()
	if !c.Card.Simulated && c.Card.SMs < largeCardSMs {
		o.Sizes = []gemm.Size{gemm.Cube(side / 2)}
	}
	return o
}

func checkResult(s hetero.Setting, err error) error {
	if err == nil && s.Wrong() {
		return errors.New(s.Mistake)
	}
	return err
}

// cpuSizes stop where the slowest version would keep a reader waiting.
var cpuSizes = []gemm.Size{gemm.Cube(64), gemm.Cube(128), gemm.Cube(256), gemm.Cube(512)}

func (c *runner) cpu(ctx context.Context) (err error) {
	o := c.options()
	o.Sizes, o.Compare = cpuSizes, true
	c.Chart, err = hetero.CPU(ctx, o)
	if err := checkResult(c.Chart.Setting, err); err != nil {
		return err
	}
	c.Verified, c.Where = "Each version gave the exact product, at each size.", "CPU"
	c.addPoints(c.Chart, false, func(hetero.Point) bool { return true })
	if c.Card.Simulated {
		c.addPoints(hetero.Recorded().CPU, true, func(p hetero.Point) bool {
			return p.Family == hetero.OnCUDA && slices.Contains(cpuSizes, p.Size)
		})
	}
	return nil
}

func (c *runner) addPoints(chart *hetero.Chart, recorded bool, wanted func(hetero.Point) bool) {
	for _, p := range chart.Results {
		if wanted(p) {
			if c.Points = append(c.Points, Point{p, recorded}); recorded {
				c.Recording = &chart.Setting
			}
		}
	}
}

func (c *runner) openCL(ctx context.Context) error {
	o, all := c.options(), func(hetero.Point) bool { return true }
	o.Compare = true
	chart, err := hetero.OpenCL(ctx, o)
	if errors.Is(err, opencl.ErrNoOpenCL) {
		c.Notes = []string{"There is " + err.Error() + "."}
		c.addPoints(hetero.Recorded().OpenCL, true, all)
		return nil
	}
	if err := checkResult(chart.Setting, err); err != nil {
		return err
	}
	c.Chart, c.Verified, c.Where = chart, "Each kernel gave the exact product on "+chart.OpenCL+".", "GPU"
	if !chart.OpenCLOnGPU {
		c.Where = "CPU"
	}
	if c.addPoints(chart, false, all); c.Card.Simulated {
		// CUDA compares only with OpenCL on the same card.
		c.addPoints(hetero.Recorded().OpenCL, true, func(p hetero.Point) bool { return p.Family != hetero.OnCPU })
	}
	return nil
}

const recordedTimesNote = "Copies are not predicted, so the times are recorded ones."

func (c *runner) hybrid(ctx context.Context) error {
	o := c.optionsForCard(4096)
	for i, kernel := range []string{"", "coalesced"} {
		o.Kernel, o.Compare = kernel, true
		sharing, err := hetero.Hybrid(ctx, o)
		if err := checkResult(sharing.Setting, err); err != nil {
			return err
		}
		c.Sharings[i] = sharing
	}
	ran := c.Sharings[0]
	c.Verified, c.Where = "The CPU and the "+deviceOf(ran.Setting)+" shared a "+ran.Size.String()+" product.", ran.Device
	if recorded := hetero.Recorded(); ran.Simulated {
		c.Sharings = [2]*hetero.Sharing{recorded.Hybrid, recorded.SlowHybrid}
		c.Where, c.Recording, c.Notes = "", &recorded.Hybrid.Setting, []string{recordedTimesNote}
	}
	return nil
}

func (c *runner) outOfCore(ctx context.Context) error {
	product, err := hetero.OutOfCore(ctx, c.optionsForCard(8192))
	if err := checkResult(product.Setting, err); err != nil {
		return err
	}
	bodies, err := hetero.NBody(ctx, c.options())
	if err := checkResult(bodies.Setting, err); err != nil {
		return err
	}
	c.Streamings, c.Where = [2]*hetero.Streaming{product, bodies}, product.Device
	c.Verified = "The " + product.Size.String() + " product and an N-body step went through the " + deviceOf(product.Setting) + " in slices."
	if recorded := hetero.Recorded(); product.Simulated {
		c.Streamings = [2]*hetero.Streaming{recorded.OutOfCore, recorded.NBody}
		c.Where, c.Recording, c.Notes = "", &recorded.OutOfCore.Setting, []string{recordedTimesNote}
	}
	return nil
}

func deviceOf(s hetero.Setting) string {
	if s.Simulated {
		return "simulator"
	}
	return "GPU"
}

const ranks = 6

// clusterSize has prime sides, so that the ranks' blocks are uneven.
var clusterSize = gemm.Size{M: 67, N: 101, K: 53}

func (c *runner) cluster(ctx context.Context) (err error) {
	if c.MPI != nil {
		if c.Progress != nil {
			c.Progress(launch.Progress{Stage: "building the program, and starting its ranks with mpirun"})
		}
		if c.Exchange, err = c.MPI(ctx, clusterSize.Generic(), ranks, c.options().On); err != nil {
			c.Exchange, c.Notes = nil, []string{"MPI was not used: " + err.Error()}
		}
	}
	if c.Exchange == nil {
		if c.Exchange, err = panels.Simulated(ctx, clusterSize, ranks); err != nil {
			return err
		}
	}
	c.Verified = "The ranks' blocks make up the " + clusterSize.String() + " product."
	return nil
}

// Figures are what a lesson's text can name, by their names.
type Figures map[string]func(*Result) float64

// Figures lists those of a kind of study. One that a result lacks is NaN.
func (k Kind) Figures() Figures {
	switch k {
	case CPU:
		return cpuFigures
	case Hybrid:
		return paired(sharingFigures, "slow.", func(r *Result, i int) *hetero.Sharing { return r.Sharings[i] })
	case OutOfCore:
		return paired(streamingFigures, "nbody.", func(r *Result, i int) *hetero.Streaming { return r.Streamings[i] })
	case Cluster:
		return clusterFigures
	}
	return openCLFigures
}

var cpuFigures = Figures{
	"ijk": speed(hetero.OnCPU, "i-j-k"), "ikj": speed(hetero.OnCPU, "i-k-j"), "blocked": speed(hetero.OnCPU, "blocked"),
	"vector": speed(hetero.OnCPU, "vector"), "threads": speed(hetero.OnCPU, "threads"),
	"side":         func(r *Result) float64 { return float64(r.Size().M) },
	"thread_count": func(r *Result) float64 { return float64(r.Chart.Threads) },
}

var openCLFigures = Figures{
	"naive": speed(hetero.OnOpenCL, "naive"), "coalesced": speed(hetero.OnOpenCL, "coalesced"), "tiled": speed(hetero.OnOpenCL, "tiled"),
}

// Size is that of the study's problem, or the largest of them.
func (r *Result) Size() gemm.Size {
	switch {
	case r.Exchange != nil:
		return r.Exchange.Size
	case r.Sharings[0] != nil:
		return r.Sharings[0].Size
	case r.Streamings[0] != nil:
		return r.Streamings[0].Size.Size
	}
	return r.Largest()[0].Size
}

// Largest lists this machine's points at its largest size, and then the recording's at its own.
func (r *Result) Largest() []Point {
	return slices.DeleteFunc(slices.Clone(r.Points), func(p Point) bool {
		return slices.ContainsFunc(r.Points, func(other Point) bool {
			return other.Recorded == p.Recorded && other.Size.MultiplyAdds() > p.Size.MultiplyAdds()
		})
	})
}

func speed(family hetero.Family, kernel string) func(*Result) float64 {
	return func(r *Result) float64 {
		for _, p := range r.Largest() {
			if p.Family == family && p.Kernel == kernel {
				return p.GFLOPS
			}
		}
		return math.NaN()
	}
}

// paired names the figures of a study's two runs: the second's follow a prefix.
func paired[Run any](figures map[string]func(Run) float64, prefix string, pick func(*Result, int) Run) Figures {
	both := Figures{}
	for name, figure := range figures {
		both[name] = func(r *Result) float64 { return figure(pick(r, 0)) }
		both[prefix+name] = func(r *Result) float64 { return figure(pick(r, 1)) }
	}
	return both
}

var sharingFigures = map[string]func(*hetero.Sharing) float64{
	"Q":               func(s *hetero.Sharing) float64 { return s.GPUGFLOPS / s.CPUGFLOPS },
	"kernel_ms":       func(s *hetero.Sharing) float64 { return 2e-6 * float64(s.Size.MultiplyAdds()) / s.GPUGFLOPS },
	"transfer_ms":     func(s *hetero.Sharing) float64 { return s.TransferMilliseconds },
	"alone_ms":        func(s *hetero.Sharing) float64 { return s.GPUAlone.Milliseconds },
	"shared_ms":       func(s *hetero.Sharing) float64 { return s.Default.Milliseconds },
	"predicted_share": func(s *hetero.Sharing) float64 { return 100 * s.Predicted.GPUShare },
	"best_share":      func(s *hetero.Sharing) float64 { return 100 * s.Best.GPUShare },
}

var streamingFigures = map[string]func(*hetero.Streaming) float64{
	"slices":      func(s *hetero.Streaming) float64 { return float64(s.Slices) },
	"problem_mib": func(s *hetero.Streaming) float64 { return float64(s.ProblemBytes) / (1 << 20) },
	"device_mib":  func(s *hetero.Streaming) float64 { return float64(s.Passes[1].DeviceBytes) / (1 << 20) },
	"one_ms":      func(s *hetero.Streaming) float64 { return s.Passes[0].Milliseconds },
	"two_ms":      func(s *hetero.Streaming) float64 { return s.Passes[1].Milliseconds },
	"busiest_ms":  func(s *hetero.Streaming) float64 { return Busy(s.Passes[1], s.Bottleneck) },
}

// Busy is the milliseconds for which a stage worked.
func Busy(pass hetero.Pass, stage pipeline.Stage) (total float64) {
	for _, span := range pass.Timeline {
		if span.Stage == stage {
			total += span.End - span.Start
		}
	}
	return total
}

var clusterFigures = Figures{
	"ranks":    func(r *Result) float64 { return float64(r.Exchange.Grid.Rows * r.Exchange.Grid.Columns) },
	"rows":     func(r *Result) float64 { return float64(r.Exchange.Grid.Rows) },
	"columns":  func(r *Result) float64 { return float64(r.Exchange.Grid.Columns) },
	"steps":    func(r *Result) float64 { return float64(r.Exchange.Steps) },
	"messages": func(r *Result) float64 { return float64(len(r.Exchange.Transfers)) },
	"sent.A":   func(r *Result) float64 { return r.sent(gemm.A) / float64(r.Size().M*r.Size().K) },
	"sent.B":   func(r *Result) float64 { return r.sent(gemm.B) / float64(r.Size().K*r.Size().N) },
}

// sent is the elements of a matrix that all messages hold.
func (r *Result) sent(matrix problem.Role) (elements float64) {
	for _, t := range r.Exchange.Transfers {
		if t.Panel.Matrix == matrix {
			elements += float64(t.Bytes / problem.Double.Bytes())
		}
	}
	return elements
}
