// Package probe sees a kernel's accesses on a device that does not report them. It
// rewrites the PTX so that each request also writes a record to a buffer, and
// prices the records with the simulator's cost model. It needs no profiler and no
// privileges, only the device interface.
package probe

import (
	"errors"
	"fmt"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/lower"
	"warpstep/sim/ptx"
)

// largestGrid bounds the table that tells each block whether it is chosen.
const largestGrid = 1 << 26

// Prober counts and traces the kernels of one module. Its launches must be legal.
type Prober struct {
	// Budget is the most records that one launch may write.
	Budget int

	device device.Device
	plain  device.Module
	text   string
	copies map[copyKey]*probed
}

// The assembler is told a block's size, so each size has its own copy.
type copyKey struct {
	kernel  string
	threads int
}

// probed is a copy of the module, with the probe in one kernel.
type probed struct {
	device.Module
	kernel    *lower.Kernel
	decoder   decoder
	variables []variable
}

// variable is a __device__ or __constant__ variable, which each copy of the module
// has to itself.
type variable struct {
	*ptx.Variable
	plain, probed device.Ptr
}

// New returns a prober for a module that the device has loaded from the text.
func New(dev device.Device, plain device.Module, text string) *Prober {
	return &Prober{Budget: 1 << 30 / recordBytes, device: dev, plain: plain, text: text, copies: map[copyKey]*probed{}}
}

// Close unloads the probed copies.
func (p *Prober) Close() (err error) {
	for _, loaded := range p.copies {
		err = errors.Join(err, loaded.Close())
	}
	clear(p.copies)
	return err
}

// verdict ends a probing early with a result rather than a failure.
type verdict struct{ *device.Result }

func (v verdict) Error() string { return v.Findings[0].Message }

func unsupported(err error) error {
	message := fmt.Sprintf("This kernel's accesses cannot be recorded on the GPU: %v.", err)
	return verdict{&device.Result{Findings: []finding.Finding{{Kind: finding.Unsupported, Message: message}}}}
}

// observe gives a session for the launch to look, and cleans up after it.
func (p *Prober) observe(launch device.Launch, arrays []access.Array, look func(*session) (*device.Result, error)) (*device.Result, error) {
	s := &session{device: p.device, launch: launch, arrays: slices.Clone(arrays), warps: arith.Ceil(launch.Block.Count(), access.WarpSize)}
	var result *device.Result
	var err error
	if s.probed, err = p.copyFor(launch); err == nil {
		result, err = look(s)
	}
	if v, ok := errors.AsType[verdict](err); ok {
		result, err = v.Result, nil
	}
	return result, errors.Join(err, s.free())
}

func (p *Prober) copyFor(launch device.Launch) (*probed, error) {
	if launch.Grid.Count() > largestGrid {
		return nil, unsupported(fmt.Errorf("its grid has more than %s blocks", finding.Count(largestGrid)))
	}
	key := copyKey{launch.Kernel, launch.Block.Count()}
	if loaded := p.copies[key]; loaded != nil {
		return loaded, nil
	}
	module, kernel, text, err := instrument(p.text, key)
	if err != nil {
		return nil, unsupported(err)
	}
	loaded, err := p.device.Load(text)
	if err != nil {
		return nil, fmt.Errorf("loading the probed kernel: %w", err)
	}
	p.copies[key] = &probed{loaded, kernel, decoderOf(kernel), variablesOf(module, p.plain, loaded)}
	return p.copies[key], nil
}

func instrument(text string, key copyKey) (module *ptx.Module, kernel *lower.Kernel, probed string, err error) {
	if module, err = ptx.Parse(text); err != nil {
		return nil, nil, "", err
	}
	index := slices.IndexFunc(module.Functions, func(f *ptx.Function) bool { return f.Name == key.kernel && f.Defined })
	if index < 0 {
		return nil, nil, "", fmt.Errorf("the PTX has no kernel %q", key.kernel)
	}
	if kernel, err = lower.Of(module.Functions[index]); err == nil {
		probed, err = rewrite(module, kernel, key.threads)
	}
	return module, kernel, probed, err
}

// variablesOf leaves out those that the assembler dropped.
func variablesOf(module *ptx.Module, plain, probed device.Module) (found []variable) {
	for _, v := range module.Variables {
		if v.Space != ptx.Global && v.Space != ptx.Const {
			continue
		}
		from, _, errPlain := plain.Symbol(v.Name)
		to, _, errProbed := probed.Symbol(v.Name)
		if errPlain == nil && errProbed == nil {
			found = append(found, variable{v, from, to})
		}
	}
	return found
}
