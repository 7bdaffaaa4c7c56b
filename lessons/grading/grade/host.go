package grade

import (
	"context"
	_ "embed" // for the harness
	"errors"
	"fmt"
	"os"
	"strings"

	"warpstep/sim/card"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/program"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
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
	p, err := program.Build(ctx, j.compiler, toolchain.ProgramRequest{Files: []string{harnessFile}, Runtime: j.runtime})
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
	return func(ctx context.Context, c assignment.Case, exam run.Exam) (attempt, error) {
		return j.runHost(ctx, p, f, c, exam)
	}, err
}

// hostRun is one run of the harness.
type hostRun struct {
	*program.Report
	mistake *gemm.Mistake
	c       []float64 // as it was left
	// readDevice says that something other than a kernel read a matrix's worth from the device, as cuBLAS does.
	readDevice bool
}

func runHarness(ctx context.Context, p *load.Program, problem *gemm.Problem, c assignment.Case, exam run.Exam, marked bool) (h hostRun, err error) {
	simulator := sim.New(card.H100())
	defer simulator.Close()
	operands, err := problem.Place(simulator)
	if err == nil {
		err = operands.Upload(ctx)
	}
	if err != nil {
		return h, err
	}
	size, stage := problem.Size, &staged{Device: simulator, operands: operands, exam: exam, marked: marked}
	options := program.Options{Args: strings.Fields(fmt.Sprint(size.M, size.N, size.K, operands.Alpha, operands.Beta, c.Padding))}
	if h.Report, err = stage.run(ctx, p, c.Ranks, options); err != nil {
		return h, err
	}
	if h.Signal == killed {
		return h, errors.New("the system killed its host code, perhaps for want of memory")
	}
	if !marked {
		outcome, err := operands.Verify(ctx)
		if err != nil {
			return h, err
		}
		h.mistake, h.readDevice = outcome.Mistake, stage.bytesRead > mostBytesToHost
	}
	element := problem.Signature.Element(gemm.C)
	h.c = make([]float64, size.M*size.N)
	data := make([]byte, len(h.c)*element.Bytes())
	err = simulator.Read(data, operands.Pointer(gemm.C))
	element.Decode(h.c, data)
	return h, err
}

func (j *judge) runHost(ctx context.Context, p *load.Program, f assignment.Function, c assignment.Case, exam run.Exam) (attempt, error) {
	problem := gemm.Exact(exam.Size, f.Signature(), exam.Seed)
	ran, err := runHarness(ctx, p, problem, c, exam, false)
	if err != nil {
		return attempt{}, err
	}
	a, onDevice := attempt{Report: &ran.Report.Report}, f.Kind == assignment.DevicePointers
	wrong := func(message, fix string) (attempt, error) {
		a.Findings = append(a.Findings, finding.Finding{Kind: finding.WrongResult, Position: ptx.Position{File: j.File}, Message: message, Fix: fix})
		return a, nil
	}
	totals := a.totals(exam.Size)
	switch {
	case ran.ExitStatus == nil && len(a.Findings) > 0:
		return a, nil
	case ran.mistake != nil:
		a.Map = ran.mistake.Map
		return wrong(ran.mistake.Message, ran.mistake.Fix)
	case c.Padding > 0 && ran.ExitStatus != nil && *ran.ExitStatus == strayedStatus:
		return wrong("It wrote to the unused elements between the rows of a matrix.", "Rows are ldc apart, but only as long as the block is wide.")
	case onDevice && ran.BytesToHost > mostBytesToHost:
		return wrong("The host was sent data from the device, so it may have computed the answer.", "Leave the matrices on the device, and do not print from kernels.")
	case onDevice && totals.KernelShare() < 100:
		return wrong("The kernels ran fewer multiply-adds than the product has.", "Compute all of it in kernels of your own.")
	case totals.KernelShare() > 0 && (onDevice && ran.readDevice || !onDevice && j.Assignment.MeasuresShare(c)):
		again, err := runHarness(ctx, p, problem, c, exam, true)
		if err == nil && (again.ExitStatus == nil || ran.ExitStatus != nil && *again.ExitStatus != *ran.ExitStatus) {
			err = errUntraceable
		}
		if err == nil {
			a.unreached, err = unreached(problem, ran.c, again.c, totals.Work.MultiplyAdds+totals.Work.TensorMultiplyAdds)
		}
		if err != nil {
			return a, err
		}
		if onDevice && a.unreached > 0 {
			return wrong("C does not come from the multiply-adds that the kernels ran.", "Compute all of it in kernels of your own.")
		}
	}
	a.right = true
	return a, nil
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
