package study

import (
	"math"
	"slices"

	"warpstep/kernels/hetero"
	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
)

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
	"busiest_ms":  func(s *hetero.Streaming) float64 { return Busy(s.Passes[1], pipeline.Stage(s.Bottleneck)) },
}

// Busy is the milliseconds for which a stage worked.
func Busy(pass hetero.Pass, stage pipeline.Stage) (total float64) {
	for _, span := range pass.Timeline {
		if span.Stage == string(stage) {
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
