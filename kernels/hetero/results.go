package hetero

import (
	"embed"
	"encoding/json"
	"fmt"
	"sync"

	"warpstep/kernels/hetero/pipeline"
	"warpstep/kernels/problem/gemm"
)

// Version is that of the results' JSON.
const Version = 1

// Setting says where a result came from, and whether it was right.
type Setting struct {
	Version int    `json:"version"`
	Date    string `json:"date"` // "2006-01-02"
	// Device is the GPU's name or "simulator", or empty if neither took part.
	Device string `json:"device,omitempty"`
	// Simulated means that nothing that involves the device has a time.
	Simulated bool      `json:"simulated"`
	Threads   int       `json:"threads"`
	Vectors   string    `json:"vectors"` // the CPU's micro-kernel: "AVX-512", "AVX2" or "portable"
	Precision Precision `json:"precision"`
	Padding   int       `json:"padding"` // unused elements after each row

	// Verified means that all was right. Otherwise the run stopped at its Mistake.
	Verified bool     `json:"verified"`
	Mistake  string   `json:"mistake,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

// Wrong reports whether a result failed its check.
func (s Setting) Wrong() bool { return !s.Verified }

// Speed is a median time. What was not timed has none, and is left out of the JSON.
type Speed struct {
	Milliseconds float64 `json:"milliseconds,omitzero"`
	GFLOPS       float64 `json:"gflops,omitzero"`
	// Spread is the range of the middle half of the times, as a share of the median.
	Spread float64 `json:"spread,omitzero"`
}

// Family is what a point of a chart ran on.
type Family string

// The families.
const (
	OnCPU      Family = "CPU"
	OnOpenBLAS Family = "OpenBLAS"
	OnCUDA     Family = "CUDA"
	OnOpenCL   Family = "OpenCL"
)

// Chart is speed against size, with the matrices already where they are used.
type Chart struct {
	Setting
	OpenBLAS string `json:"openblas,omitempty"` // its version and kernels
	OpenCL   string `json:"opencl,omitempty"`   // its device and platform
	// OpenCLOnGPU is false where OpenCL's device is the processor itself.
	OpenCLOnGPU bool    `json:"opencl_on_gpu,omitempty"`
	Results     []Point `json:"results"` // by size, then in each family's order
}

// Point is one verified kernel at one size.
type Point struct {
	Family Family    `json:"family"`
	Kernel string    `json:"kernel"`
	Size   gemm.Size `json:"size"`
	Speed
}

// Sharing is a product whose columns the GPU and the CPU share.
type Sharing struct {
	Setting
	Kernel string    `json:"kernel"`
	Size   gemm.Size `json:"size"`
	// CPUGFLOPS is the CPU's rate, and GPUGFLOPS the kernel's without transfers.
	// Q is the second over the first.
	CPUGFLOPS float64 `json:"cpu_gflops,omitzero"`
	GPUGFLOPS float64 `json:"gpu_gflops,omitzero"`
	// TransferMilliseconds is what the GPU alone spends on copies.
	TransferMilliseconds float64 `json:"transfer_milliseconds,omitzero"`
	// RatioShare is Q/(Q+1), the GPU's best share if transfers were free.
	RatioShare float64 `json:"ratio_share,omitzero"`

	// Predicted is where the two predicted curves cross. Default is that too,
	// unless a trial found the GPU alone as fast. Best is the sweep's fastest.
	// On the simulator only Default is set, to half of the columns.
	Predicted Split `json:"predicted,omitzero"`
	Default   Split `json:"default"`
	Best      Split `json:"best,omitzero"`
	GPUAlone  Split `json:"gpu_alone,omitzero"`
	// Sweep has each share that was run, in rising order.
	Sweep []Split `json:"sweep,omitzero"`
}

// Split is one share. Its times include the transfers, from pinned memory.
type Split struct {
	GPUColumns int     `json:"gpu_columns"`
	GPUShare   float64 `json:"gpu_share"`
	Speed              // of the whole product
	Measured   Sides   `json:"measured,omitzero"`
	Predicted  Sides   `json:"predicted,omitzero"`
}

// Sides are the two curves at one share. The product takes the larger time.
type Sides struct {
	CPUMilliseconds float64 `json:"cpu_milliseconds,omitzero"`
	GPUMilliseconds float64 `json:"gpu_milliseconds,omitzero"`
}

// Streaming is a loop nest that went through the pipeline, a slice at a time.
type Streaming struct {
	Setting
	Work    string `json:"work"` // "gemm" or "nbody"
	Kernel  string `json:"kernel"`
	Devices int    `json:"devices"`
	// Size is the whole loop nest, and Slice the largest piece. For N-body, M
	// counts the bodies that are pulled, K those that pull, and N is 1.
	Size   Nest `json:"size"`
	Slice  Nest `json:"slice"`
	Slices int  `json:"slices"`

	ProblemBytes    int `json:"problem_bytes"` // if it were all one slice
	BudgetBytes     int `json:"budget_bytes"`  // for each device
	UploadedBytes   int `json:"uploaded_bytes"`
	DownloadedBytes int `json:"downloaded_bytes"`
	// Error is N-body's largest against float64, relative to the sum of the pulls.
	Error float64 `json:"error,omitzero"`

	// Passes are the runs with one buffer and with two, of the same slices.
	Passes [2]Pass `json:"passes"`
	// Bottleneck is the busiest stage, with two buffers. Hidden says that it is
	// "compute", so that computing a slice outlasts moving it.
	Bottleneck pipeline.Stage `json:"bottleneck,omitempty"`
	Hidden     bool           `json:"hidden,omitzero"`

	// Resident is the same kernel with everything on the device, and CUBLASXt is
	// NVIDIA's own streaming from the same host memory. Neither keeps to the budget.
	Resident Speed     `json:"resident,omitzero"`
	CUBLASXt []Blocked `json:"cublasxt,omitempty"` // the fastest first
}

// Nest is the lengths of three loops, free of the limits on a product's matrices.
type Nest struct{ gemm.Size }

// UnmarshalText reads what MarshalText writes.
func (n *Nest) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "%dx%dx%d", &n.M, &n.N, &n.K)
	return err
}

// Pass is the pipeline with so many buffers.
type Pass struct {
	Buffers     int `json:"buffers"`
	DeviceBytes int `json:"device_bytes"` // allocated on each device
	Speed
	// SetupMilliseconds went on allocating and pinning, once, and is not in Speed.
	SetupMilliseconds float64 `json:"setup_milliseconds,omitzero"`
	// Timeline is that of the median run.
	Timeline []pipeline.Span `json:"timeline,omitempty"`
}

// Blocked is cuBLASXt's speed at one block size.
type Blocked struct {
	Block int `json:"block"`
	Speed
}

// Recordings are results from an H100 and its host, to show where there is no GPU.
// Each is the JSON of one of the bench commands in docs/beyond.md.
type Recordings struct {
	CPU, OpenCL        *Chart
	Hybrid, SlowHybrid *Sharing
	OutOfCore, NBody   *Streaming
}

//go:embed recorded
var recordedFiles embed.FS

// Recorded gives them. They must be shown as recorded, with their Device and Date.
var Recorded = sync.OnceValue(func() Recordings {
	return Recordings{
		CPU: recorded[Chart]("cpu"), OpenCL: recorded[Chart]("opencl"),
		Hybrid: recorded[Sharing]("hybrid"), SlowHybrid: recorded[Sharing]("hybrid-coalesced"),
		OutOfCore: recorded[Streaming]("out-of-core"), NBody: recorded[Streaming]("nbody"),
	}
})

func recorded[R any](name string) *R {
	result := new(R)
	data, err := recordedFiles.ReadFile("recorded/" + name + ".json")
	if err == nil {
		err = json.Unmarshal(data, result)
	}
	if err != nil {
		panic("an embedded recording is damaged: " + err.Error())
	}
	return result
}
