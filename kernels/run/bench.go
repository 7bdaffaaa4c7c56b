package run

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/target"
)

// Bench verifies each kernel at each size, and times it beside cuBLAS. With no
// sizes, each kernel runs at its default size.
func (m *Machine) Bench(ctx context.Context, targets []*target.Target, sizes []problem.Size, progress launch.Reporter) (*Benchmark, error) {
	if err := m.Lock(ctx); err != nil {
		return nil, err
	}
	defer m.Unlock()
	if _, err := m.GPU(ctx, true); err != nil {
		return nil, err
	}
	if len(sizes) == 0 {
		sizes = []problem.Size{{}}
	}
	b := &Benchmark{Version: BenchmarkVersion, Device: m.Properties().Name, Date: time.Now().Format(time.DateOnly), Results: []launch.Speed{}}
	for i, size := range sizes {
		for n, t := range targets {
			progress.Tell("timing "+t.Name, i*len(targets)+n, len(sizes)*len(targets))
			err := m.benchOne(ctx, b, t, size)
			if len(targets) > 1 && errors.Is(err, gpu.ErrWrongCard) {
				b.note(fmt.Sprintf("%s was left out, because %v.", t.Name, err))
			} else if err != nil {
				return nil, err
			}
		}
	}
	for _, t := range targets {
		b.average(t.Name)
	}
	return b, nil
}

func (m *Machine) benchOne(ctx context.Context, b *Benchmark, t *target.Target, size problem.Size) (err error) {
	if !t.Problem.Judged() {
		return fmt.Errorf("%s is no matrix multiply and declares no problem, so it has no speed to compare", t.Name)
	}
	if size == (problem.Size{}) {
		if size, err = m.defaultSize(ctx, t); err != nil {
			return err
		}
	}
	j, err := m.newJob(t, size, m.Properties())
	if err != nil {
		return err
	}
	if _, repeated := b.Find(t.Name, j.size); repeated { // it was spelled in two ways
		return nil
	} else if j.untuned != "" {
		b.note(j.untuned)
	}
	e, err := m.GPU(ctx, t.Builtin)
	if err != nil {
		return err
	}
	b.Driver = "CUDA " + e.GPU.Driver().String()
	if version, err := e.GPU.CUBLAS(); err == nil {
		b.CUBLAS = version.String()
	} else {
		b.note(fmt.Sprintf("There is nothing to compare with: %v.", err))
	}
	// Exact inputs prove the kernel right. Random ones are then timed.
	speed, err := j.untimed(j.solve(ctx, e, problem.Exact))
	if err == nil && speed.Verified {
		speed, err = j.measure(ctx, e, true, gpu.Schedule{})
	}
	if err == nil && !speed.Verified && t.Doubt != problem.Certain {
		return fmt.Errorf("%s is not right with --args %v, which is only a guess: give the roles to run, to have it judged", t.Name, t.Signature)
	}
	b.Results = append(b.Results, speed)
	return err
}

// BenchmarkVersion is the version of a Benchmark's JSON.
const BenchmarkVersion = 1

// Benchmark is the speeds that one card reached on one day.
type Benchmark struct {
	Version int            `json:"version"`
	Device  string         `json:"device"`
	Date    string         `json:"date"` // "2006-01-02"
	Driver  string         `json:"driver,omitempty"`
	CUBLAS  string         `json:"cublas,omitempty"` // its version
	Results []launch.Speed `json:"results"`
	Means   []Mean         `json:"means,omitempty"`
	Notes   []string       `json:"notes,omitempty"`
}

// Mean is a kernel's geometric mean over several sizes.
type Mean struct {
	Kernel string  `json:"kernel"`
	Sizes  int     `json:"sizes"`
	TFLOPS float64 `json:"tflops"`
	Ratio  float64 `json:"ratio"` // 0 unless cuBLAS ran at every size
}

// Of lists a kernel's results.
func (b *Benchmark) Of(kernel string) []launch.Speed {
	return slices.DeleteFunc(slices.Clone(b.Results), func(s launch.Speed) bool { return s.Kernel != kernel })
}

// average adds a kernel's mean. One that was wrong at any size gets none.
func (b *Benchmark) average(kernel string) {
	speeds := b.Of(kernel)
	if len(speeds) < 2 || slices.ContainsFunc(speeds, func(s launch.Speed) bool { return !s.Verified }) {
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
func (b *Benchmark) Find(kernel string, size problem.Size) (launch.Speed, bool) {
	i := slices.IndexFunc(b.Results, func(s launch.Speed) bool { return s.Kernel == kernel && s.Size == size })
	if i < 0 {
		return launch.Speed{}, false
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
