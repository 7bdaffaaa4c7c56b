package grade

import (
	"context"
	_ "embed" // for the harness
	"errors"
	"slices"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/program"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/lessons/grading/assignment"
	"warpstep/sim"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// buildHost builds each function by itself, so that a missing one fails only its own cases.
func (j *judge) buildHost(ctx context.Context, f assignment.Function, host load.HostFunction) (solver, error) {
	req := j.mpi
	req.Files = []string{j.File}
	p, err := program.BuildFunction(ctx, j.compiler, req, j.Assignment.Provides, &program.Function{
		HostFunction: host, Problem: f.Problem(), Signature: f.Signature(), Strides: f.Strides(),
		OnHost: f.Kind != assignment.DevicePointers, OnRanks: f.Kind == assignment.Ranks,
	})
	if rejected, ok := errors.AsType[*load.RejectedError](err); ok {
		for i, found := range rejected.Findings {
			if found.File != program.HarnessFile {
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
	attempt
	output []float64 // as it was left
	// readDevice says that something other than a kernel read an array's worth from the device, as cuBLAS does.
	readDevice bool
}

func runHarness(ctx context.Context, p *load.Program, instance *problem.Instance, c assignment.Case, exam run.Exam, marked bool) (h hostRun, err error) {
	devices := make([]*observed, max(c.Ranks, 1))
	for i := range devices {
		devices[i] = &observed{Device: sim.New(assignment.Card).(*sim.Device), marked: marked}
		defer devices[i].Close()
	}
	given := &program.Given{Instance: instance, Padding: c.Padding}
	given.Judge = func(o *problem.Operands, ctx context.Context) (_ *problem.Outcome, err error) {
		h.readDevice = devices[0].bytesRead > mostBytesToHost
		array := o.Array(instance.Problem.Output())
		if h.output, err = o.ReadOutput(0, 0, array.Rows*array.Columns); err != nil || marked {
			return nil, err
		}
		return o.Verify(ctx)
	}
	options := program.Options{Given: given, Budget: exam.Budget(instance.Problem, c.Size), Card: assignment.Card}
	if c.Ranks > 0 {
		h.Report, err = runRanks(ctx, p, devices, options)
	} else {
		h.Report, err = program.Run(ctx, p, devices[0], options)
	}
	if err == nil && h.Signal == killed {
		err = errors.New("the system killed its host code, perhaps for want of memory")
	}
	for _, d := range devices {
		h.counted = append(h.counted, d.launches...)
	}
	return h, err
}

func (j *judge) runHost(ctx context.Context, p *load.Program, f assignment.Function, c assignment.Case, exam run.Exam) (attempt, error) {
	instance := f.Problem().Instance(c.Size, f.Signature(), problem.Exact, exam.Seed)
	ran, err := runHarness(ctx, p, instance, c, exam, false)
	if err != nil {
		return attempt{}, err
	}
	a, onDevice := ran.attempt, f.Kind == assignment.DevicePointers
	wrong := func(message, fix string) (attempt, error) {
		a.Findings = append(a.Findings, finding.Finding{Kind: finding.WrongResult, Position: ptx.Position{File: j.File}, Message: message, Fix: fix})
		return a, nil
	}
	a.testCase = c
	totals := totalsOf(f.Problem(), a)
	switch {
	case !a.Right() && len(a.Findings) > 0:
		return a, nil
	case !a.Right():
		return wrong("The function did not return: "+a.Verified+".", "")
	case c.Padding > 0 && ran.ExitStatus != nil && *ran.ExitStatus == program.StrayedStatus:
		return wrong("It wrote to the unused elements between the rows of a matrix.", "Rows are ldc apart, but only as long as the block is wide.")
	case onDevice && ran.BytesToHost > mostBytesToHost:
		return wrong("The host was sent data from the device, so it may have computed the answer.", "Leave the data on the device, and do not print from kernels.")
	case f.Problem() != gemm.Problem: // the rest follow multiply-adds
	case onDevice && totals.KernelShare() < 100:
		return wrong("The kernels ran fewer multiply-adds than the product has.", "Compute all of it in kernels of your own.")
	case totals.KernelShare() > 0 && (onDevice && ran.readDevice || !onDevice && j.Assignment.MeasuresShare(c)):
		again, err := runHarness(ctx, p, instance, c, exam, true)
		if err == nil && (again.output == nil || ran.ExitStatus != nil && *again.ExitStatus != *ran.ExitStatus) {
			err = errUntraceable
		}
		if err == nil {
			a.unreached, err = unreached(instance, ran.output, again.output, totals.Work.MultiplyAdds+totals.Work.TensorMultiplyAdds)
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

// mostBytesToHost leaves room for a flag or a scale, and none for an array.
const mostBytesToHost = 256

// killed is the signal that says more of the machine than of the program.
const killed = "SIGKILL"

// observed is a simulator that keeps what the rubric needs. It embeds the concrete type,
// since the runtime asks a simulator for more than device.Device has: which bytes are uninitialized.
type observed struct {
	*sim.Device
	marked bool // the kernels are run as mark changes them
	// launches have only their counts, with arrays under our names and not the submission's.
	launches  []launch.Launch
	bytesRead int
}

func (s *observed) Read(dst []byte, src device.Ptr) error {
	s.bytesRead += len(dst)
	return s.Device.Read(dst, src)
}

func (s *observed) Load(code *ptx.Code) (device.Module, error) {
	if s.marked {
		code = mark(code)
	}
	module, err := s.Device.Load(code)
	return observedModule{module, s}, err
}

type observedModule struct {
	device.Module
	on *observed
}

func (m observedModule) Launch(ctx context.Context, l device.Launch) (*device.Result, error) {
	result, err := m.Module.Launch(ctx, l)
	if err == nil && result.Profile != nil {
		profile := *result.Profile
		profile.Tallies = slices.Clone(profile.Tallies)
		m.on.launches = append(m.on.launches, launch.Launch{Profile: &profile, StaticSharedBytes: result.StaticSharedBytes})
	}
	return result, err
}
