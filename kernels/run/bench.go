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
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
)

// Subject is a kernel or a host function to time.
type Subject struct {
	*target.Target
	Function Function // nil for a kernel
	// Sizes are those to time it at. With none, it runs at its default size.
	Sizes []problem.Size
}

// IsGEMM holds too for a stored result that names no problem.
func (r Result) IsGEMM() bool { return r.Problem == "" || r.Problem == gemm.Problem.Name }

// Bench is BenchSubjects for kernels at the same sizes.
func (m *Machine) Bench(ctx context.Context, targets []*target.Target, sizes []problem.Size, progress launch.Reporter) (*Benchmark, error) {
	subjects := make([]Subject, len(targets))
	for i, t := range targets {
		subjects[i] = Subject{Target: t, Sizes: sizes}
	}
	return m.BenchSubjects(ctx, subjects, progress)
}

// BenchSubjects verifies each at each of its sizes, and times it beside its problem's baseline, if there is one.
func (m *Machine) BenchSubjects(ctx context.Context, subjects []Subject, progress launch.Reporter) (*Benchmark, error) {
	if err := m.Lock(ctx); err != nil {
		return nil, err
	}
	defer m.Unlock()
	e, err := m.GPU(ctx, true)
	if err != nil {
		return nil, err
	}
	b := &Benchmark{Version: BenchmarkVersion, Device: m.Properties().Name, Date: time.Now().Format(time.DateOnly), Driver: "CUDA " + e.GPU.Driver().String(), Results: []Result{}}
	rounds := 1
	for _, s := range subjects {
		rounds = max(rounds, len(s.Sizes))
	}
	for round := range rounds {
		for n, s := range subjects {
			var size problem.Size
			if round < len(s.Sizes) {
				size = s.Sizes[round]
			} else if round > 0 {
				continue
			}
			progress.Tell("timing "+s.Name, round*len(subjects)+n, rounds*len(subjects))
			err := m.benchOne(ctx, b, s, size)
			if len(subjects) > 1 && errors.Is(err, gpu.ErrWrongCard) {
				b.note(fmt.Sprintf("%s was left out, because %v.", s.Name, err))
			} else if err != nil {
				return nil, err
			}
		}
	}
	for _, s := range subjects {
		b.average(s.Name)
	}
	return b, nil
}

func (m *Machine) benchOne(ctx context.Context, b *Benchmark, s Subject, size problem.Size) (err error) {
	if !s.Problem.Judged() {
		return fmt.Errorf("%s is no matrix multiply and declares no problem, so it has no speed to compare: name one with --problem", s.Name)
	}
	if !size.IsZero() {
		if size, err = s.Fit(size); err != nil {
			return err
		} else if _, repeated := b.Find(s.Name, size); repeated { // it was spelled in two ways
			return nil
		}
	}
	if s.Problem.Baseline != nil {
		e, err := m.GPU(ctx, s.Builtin)
		if err != nil {
			return err
		} else if version, err := e.GPU.CUBLAS(); err == nil {
			b.CUBLAS = version.String()
		} else {
			b.note(fmt.Sprintf("There is nothing to compare with: %v.", err))
		}
	}
	bench := m.benchKernel
	if s.Function != nil {
		bench = m.benchFunction
	}
	speed, err := bench(ctx, b, s, size)
	if err != nil {
		return err
	}
	result := Result{Speed: speed}
	if s.Problem == gemm.Problem {
		result.Beta = new(s.Problem.Instance(speed.Size, s.Signature, problem.Random, 0).Scalar(gemm.Beta))
	}
	b.Results = append(b.Results, result)
	return nil
}

func (m *Machine) benchKernel(ctx context.Context, b *Benchmark, s Subject, size problem.Size) (speed launch.Speed, err error) {
	if size.IsZero() {
		if size, err = m.defaultSize(ctx, s.Target); err != nil {
			return speed, err
		}
	}
	j, err := m.newJob(s.Target, size, m.Properties())
	if err != nil {
		return speed, err
	} else if j.untuned != "" {
		b.note(j.untuned)
	}
	e, err := m.GPU(ctx, s.Builtin)
	if err != nil {
		return speed, err
	}
	// Exact inputs prove the kernel right. Random ones are then timed.
	if speed, err = j.untimed(j.solve(ctx, e, problem.Exact)); err == nil && speed.Verified {
		speed, err = j.measure(ctx, e, true, gpu.Schedule{})
	}
	if err == nil && !speed.Verified && s.Doubt != problem.Certain {
		err = fmt.Errorf("%s is not right with --args %v, which is only a guess: give the roles to run, to have it judged", s.Name, s.Signature)
	}
	return speed, err
}

// BenchmarkVersion is the version of a Benchmark's JSON.
const BenchmarkVersion = 1

// Benchmark is the speeds that one card reached on one day.
type Benchmark struct {
	Version int      `json:"version"`
	Device  string   `json:"device"`
	Date    string   `json:"date"` // "2006-01-02"
	Driver  string   `json:"driver,omitempty"`
	CUBLAS  string   `json:"cublas,omitempty"` // its version
	Results []Result `json:"results"`
	Means   []Mean   `json:"means,omitempty"`
	Notes   []string `json:"notes,omitempty"`
}

// Result is a speed, and the terms on which it was measured.
type Result struct {
	launch.Speed
	// Beta is a matrix multiply's on the timed inputs. It is nil for any other problem, and in a benchmark that did not record it.
	Beta *float64 `json:"beta,omitempty"`
}

// Mean is a kernel's geometric mean over several sizes.
type Mean struct {
	Kernel string  `json:"kernel"`
	Sizes  int     `json:"sizes"`
	TFLOPS float64 `json:"tflops"`
	Ratio  float64 `json:"ratio"` // 0 unless cuBLAS ran at every size

	Gigabytes float64 `json:"gigabytes_per_second,omitempty"`
}

// Of lists a kernel's results.
func (b *Benchmark) Of(kernel string) []Result {
	return slices.DeleteFunc(slices.Clone(b.Results), func(s Result) bool { return s.Kernel != kernel })
}

// average adds a kernel's mean. One that was wrong at any size gets none.
func (b *Benchmark) average(kernel string) {
	speeds := b.Of(kernel)
	if len(speeds) < 2 || slices.ContainsFunc(speeds, func(s Result) bool { return !s.Verified }) {
		return
	}
	mean, root := Mean{Kernel: kernel, Sizes: len(speeds), TFLOPS: 1, Ratio: 1, Gigabytes: 1}, 1/float64(len(speeds))
	for _, s := range speeds {
		mean.TFLOPS *= math.Pow(s.TFLOPS, root)
		mean.Gigabytes *= math.Pow(s.Gigabytes, root)
		mean.Ratio *= math.Pow(s.Ratio(), root)
	}
	b.Means = append(b.Means, mean)
}

// Find looks up a kernel's result at a size.
func (b *Benchmark) Find(kernel string, size problem.Size) (launch.Speed, bool) {
	i := slices.IndexFunc(b.Results, func(s Result) bool { return s.Kernel == kernel && s.Size == size })
	if i < 0 {
		return launch.Speed{}, false
	}
	return b.Results[i].Speed, true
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
