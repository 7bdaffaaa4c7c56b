package grade

import (
	"context"
	_ "embed" // for the harness
	"errors"
	"fmt"
	"os"
	"strings"

	"warpstep/kernels/compile"
	"warpstep/kernels/gemm"
	"warpstep/kernels/load"
	"warpstep/kernels/program"
	"warpstep/kernels/run"
	"warpstep/lessons/assignment"
	"warpstep/sim"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

//go:embed harness.cu
var harness string

const harnessFile = "warpstep-harness.cu"

// buildHost builds each function by itself, so that a missing one fails only its own cases.
func (j *judge) buildHost(ctx context.Context, f assignment.Function) (solver, error) {
	signature := f.Signature()
	args := "warpstep_" + strings.ReplaceAll(f.Args, ",", ", warpstep_")
	if f.Kind == assignment.Ranks {
		args = "warpstep_grid, " + args
	}
	source := strings.NewReplacer(
		"$FILE", j.File, "$CALL", fmt.Sprintf("%s(%s)", f.Name, args), "$STRAYED", fmt.Sprint(strayedStatus),
		"$ON_HOST", fmt.Sprint(f.Kind != assignment.DevicePointers), "$RANKS", fmt.Sprint(f.Kind == assignment.Ranks),
		"$INPUT_BYTES", fmt.Sprint(signature.Element(gemm.A).Bytes()),
		"$INPUT", signature.Element(gemm.A).String(), "$OUTPUT", signature.Element(gemm.C).String(),
	).Replace(harness)
	if err := os.WriteFile(harnessFile, []byte(source), 0o600); err != nil {
		return nil, err
	}
	p, err := program.Build(ctx, j.compiler, compile.ProgramRequest{Files: []string{harnessFile}, Runtime: j.runtime})
	if err == nil {
		err = p.MarkProvided(j.Assignment.Provides)
	}
	if rejected, ok := errors.AsType[*load.RejectedError](err); ok {
		for i, found := range rejected.Findings {
			if found.File != harnessFile {
				continue
			}
			// One with a fix and no line is about the whole file, and not about the harness's call.
			if found.Line > 0 || found.Fix == "" {
				found.Fix = "The assignment asks for: " + f.Prototype()
			}
			found.Position = ptx.Position{File: j.File}
			rejected.Findings[i] = found
		}
	}
	return func(ctx context.Context, c assignment.Case, exam run.Exam) (*run.Report, bool, error) {
		return j.runHost(ctx, p, f, c, exam)
	}, err
}

func (j *judge) runHost(ctx context.Context, p *load.Program, f assignment.Function, c assignment.Case, exam run.Exam) (*run.Report, bool, error) {
	simulator := sim.New()
	defer simulator.Close()
	operands, err := gemm.Exact(exam.Size, f.Signature(), exam.Seed).Place(simulator)
	if err == nil {
		err = operands.Upload(ctx)
	}
	if err != nil {
		return nil, false, err
	}
	size := exam.Size
	options := program.Options{Args: strings.Fields(fmt.Sprint(size.M, size.N, size.K, operands.Alpha, operands.Beta, c.Padding))}
	ran, err := (&staged{Device: simulator, operands: operands}).run(ctx, p, c.Ranks, options)
	if err != nil {
		return nil, false, err
	}
	if ran.Signal == killed {
		return nil, false, errors.New("the system killed its host code, perhaps for want of memory")
	}
	r := &ran.Report
	outcome, err := operands.Verify(ctx)
	wrong := finding.Finding{Kind: finding.WrongResult, Position: ptx.Position{File: j.File}}
	switch onDevice := f.Kind == assignment.DevicePointers; {
	case err != nil:
		return nil, false, err
	case ran.ExitStatus == nil && len(r.Findings) > 0:
		return r, false, nil
	case outcome.Mistake != nil:
		wrong.Message, wrong.Fix, r.Map = outcome.Mistake.Message, outcome.Mistake.Fix, outcome.Mistake.Map
	case c.Padding > 0 && ran.ExitStatus != nil && *ran.ExitStatus == strayedStatus:
		wrong.Message, wrong.Fix = "It wrote to the unused elements between the rows of a matrix.", "Rows are ldc apart, but only as long as the block is wide."
	case onDevice && ran.BytesToHost > mostBytesToHost:
		wrong.Message = "The host was sent data from the device, so it may have computed the answer."
		wrong.Fix = "Leave the matrices on the device, and do not print from kernels."
	case onDevice && outcomeOf(assignment.Case{Size: size}, r, true).totals.KernelShare() < 100:
		wrong.Message, wrong.Fix = "The kernels ran fewer multiply-adds than the product has.", "Compute all of it in kernels of your own."
	default:
		return r, true, nil
	}
	r.Findings = append(r.Findings, wrong)
	return r, false, nil
}

// mostBytesToHost leaves room for a flag or a scale, and none for a matrix.
const mostBytesToHost = 256

// killed is the signal that says more of the machine than of the program.
const killed = "SIGKILL"

// strayedStatus is the harness's when the padding was written.
const strayedStatus = 99

// run runs the harness on the staged problem, or on so many ranks that share it.
func (s *staged) run(ctx context.Context, p *load.Program, ranks int, options program.Options) (*program.Report, error) {
	if ranks > 0 {
		return s.runRanks(ctx, p, ranks, options)
	}
	ran, err := program.Run(ctx, p, s, options)
	if err == nil {
		ran.Report.Launches = s.launches
	}
	return ran, err
}
