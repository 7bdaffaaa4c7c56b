// Package probe sees a kernel's accesses on a device that does not report them. It
// rewrites the PTX so that each request also writes a record to a buffer, and
// prices the records with the simulator's cost model. It needs no profiler and no
// privileges, only the device interface.
package probe

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/lower"
	"warpstep/sim/ptx"
)

// maxGridBlocks bounds the table that tells each block whether it is chosen.
const maxGridBlocks = 1 << 26

// Prober counts and traces the kernels of one module. Its launches must be legal.
type Prober struct {
	// Budget is the most records that one launch may write.
	Budget int

	device   device.Device
	original device.Module
	code     *ptx.Code
	copies   map[copyKey]*probed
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
	original, probed device.Ptr
}

// New returns a prober for a module that the device has loaded from the text.
func New(dev device.Device, original device.Module, code *ptx.Code) *Prober {
	return &Prober{Budget: 1 << 30 / recordBytes, device: dev, original: original, code: code, copies: map[copyKey]*probed{}}
}

// Close unloads the probed copies.
func (p *Prober) Close() (err error) {
	for _, loaded := range p.copies {
		err = errors.Join(err, loaded.Close())
	}
	clear(p.copies)
	return err
}

// findingError ends a probing early with a result rather than a failure.
type findingError struct{ *device.Result }

func (v findingError) Error() string { return v.Findings[0].Message }

func unsupported(err error) error {
	message := fmt.Sprintf("This kernel's accesses cannot be recorded on the GPU: %v.", err)
	return findingError{&device.Result{Findings: []finding.Finding{{Kind: finding.Unsupported, Message: message}}}}
}

// observe calls inspect with a session for the launch, and cleans up after it.
func (p *Prober) observe(launch device.Launch, arrays []access.Array, inspect func(*session) (*device.Result, error)) (*device.Result, error) {
	s := &session{device: p.device, launch: launch, arrays: slices.Clone(arrays), warps: arith.Ceil(launch.Block.Count(), access.WarpSize)}
	var result *device.Result
	var err error
	if s.probed, err = p.copyFor(launch); err == nil {
		result, err = inspect(s)
	}
	if v, ok := errors.AsType[findingError](err); ok {
		result, err = v.Result, nil
	}
	return result, errors.Join(err, s.free())
}

func (p *Prober) copyFor(launch device.Launch) (*probed, error) {
	if launch.Grid.Count() > maxGridBlocks {
		return nil, unsupported(fmt.Errorf("its grid has more than %s blocks", finding.Count(maxGridBlocks)))
	}
	key := copyKey{launch.Kernel, launch.Block.Count()}
	if loaded := p.copies[key]; loaded != nil {
		return loaded, nil
	}
	module, err := p.code.Parse()
	if err != nil {
		return nil, unsupported(err)
	}
	kernel, text, err := instrument(module, key)
	if err != nil {
		return nil, unsupported(err)
	}
	loaded, err := p.device.Load(ptx.NewCode(text))
	if err != nil {
		return nil, fmt.Errorf("loading the probed kernel: %w", err)
	}
	p.copies[key] = &probed{loaded, kernel, decoderOf(kernel), variablesOf(module, p.original, loaded)}
	return p.copies[key], nil
}

func instrument(module *ptx.Module, key copyKey) (kernel *lower.Kernel, probed string, err error) {
	entry, err := module.Kernel(key.kernel)
	if err == nil {
		kernel, err = lower.Of(entry)
	}
	if err == nil {
		probed, err = rewrite(module, kernel, key.threads)
	}
	return kernel, probed, err
}

// variablesOf leaves out those that the assembler dropped.
func variablesOf(module *ptx.Module, original, probed device.Module) (found []variable) {
	for _, v := range module.Variables {
		if v.Space != ptx.Global && v.Space != ptx.Const {
			continue
		}
		from, _, errOriginal := original.Symbol(v.Name)
		to, _, errProbed := probed.Symbol(v.Name)
		if errOriginal == nil && errProbed == nil {
			found = append(found, variable{v, from, to})
		}
	}
	return found
}

// session is the probing of one launch, which may take several runs.
type session struct {
	*probed
	device device.Device
	launch device.Launch
	arrays []access.Array // the caller's allocations
	warps  int            // in a block

	// Of the last run:
	buffers []device.Ptr
	control control
	queues  []queue
}

// run launches the probed kernel on the given blocks.
func (s *session) run(ctx context.Context, blocks []int, c control) error {
	if err := errors.Join(s.free(), s.copyVariables()); err != nil {
		return err
	}
	if err := s.prepare(blocks, c); err != nil {
		return err
	}
	l := s.launch
	result, err := s.Launch(ctx, device.Launch{Kernel: l.Kernel, Grid: l.Grid, Block: l.Block, SharedBytes: l.SharedBytes, Args: l.Args})
	if err != nil {
		return err
	}
	if result.Stopped {
		return findingError{&device.Result{Findings: result.Findings, Stopped: true, Output: result.Output}}
	}
	if err := s.device.Read(bytesOf(s.queues), s.control.queues); err != nil {
		return err
	}
	// A queue needs no lock as long as the divergent paths of a warp run one at a time.
	if slices.ContainsFunc(s.queues, func(q queue) bool { return q.requests != q.audit }) {
		return unsupported(errors.New("parts of one warp wrote their records at the same time"))
	}
	return nil
}

func (s *session) prepare(blocks []int, c control) (err error) {
	firstQueues := make([]uint32, s.launch.Grid.Count())
	for i, block := range blocks {
		if block < 0 || block >= len(firstQueues) {
			return fmt.Errorf("a grid of %v has no block %d", s.launch.Grid, block)
		}
		firstQueues[block] = uint32(i*s.warps + 1)
	}
	s.queues = make([]queue, len(blocks)*s.warps)
	if c.firstQueues, err = s.upload(bytesOf(firstQueues)); err != nil {
		return err
	}
	if c.queues, err = s.upload(bytesOf(s.queues)); err != nil {
		return err
	}
	if c.records, err = s.alloc(len(s.queues) * int(c.steps) * recordBytes); err != nil {
		return err
	}
	if !canStopEarly(s.kernel) {
		c.stopAtFull = math.MaxUint32
	}
	s.control = c
	at, _, err := s.Symbol(controlSymbol)
	if err != nil {
		return err
	}
	return s.device.Write(at, bytesOf([]control{c}))
}

func (s *session) alloc(bytes int) (device.Ptr, error) {
	at, err := s.device.Alloc(device.Buffer{Name: "the probe's buffer", Bytes: bytes})
	if err == nil {
		s.buffers = append(s.buffers, at)
	}
	return at, err
}

func (s *session) upload(contents []byte) (device.Ptr, error) {
	at, err := s.alloc(len(contents))
	if err != nil {
		return 0, err
	}
	return at, s.device.Write(at, contents)
}

func (s *session) free() (err error) {
	for _, at := range s.buffers {
		err = errors.Join(err, s.device.Free(at))
	}
	s.buffers = nil
	return err
}

// read fetches records, starting from the given slot of the buffer.
func (s *session) read(records []record, slot int) error {
	return s.device.Read(bytesOf(records), s.control.records+device.Ptr(slot*recordBytes))
}

// copyVariables gives the probed module's variables their present values. Those
// that hold addresses within the module keep their own.
func (s *session) copyVariables() error {
	for _, v := range s.variables {
		if len(v.Pointers) > 0 {
			continue
		}
		value := make([]byte, v.Bytes)
		if err := errors.Join(s.device.Read(value, v.original), s.device.Write(v.probed, value)); err != nil {
			return err
		}
	}
	return nil
}

// arraysSeen adds the module's variables to the caller's arrays, after a run.
func (s *session) arraysSeen() ([]access.Array, error) {
	arrays := slices.Clone(s.arrays)
	for _, v := range s.variables {
		if v.Space == ptx.Global {
			arrays = append(arrays, access.Array{Name: v.SourceName(), Space: ptx.Global, Base: uint64(v.probed), Bytes: v.Bytes})
		}
	}
	at, _, err := s.Symbol(basesSymbol)
	if err != nil {
		return nil, err
	}
	bases := make([]uint32, len(s.kernel.Shared))
	if err := s.device.Read(bytesOf(bases), at); err != nil {
		return nil, err
	}
	for slot, placed := range s.kernel.Shared {
		// Dynamic arrays share one address, and the first of them names it.
		if bases[slot] != 0 && !slices.Contains(bases[:slot], bases[slot]) {
			arrays = append(arrays, s.launch.SharedArray(placed.Variable, uint64(bases[slot]-1)))
		}
	}
	return arrays, nil
}
