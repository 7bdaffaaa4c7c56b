package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"warpstep/kernels/gpu"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// verify uploads, launches and judges, and gives a Speed with no times yet.
func (s *stage) verify(ctx context.Context) (Speed, error) {
	if err := s.Upload(ctx); err != nil {
		return Speed{}, err
	}
	return s.judge(ctx)
}

func (s *stage) judge(ctx context.Context) (Speed, error) {
	speed := Speed{Kernel: s.Name, Size: s.problem.Size, Variant: s.variant, Tuned: s.tuned != ""}
	ran, err := s.launchAll(ctx, 0, device.Launch{})
	if err != nil {
		return speed, err
	}
	if findings := ran.findings(); len(findings) > 0 {
		speed.Mistake = findings[0].Message
		return speed, nil
	}
	outcome, err := s.Verify(ctx)
	if err != nil {
		return speed, err
	}
	speed.Error, speed.Verified = outcome.Error, outcome.Mistake == nil
	if !speed.Verified {
		speed.Mistake = outcome.Mistake.Message
	}
	return speed, nil
}

// measure times a job on random inputs, after verifying it on them. cuBLAS takes
// turns with it on the same arrays, if that is asked for and can be had.
func (e *engine) measure(ctx context.Context, j job, compare bool, schedule gpu.Schedule) (Speed, error) {
	j.problem = gemm.Random(j.problem.Size, j.Signature, seed)
	s, err := e.stage(j)
	if err != nil {
		return Speed{}, err
	}
	defer s.release()
	speed, err := s.verify(ctx)
	if err != nil || !speed.Verified {
		return speed, err
	}
	err = e.race(ctx, []*stage{s}, []*Speed{&speed}, compare, schedule)
	return speed, err
}

// race times stages that share their arrays, in turns, and fills in their speeds.
func (e *engine) race(ctx context.Context, stages []*stage, speeds []*Speed, compare bool, schedule gpu.Schedule) (err error) {
	var jobs []gpu.Job
	for i, s := range stages {
		jobs = append(jobs, gpu.Job{})
		for _, index := range target.Order(s.plan) {
			jobs[i].Steps = append(jobs[i].Steps, gpu.Step{Module: s.module, Launch: s.call(index, device.Launch{})})
		}
	}
	var cublasError float64
	if product := stages[0].product(); compare && product != nil {
		if cublasError, err = stages[0].verifyCUBLAS(ctx, *product); err == nil {
			jobs = append(jobs, gpu.Job{CUBLAS: product})
		} else if !errors.Is(err, gpu.ErrNoCUBLAS) {
			return err
		}
	}
	timings, err := e.gpu.Time(ctx, schedule, jobs...)
	if err != nil {
		e.spoiled = true
		return err
	}
	for i, speed := range speeds {
		speed.Milliseconds, speed.Spread = timings[i].Median().Seconds()*1e3, timings[i].Spread()
		speed.TFLOPS = teraflops(speed.Size, timings[i])
		if len(timings) > len(speeds) {
			cublas := timings[len(speeds)]
			speed.CublasTFLOPS, speed.CublasSpread, speed.CublasError = teraflops(speed.Size, cublas), cublas.Spread(), cublasError
		}
	}
	return nil
}

func teraflops(size gemm.Size, timing gpu.Timing) float64 {
	return 2 * float64(size.MultiplyAdds()) / max(timing.Median(), time.Nanosecond).Seconds() / 1e12
}

// product is the same problem for cuBLAS, or nil if it has no such types.
func (s *stage) product() *gpu.GEMM {
	p := s.problem
	element := p.Signature.Element(gemm.A)
	input, known := map[gemm.Element]ptx.Type{gemm.Float: ptx.F32, gemm.Double: ptx.F64, gemm.Half: ptx.F16, gemm.BFloat16: ptx.BF16}[element]
	if !known || p.Signature.Element(gemm.B) != element || p.Signature.Element(gemm.C) != gemm.Course(element).Element(gemm.C) {
		return nil
	}
	return &gpu.GEMM{
		M: p.Size.M, N: p.Size.N, K: p.Size.K, Alpha: p.Alpha, Beta: p.Beta, Input: input,
		A: s.Pointer(gemm.A), B: s.Pointer(gemm.B), C: s.Pointer(gemm.C),
	}
}

// verifyCUBLAS makes sure that the baseline solves the same problem, and gives its error.
func (s *stage) verifyCUBLAS(ctx context.Context, product gpu.GEMM) (float64, error) {
	if _, err := s.engine.gpu.CUBLAS(); err != nil {
		return 0, err
	}
	if err := s.Reset(ctx); err != nil {
		return 0, err
	}
	if err := s.engine.gpu.Multiply(ctx, product); err != nil {
		return 0, err
	}
	outcome, err := s.Verify(ctx)
	if err != nil {
		return 0, err
	}
	if outcome.Mistake != nil {
		return 0, fmt.Errorf("cuBLAS gave a wrong result: %s", outcome.Mistake.Message)
	}
	return outcome.Error, nil
}
