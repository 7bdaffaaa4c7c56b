package grade

import (
	"context"
	"slices"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/sim/device"
)

// staged hands the harness the problem's own arrays, for its first three
// allocations. So the inputs never pass through the submission's process, and the
// result is read from the device, whatever that process prints.
type staged struct {
	device.Device
	operands *gemm.Operands
	exam     run.Exam
	handed   []device.Ptr
	// launches have only their counts, with arrays under our names and not the submission's.
	launches  []run.Launch
	marked    bool // the kernels are run as mark changes them
	bytesRead int
}

func (s *staged) Alloc(buffer device.Buffer) (device.Ptr, error) {
	if len(s.handed) < len(gemm.Matrices) && buffer.Name == string(gemm.Matrices[len(s.handed)]) && buffer.Address == 0 {
		s.handed = append(s.handed, s.operands.Pointer(gemm.Role(buffer.Name)))
		return s.handed[len(s.handed)-1], nil
	}
	if buffer.Name == string(gemm.C) { // some measures leave C out
		buffer.Name = "another C"
	}
	return s.Device.Alloc(buffer)
}

func (s *staged) Free(at device.Ptr) error {
	if slices.Contains(s.handed, at) {
		return nil
	}
	return s.Device.Free(at)
}

func (s *staged) Read(dst []byte, src device.Ptr) error {
	s.bytesRead += len(dst)
	return s.Device.Read(dst, src)
}

func (s *staged) Load(text string) (device.Module, error) {
	if s.marked {
		text = mark(text)
	}
	module, err := s.Device.Load(text)
	return stagedModule{module, s}, err
}

type stagedModule struct {
	device.Module
	stage *staged
}

func (m stagedModule) Launch(ctx context.Context, l device.Launch) (*device.Result, error) {
	l.Budget = m.stage.exam.Budget(m.stage.exam.Size, l.Grid.Count())
	result, err := m.Module.Launch(ctx, l)
	if err == nil && result.Profile != nil {
		profile := *result.Profile
		profile.Tallies = slices.Clone(profile.Tallies)
		m.stage.launches = append(m.stage.launches, run.Launch{Profile: &profile, StaticSharedBytes: result.StaticSharedBytes})
	}
	return result, err
}
