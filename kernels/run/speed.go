package run

import (
	_ "embed"
	"encoding/json"
	"math"
	"slices"
	"sync"

	"warpstep/kernels/problem/gemm"
)

// BenchmarkVersion is the version of a Benchmark's JSON.
const BenchmarkVersion = 1

// Benchmark is the speeds that one card reached on one day.
type Benchmark struct {
	Version int      `json:"version"`
	Device  string   `json:"device"`
	Date    string   `json:"date"` // "2006-01-02"
	Driver  string   `json:"driver,omitempty"`
	CUBLAS  string   `json:"cublas,omitempty"` // its version
	Results []Speed  `json:"results"`
	Means   []Mean   `json:"means,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Speed is a kernel's median time at one size. A wrong kernel is not timed.
type Speed struct {
	Kernel       string    `json:"kernel"`
	Size         gemm.Size `json:"size"`
	Variant      string    `json:"variant,omitempty"` // of a kernel that has several
	Tuned        bool      `json:"tuned,omitempty"`   // the variant is a remembered winner
	TFLOPS       float64   `json:"tflops"`
	CublasTFLOPS float64   `json:"cublas_tflops"` // 0 when cuBLAS did not run
	Milliseconds float64   `json:"milliseconds"`
	// Spread is the range of the middle half of the times, as a share of the median.
	Spread       float64 `json:"spread"`
	CublasSpread float64 `json:"cublas_spread,omitempty"`

	Verified bool   `json:"verified"`
	Mistake  string `json:"mistake,omitempty"`
	// Error and CublasError are as in gemm.Outcome, on the same random inputs.
	Error       float64 `json:"error"`
	CublasError float64 `json:"cublas_error,omitempty"`
}

// Ratio is the speed as a multiple of cuBLAS's, or 0 when cuBLAS did not run.
func (s Speed) Ratio() float64 {
	if s.CublasTFLOPS == 0 {
		return 0
	}
	return s.TFLOPS / s.CublasTFLOPS
}

// Mean is a kernel's geometric mean over several sizes.
type Mean struct {
	Kernel string  `json:"kernel"`
	Sizes  int     `json:"sizes"`
	TFLOPS float64 `json:"tflops"`
	Ratio  float64 `json:"ratio"` // 0 unless cuBLAS ran at every size
}

// Of lists a kernel's results.
func (b *Benchmark) Of(kernel string) []Speed {
	return slices.DeleteFunc(slices.Clone(b.Results), func(s Speed) bool { return s.Kernel != kernel })
}

// average adds a kernel's mean. One that was wrong at any size gets none.
func (b *Benchmark) average(kernel string) {
	speeds := b.Of(kernel)
	if len(speeds) < 2 || slices.ContainsFunc(speeds, func(s Speed) bool { return !s.Verified }) {
		return
	}
	mean, root := Mean{Kernel: kernel, Sizes: len(speeds), TFLOPS: 1, Ratio: 1}, 1/float64(len(speeds))
	for _, s := range speeds {
		mean.TFLOPS *= math.Pow(s.TFLOPS, root)
		mean.Ratio *= math.Pow(s.Ratio(), root)
	}
	b.Means = append(b.Means, mean)
}

// Find looks up a kernel's result at a size.
func (b *Benchmark) Find(kernel string, size gemm.Size) (Speed, bool) {
	i := slices.IndexFunc(b.Results, func(s Speed) bool { return s.Kernel == kernel && s.Size == size })
	if i < 0 {
		return Speed{}, false
	}
	return b.Results[i], true
}

func (b *Benchmark) note(text string) {
	if !slices.Contains(b.Notes, text) {
		b.Notes = append(b.Notes, text)
	}
}

//go:embed recorded.json
var recordedJSON []byte

// Recorded is the benchmark that is shown where there is no GPU. It is the
// output of `warpstep bench --size 4096 --json kernels/run/recorded.json`.
var Recorded = sync.OnceValue(func() *Benchmark {
	b := new(Benchmark)
	if err := json.Unmarshal(recordedJSON, b); err != nil {
		panic("the embedded benchmark is damaged: " + err.Error())
	}
	return b
})
