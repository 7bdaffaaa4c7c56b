package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
)

// Bench verifies each kernel at each size, and times it beside cuBLAS. With no
// sizes, each kernel runs at its default size.
func (m *Machine) Bench(ctx context.Context, targets []*target.Target, sizes []gemm.Size, progress func(Progress)) (*Benchmark, error) {
	if err := m.enterGPU(ctx); err != nil {
		return nil, err
	}
	defer m.leave()
	if len(sizes) == 0 {
		sizes = []gemm.Size{{}}
	}
	b := &Benchmark{Version: BenchmarkVersion, Device: m.properties.Name, Date: time.Now().Format(time.DateOnly), Results: []Speed{}}
	for i, size := range sizes {
		for n, t := range targets {
			reporter(progress).tell("timing "+t.Name, i*len(targets)+n, len(sizes)*len(targets))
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

// enterGPU takes a turn at measuring.
func (m *Machine) enterGPU(ctx context.Context) error {
	if m.On() == Sim {
		return cmp.Or(m.noGPU, fmt.Errorf("%w is in use, and the simulator has no speed to measure", ErrNoGPU))
	}
	return m.enter(ctx)
}

func (m *Machine) benchOne(ctx context.Context, b *Benchmark, t *target.Target, size gemm.Size) (err error) {
	if !t.Signature.Multiplies() {
		return fmt.Errorf("%s is no matrix multiply, so it has no speed to compare", t.Name)
	}
	if size == (gemm.Size{}) {
		if size, err = m.defaultSize(ctx, t); err != nil {
			return err
		}
	}
	j, err := m.newJob(t, size)
	if err != nil {
		return err
	}
	if j.untuned != "" {
		b.note(j.untuned)
	}
	e, err := m.engine(ctx, t.Builtin)
	if err != nil {
		return err
	}
	b.Driver = "CUDA " + e.gpu.Driver().String()
	if version, err := e.gpu.CUBLAS(); err == nil {
		b.CUBLAS = version.String()
	} else {
		b.note(fmt.Sprintf("There is nothing to compare with: %v.", err))
	}
	// Exact inputs prove the kernel right. Random ones are then timed.
	s, err := e.stage(j)
	if err != nil {
		return err
	}
	speed, err := s.verify(ctx)
	if s.release(); err == nil && speed.Verified {
		speed, err = e.measure(ctx, j, true, gpu.Schedule{})
	}
	if err == nil && !speed.Verified && t.Doubt != target.Certain {
		return fmt.Errorf("%s is not right with --args %v, which is only a guess: give the roles to run, to have it judged", t.Name, t.Signature)
	}
	b.Results = append(b.Results, speed)
	return err
}
