package grade

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"warpstep/lessons/grading/assignment"
	"warpstep/sim"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// A right output does not show that kernels computed it: the host may have, beside a decoy. So the
// case is run again, and the host is denied the kernels' results: where it reads an array that they
// computed, it gets what it had itself put there. An output that is still right did not come from them.

// originDevice is a simulator that knows which of its arrays kernels have computed.
type originDevice struct {
	*recordingDevice
	arrays  []*trackedArray // in the order of their allocation
	freed   []*trackedArray // the latest, since a result may be a copy of one
	printed bool            // by a kernel
	traffic traffic

	readbacks      []readback // the latest
	readbackBytes  int
	printedNumbers []float64

	// first is the earlier run, if this one withholds that one's results.
	first *originDevice
}

// traffic is in bytes.
type traffic struct{ Uploaded, Loaded, Stored int64 }

// trackedArray is an allocation or a __device__ variable.
type trackedArray struct {
	at       device.Ptr
	bytes    int
	uploaded []byte // what the host has written to it, as far as it has; the rest counts as zeros
	freed    bool
	// computed says that the host has read something from it that it had written neither there nor to an array like it.
	computed bool
}

func newOriginDevice(first *originDevice) *originDevice {
	return &originDevice{recordingDevice: &recordingDevice{Device: sim.New(assignment.Card).(*sim.Device)}, first: first}
}

// find gives the index of the live array that holds an address, or -1.
func (d *originDevice) find(at device.Ptr) int {
	for i, a := range slices.Backward(d.arrays) {
		if !a.freed && at-a.at < device.Ptr(a.bytes) {
			return i
		}
	}
	return -1
}

// part is the array's uploaded bytes from an offset on.
func (a *trackedArray) part(offset, count int) []byte {
	if missing := offset + count - len(a.uploaded); missing > 0 {
		a.uploaded = append(a.uploaded, make([]byte, missing)...)
	}
	return a.uploaded[offset : offset+count]
}

func (d *originDevice) Alloc(b device.Buffer) (device.Ptr, error) {
	at, err := d.recordingDevice.Alloc(b)
	if err == nil {
		d.arrays = append(d.arrays, &trackedArray{at: at, bytes: b.Bytes})
	}
	return at, err
}

// maxFreedArrays keeps a loop of allocations from filling the memory.
const maxFreedArrays = 4

func (d *originDevice) Free(at device.Ptr) error {
	if i := d.find(at); i >= 0 {
		d.arrays[i].freed, d.freed = true, append(d.freed, d.arrays[i])
	}
	if len(d.freed) > maxFreedArrays {
		d.freed[0].uploaded, d.freed = nil, d.freed[1:]
	}
	return d.recordingDevice.Free(at)
}

func (d *originDevice) Write(dst device.Ptr, src []byte) error {
	err := d.recordingDevice.Write(dst, src)
	if i := d.find(dst); i >= 0 && err == nil {
		d.traffic.Uploaded += int64(copy(d.arrays[i].part(int(dst-d.arrays[i].at), len(src)), src))
	}
	return err
}

func (d *originDevice) Fill(dst device.Ptr, value byte, count int) error {
	err := d.recordingDevice.Fill(dst, value, count)
	if i := d.find(dst); i >= 0 && err == nil && (value != 0 || d.arrays[i].uploaded != nil) {
		part := d.arrays[i].part(int(dst-d.arrays[i].at), count)
		for n := range part {
			part[n] = value
		}
	}
	return err
}

// minCopyBytes is too much for a result to equal another array by chance.
const minCopyBytes = 64

func (d *originDevice) Read(dst []byte, src device.Ptr) error {
	err, i := d.recordingDevice.Read(dst, src), d.find(src)
	if err != nil || i < 0 {
		return err
	}
	a := d.arrays[i]
	offset := int(src - a.at)
	isSource := func(from *trackedArray) bool {
		mayBe := from == a || len(dst) >= minCopyBytes && len(from.uploaded) >= offset+len(dst)
		return mayBe && bytes.Equal(dst, from.part(offset, len(dst)))
	}
	switch {
	case d.first != nil && (i >= len(d.first.arrays) || d.first.arrays[i].computed):
		copy(dst, a.part(offset, len(dst)))
	case d.first == nil && !slices.ContainsFunc(d.arrays, isSource):
		a.computed = true
		d.readbacks, d.readbackBytes = append(d.readbacks, readback{a, offset, len(d.launches), bytes.Clone(dst)}), d.readbackBytes+len(dst)
		for d.readbackBytes-len(d.readbacks[0].data) > assignment.MaxDataBytes {
			d.readbackBytes -= len(d.readbacks[0].data)
			d.readbacks[0], d.readbacks = readback{}, d.readbacks[1:]
		}
	}
	return nil
}

func (d *originDevice) Load(code *ptx.Code) (device.Module, error) {
	module, err := d.recordingDevice.Load(code)
	return originModule{module, d}, err
}

type originModule struct {
	device.Module
	on *originDevice
}

func (m originModule) Symbol(name string) (device.Ptr, int, error) {
	at, count, err := m.Module.Symbol(name)
	if err == nil && m.on.find(at) < 0 {
		a := &trackedArray{at: at, bytes: count}
		m.on.arrays, err = append(m.on.arrays, a), m.on.Device.Read(a.part(0, count), at)
	}
	return at, count, err
}

// errDiverged ends a run that has made more launches than the first.
var errDiverged = errors.New("without the kernels' results, it takes another course")

func (m originModule) Launch(ctx context.Context, l device.Launch) (*device.Result, error) {
	d := m.on
	if d.first != nil && len(d.launches) > len(d.first.launches) {
		return nil, errDiverged
	}
	result, err := m.Module.Launch(ctx, l)
	if err != nil || result.Profile == nil {
		return result, err
	}
	if d.printed = d.printed || len(result.Output) > 0; d.first != nil {
		result.Output = nil
	}
	d.printedNumbers = append(d.printedNumbers, textAnswer(string(result.Output), nil).values...)
	d.traffic.Loaded += result.Profile.Work.BulkBytes
	for _, tally := range result.Profile.Tallies {
		switch moved := tally.Lanes * int64(tally.Site.Width); {
		case tally.Space != ptx.Global && tally.Space != ptx.Const:
		case tally.Site.Op == access.Load:
			d.traffic.Loaded += moved
		default:
			d.traffic.Stored += moved
		}
	}
	return result, nil
}

// comesFromKernels reports whether the right output of the run on this device, which took so long, depends
// on what kernels computed. It may repeat the run on another device, to see whether that is still right.
func (d *originDevice) comesFromKernels(ctx context.Context, took time.Duration, repeat func(context.Context, *originDevice) (right bool, err error)) (bool, error) {
	if !d.printed && !slices.ContainsFunc(d.arrays, func(a *trackedArray) bool { return a.computed }) {
		return false, nil
	}
	again := newOriginDevice(d)
	defer again.Close()
	// Without the results, right host code may loop for ever. Code that never needed them takes as long as before.
	limited, cancel := context.WithTimeout(ctx, 2*time.Second+4*took)
	defer cancel()
	right, err := repeat(limited, again)
	if errors.Is(err, errDiverged) || err != nil && limited.Err() != nil {
		return true, ctx.Err()
	}
	return !right, err
}
