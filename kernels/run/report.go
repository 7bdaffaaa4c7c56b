package run

import (
	"fmt"
	"slices"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/sim/finding"
)

// Verdict is a run's judgement of a kernel.
type Verdict string

// The verdicts.
const (
	Pass    Verdict = "pass"
	Fail    Verdict = "fail"
	Unknown Verdict = "unknown" // it is no GEMM, or we could not run it
)

// Report is all that a run found out.
type Report struct {
	Target   *target.Target `json:"-"`
	Name     string         `json:"target"`
	Compiler string         `json:"compiler,omitempty"`
	Device   On             `json:"device"`         // GPU or Sim
	Card     string         `json:"card,omitempty"` // the GPU's name
	Size     gemm.Size      `json:"size,omitzero"`
	Args     string         `json:"args,omitempty"` // the roles, as --args spells them

	Verdict   Verdict           `json:"verdict"`
	Formula   string            `json:"formula,omitempty"`   // "C += A·B"
	Verified  string            `json:"verified,omitempty"`  // how the result was judged, or why it was not
	Checked   string            `json:"checked,omitempty"`   // which blocks the checks covered
	Sampled   bool              `json:"sampled,omitempty"`   // only a few blocks were run
	Unchecked bool              `json:"unchecked,omitempty"` // the checks could not run beside the GPU
	Guessed   bool              `json:"guessed,omitempty"`   // the checks failed, perhaps only over our guess at the arguments
	Findings  []finding.Finding `json:"findings"`
	Warnings  []finding.Warning `json:"warnings,omitempty"` // the compiler's
	Map       *gemm.Map         `json:"map,omitempty"`      // of a wrong result
	Notes     []string          `json:"notes,omitempty"`

	Launches []Launch `json:"launches"`
	Speed    *Speed   `json:"speed,omitempty"`  // only ever measured, on a GPU
	Output   string   `json:"output,omitempty"` // from printf
}

// Refused is the report on a file that never ran, because of these findings.
func Refused(on On, t *target.Target, findings []finding.Finding) *Report {
	r := &Report{Target: t, Name: t.Name, Compiler: t.Compiler, Device: on, Findings: findings, Launches: []Launch{}}
	r.Conclude(false)
	return r
}

// Unsupported reports whether the kernel uses something that we cannot run.
func (r *Report) Unsupported() bool {
	return slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Kind == finding.Unsupported })
}

// Conclude sorts the findings and gives the verdict. A sampled or unchecked run never passes.
func (r *Report) Conclude(verified bool) {
	finding.Sort(r.Findings)
	r.Warnings = r.Target.Warnings
	switch {
	case r.Unsupported():
		r.Verdict = Unknown
	case len(r.Findings) > 0:
		r.Verdict = Fail
	case verified && !r.Sampled && !r.Unchecked:
		r.Verdict = Pass
	default:
		r.Verdict = Unknown
	}
}

// Origin says where counts came from.
type Origin struct {
	Card          string `json:"card,omitempty"` // empty for the simulator
	Blocks        int    `json:"blocks"`
	CountedBlocks int    `json:"counted_blocks"`
}

// Estimated reports whether the counts were scaled up from some of the blocks.
func (o Origin) Estimated() bool { return o.CountedBlocks < o.Blocks }

// String is the label that stands beside the figures.
func (o Origin) String() string {
	label := "simulated"
	if o.Card != "" {
		label = "measured on " + o.Card
	}
	if o.Estimated() {
		return fmt.Sprintf("estimated from %d of %d blocks, %s", o.CountedBlocks, o.Blocks, label)
	}
	return label
}

// Progress is how far a long call has come. It may be reported from any goroutine.
type Progress struct {
	Stage       string // "simulating"
	Done, Total int    // Total is 0 when the stage cannot say
}
