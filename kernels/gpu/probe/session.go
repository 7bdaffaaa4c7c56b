package probe

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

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
		return verdict{&device.Result{Findings: result.Findings, Stopped: true, Output: result.Output}}
	}
	if err := s.device.Read(bytesOf(s.queues), s.control.queues); err != nil {
		return err
	}
	// A queue needs no lock as long as the sides of a branch take turns.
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
		if err := errors.Join(s.device.Read(value, v.plain), s.device.Write(v.probed, value)); err != nil {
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
		v := placed.Variable
		array := access.Array{Name: v.SourceName(), Space: ptx.Shared, Base: uint64(bases[slot] - 1), Bytes: v.Bytes}
		declared, _ := device.Declared(s.launch.SharedArrays, &array)
		array.ElementBytes, array.Columns = declared.ElementBytes, declared.Columns
		if v.Extern || v.Bytes == 0 {
			array.Bytes, array.Dynamic = s.launch.SharedBytes, true
		}
		// Dynamic arrays share one address, and the first of them names it.
		if bases[slot] != 0 && !slices.Contains(bases[:slot], bases[slot]) {
			arrays = append(arrays, array)
		}
	}
	return arrays, nil
}
