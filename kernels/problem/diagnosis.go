package problem

import (
	"context"
	"time"

	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// Diagnosis is a run that has findings. Problem.Explain adds to them what only the problem
// can tell. It finds out by running the kernel again in other ways, so it holds for kernels of any style.
type Diagnosis struct {
	Lab
	Size        Size
	Signature   Signature
	Doubt       Doubt
	Grid, Block device.Dim3
	FixedGrid   bool // the grid is the same whatever the size
	// TimeLimit bounds the search for a cause. An experiment that does not finish proves nothing.
	TimeLimit time.Duration

	// Explain may change the rest.
	Findings []finding.Finding // sorted
	Outcome  *Outcome          // nil unless the result was judged
	Notes    []string
	Unjudged string // why the Outcome was withdrawn
	Guessed  bool   // findings were withdrawn, which a guess at the arguments may have caused
}

// Lab runs a kernel in the simulator.
type Lab interface {
	// Solve gives the verdict on a trial, or nil if the kernel did not finish or left its arrays.
	Solve(context.Context, Trial) *Outcome
	// Lacks reports whether the corner blocks run without a finding of the kind.
	Lacks(context.Context, Trial, finding.Kind) bool
	// Trace records a block that lies off the grid's diagonal, or gives nil if that has findings.
	Trace(ctx context.Context, size Size, steps int) (_ *access.Trace, block int, shape device.Dim3)
	// Mentions reports whether any of the words is in the kernel's PTX.
	Mentions(words ...string) bool
	// NameOf is how the kernel's launch comment spells a dimension.
	NameOf(Role) string
}

// Trial is another way to run a kernel.
type Trial struct {
	Size Size
	// These are the kernel's own where they are nil.
	Signature *Signature
	Grid      func(planned device.Dim3) device.Dim3
}

// Doubt says what a finding may owe to a guess about the arguments.
type Doubt int

// The doubts.
const (
	Certain        Doubt = iota // the roles were given, or the evidence leaves no doubt
	ProblemInDoubt              // it reads and writes what a solution does, but may be meant to compute something else
	RolesInDoubt                // its integers may not be the dimensions, nor its arrays of the size that it gets
)
