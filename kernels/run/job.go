package run

import (
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
)

// job is a target, a problem and the launches that should solve it.
type job struct {
	*target.Target
	problem *gemm.Problem
	plan    []target.Launch
	exam    *Exam // nil unless it is for a grade

	variant string // of a target that has them
	tuned   string // the date of the search that chose it, if one did
	untuned string // why a search's winner is not used
}

// seed is fixed, so that a run, its checks and its traces all see the same data.
const seed = 1

func (m *Machine) newJob(t *target.Target, size gemm.Size) (job, error) {
	if err := t.Accepts(size); err != nil {
		return job{}, err
	}
	plan, err := t.Plan(size, m.properties)
	j := job{Target: t, problem: gemm.Exact(size, t.Signature, seed), plan: plan}
	if err != nil || t.Variants == nil {
		return j, err
	}
	return m.chooseVariant(j), nil
}

// codeOf leaves out the variants that a plan does not launch. Reading them all, or
// assembling them for a GPU, would take longer than most runs.
func codeOf(t *target.Target, plan []target.Launch) string {
	if t.Variants == nil {
		return t.PTX
	}
	var launched []string
	for _, launch := range plan {
		launched = append(launched, launch.Kernel)
	}
	return t.PTXOf(launched...)
}
