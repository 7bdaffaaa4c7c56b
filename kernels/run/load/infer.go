package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"warpstep/sim/card"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain/expr"
	"warpstep/sim"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
)

// The problem on which roles are tried. Its sides are multiples of the usual
// tiles, and not of one another. The arrays are roomier, so that wrong roles stay inside them.
var (
	trialSize = gemm.Size{M: 320, N: 448, K: 192}
	trialRoom = gemm.Cube(512)
)

// trialSteps is enough for a thread to go through K several times.
const trialSteps = 1024

// errUnrunnable says that the kernel cannot run whatever its arguments are. The run will say why.
var errUnrunnable = errors.New("the kernel cannot be tried")

// trials runs single blocks of a kernel in the simulator, on zeros.
type trials struct {
	*target.Target
	params
	launching    *launch
	ownConstants []string // those that the kernel's body names
	simulator    device.Device
	module       device.Module
}

// infer sets the target's signature, unless --args has, and any size that is compiled in.
func infer(ctx context.Context, tr *trials, req Request, constants expr.Names) (err error) {
	t, p := tr.Target, tr.params
	tr.simulator = sim.New(card.H100())
	defer func() { err = errors.Join(err, tr.simulator.Close()) }()
	if tr.module, err = tr.simulator.Load(t.PTX); err != nil {
		return err
	}
	candidates := p.candidates(false)
	if req.Args != "" {
		candidates = []gemm.Signature{t.Signature}
	}
	if len(candidates) > 0 {
		t.Signature = candidates[0]
	}
	switch {
	case len(candidates) == 0:
		err = tr.unconventional(ctx)
	case t.Signature.Multiplies() && t.Signature.Sides() == 0:
		err = tr.findSize(ctx, candidates, req, constants)
	case !req.Lenient && p.courseShaped() && p.namesakes(t.Signature) == len(p.slots): // there is nothing to choose
	case req.Args == "":
		err = tr.choose(ctx, candidates, req)
	}
	if err == nil && !t.Signature.Multiplies() {
		err = tr.findVectors(ctx)
	}
	if err == nil && req.Lenient && req.Size == (gemm.Size{}) && t.Signature.Multiplies() && t.Signature.Sides() > 1 && t.EqualSides[0] == "" && t.Doubt == target.Certain {
		err = tr.findMixUp(ctx)
	}
	if errors.Is(err, errUnrunnable) {
		return nil
	}
	return err
}

// choose takes the likeliest candidate if its result is right, which is usual and quick.
// Otherwise it takes the first under which block 0 is plainly a product's, or
// one that gives a right result, or else the nearest, so that a faulty kernel still gets its finding.
func (tr *trials) choose(ctx context.Context, candidates []gemm.Signature, req Request) error {
	if candidates[0].Sides() == 3 {
		if right, err := tr.solves(ctx, candidates[0], smallSize); right || err != nil {
			return err
		}
	}
	best, multiplies, err := tr.nearest(ctx, candidates)
	if err != nil {
		return err
	}
	shaped := best.score() == 1 && multiplies
	if shaped && !best.byColumns {
		candidates = []gemm.Signature{tr.Signature}
	}
	if right, err := tr.tryOut(ctx, candidates, req); right || err != nil {
		return err
	}
	// On a cube, the order of the sizes does not matter.
	if right, strays, err := tr.solve(ctx, tr.Signature, gemm.Cube(smallSize.M)); err != nil {
		return err
	} else if right && !strays {
		return tr.limitShape(ctx)
	}
	if !tr.courseShaped() && !productName.MatchString(tr.kernel) && tr.namesakes(candidates[0]) < 6 /* A, B, C, M, N and K */ {
		if multiplies {
			multiplies, err = tr.vanishes(ctx)
		}
		if !multiplies {
			tr.noProduct()
			return err
		}
	}
	tr.Doubt = tr.doubt(shaped)
	return nil
}

// nearest sets the candidate that block 0's footprint fits best, and gives its fit if that is perfect.
func (tr *trials) nearest(ctx context.Context, candidates []gemm.Signature) (perfect fit, multiplies bool, err error) {
	best := -1.0
	for _, candidate := range candidates {
		size := trialSize
		if candidate.Sides() == 1 {
			size = gemm.Cube(size.K)
		}
		f, err := tr.footprint(ctx, candidate, size, trialRoom, device.Window{Steps: trialSteps})
		if err != nil {
			return perfect, false, err
		}
		fit := f.fit(size)
		multiplies = multiplies || f.multiplies(size)
		if fit.score() == 1 && multiplies {
			tr.Signature = candidate
			return fit, true, nil
		}
		// An indexing mistake can fit two conventions about as well, and names then decide.
		if score := fit.score() + fit.solid/4 + float64(tr.namesakes(candidate))/10; score > best+0.05 && !tr.courseShaped() {
			tr.Signature, best = candidate, score
		}
	}
	return perfect, multiplies, nil
}

// unconventional deals with parameters that fit no convention.
func (tr *trials) unconventional(ctx context.Context) error {
	pointers := tr.kinds().pointers
	multiplies := productName.MatchString(tr.kernel) && len(pointers) >= 3 && !slices.ContainsFunc(pointers, tr.narrow)
	for _, order := range tr.matrixOrders() {
		assigned, size := tr.plain(), gemm.Cube(trialSize.K)
		for i, slot := range pointers {
			assigned[slot] = order[i]
		}
		f, err := tr.footprint(ctx, tr.signature(assigned), size, trialRoom, device.Window{Steps: trialSteps})
		if err != nil && !errors.Is(err, errUnrunnable) {
			return err
		}
		multiplies = multiplies || f.multiplies(size)
	}
	if multiplies {
		return fmt.Errorf("%s looks like a matrix multiply, but the roles of %v are ambiguous: give them in order with --args, as in --args A,B,C,M,N,K", tr.kernel, tr.params)
	}
	tr.noProduct()
	return nil
}

func (tr *trials) noProduct() {
	tr.Signature, tr.Doubt = tr.signature(tr.plain()), target.RolesInDoubt
	// Where N is the file's own, the grid follows it, and so must the arrays.
	switch own := tr.launching.scope.Constants[string(n)]; {
	case own > largestCompiledSide:
		tr.DefaultSize = gemm.Size{M: 1, N: own, K: 1}
	case own > smallSize.N:
		tr.DefaultSize = gemm.Cube(own)
	}
	tr.Notes = append(tr.Notes, "Each integer argument is N, and each array holds random values: N of them where the kernel covers just so many, and otherwise N×N. To pass other values, or to name A, B and C, use --args.")
}

func (tr *trials) footprint(ctx context.Context, signature gemm.Signature, size, room gemm.Size, window device.Window) (footprint, error) {
	trace, err := tr.trace(ctx, signature, size, room, window)
	if err != nil {
		return footprint{}, err
	}
	return footprintOf(trace), nil
}

// trace records one block. A negative block is the last.
func (tr *trials) trace(ctx context.Context, signature gemm.Signature, size, room gemm.Size, window device.Window) (_ *access.Trace, err error) {
	operands, err := gemm.Random(room, signature, 0).Place(tr.simulator)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, operands.Free()) }()
	if tr.DataDependent && room == trialRoom {
		if err := operands.Upload(ctx); err != nil {
			return nil, err
		}
	}
	result, err := tr.launch(ctx, signature, size, device.Launch{Args: operands.ArgsFor(size), Trace: &window})
	if err != nil {
		return nil, err
	}
	if result.Trace == nil || slices.ContainsFunc(result.Findings, func(f finding.Finding) bool {
		return f.Kind == finding.Limit || f.Kind == finding.Unsupported || f.Kind == finding.Launch
	}) {
		return nil, errUnrunnable
	}
	return result.Trace, nil
}
