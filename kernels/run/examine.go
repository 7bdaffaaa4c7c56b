package run

import (
	"context"
	"errors"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/finding"
)

// Exam is a run for a grade.
type Exam struct {
	Size gemm.Size
	Seed uint64
	// Explain asks for the experiments that find a finding's cause.
	Explain bool
	// Looped says that the kernel has already been seen to loop without end, so it gets fewer steps.
	Looped bool
}

// Examine verifies, checks and counts a kernel in the simulator. It never looks at
// the clock, so its report is the same on every machine.
func Examine(ctx context.Context, t *target.Target, exam Exam) (_ *Report, err error) {
	m, err := Open(Sim)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	r := &running{Machine: m, job: job{exam: &exam}}
	r.report = &Report{Target: t, Name: t.Name, Compiler: t.Compiler, Size: exam.Size, Findings: []finding.Finding{}}
	if r.job, err = r.newJob(t, exam.Size); err != nil {
		return nil, err
	}
	if err := r.inSimulator(ctx); err != nil {
		return nil, err
	}
	err = r.explain(ctx)
	r.report.Conclude(r.outcome != nil)
	return r.report, err
}

// newJob makes a job on the same terms as the run's own.
func (r *running) newJob(t *target.Target, size gemm.Size) (job, error) {
	j, err := r.Machine.newJob(t, size)
	if j.exam = r.job.exam; err == nil && j.exam != nil {
		j.problem = gemm.Exact(size, t.Signature, j.exam.Seed)
	}
	return j, err
}

// Budget is the steps that each block of a graded launch may take. It is far
// below the default, since a class's endless loops would add up to minutes.
func (e Exam) Budget(size gemm.Size, blocks int) int64 {
	least := int64(1 << 21)
	if !e.Looped { // a block works through a whole tile for each k, however little of C lies in it
		least = max(least, int64(size.K)<<14)
	}
	return least + stepsPerMultiplyAdd/4*size.MultiplyAdds()/int64(max(1, blocks))
}
