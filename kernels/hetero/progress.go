package hetero

import (
	"context"
	"fmt"
	"sync/atomic"

	"warpstep/kernels/gpu/stream"
	"warpstep/kernels/run"
	"warpstep/sim/device"
)

// perLaunch is the units of progress in a launch, whatever its number of blocks.
const perLaunch = 1 << 30

// meter tells how far the simulators are through a known number of launches.
type meter struct {
	run.Progress
	done atomic.Int64
}

func (s *study) tell(format string, args ...any) {
	s.Progress(run.Progress{Stage: fmt.Sprintf(format, args...)})
}

// tellVerifying names the simulator, in which a size that is meant for a GPU takes hours.
func (s *study) tellVerifying(what string, launches int) {
	if s.setting.Simulated {
		what += " in the simulator"
	}
	s.meter.Stage, s.meter.Total = "verifying "+what, launches*perLaunch
	s.tell("%s", s.meter.Stage)
}

// metered is a simulator whose launches advance the study's meter.
type metered struct {
	stream.Device
	study *study
}

func (d metered) Load(ptx string) (device.Module, error) {
	module, err := d.Device.Load(ptx)
	if err != nil {
		return nil, err
	}
	return meteredModule{module, d.study}, nil
}

type meteredModule struct {
	device.Module
	study *study
}

func (m meteredModule) Launch(ctx context.Context, launch device.Launch) (*device.Result, error) {
	launch.Progress = func(_, blocks int) {
		now := m.study.meter.Progress
		now.Done = min(now.Total, int(m.study.meter.done.Add(int64(perLaunch/blocks))))
		m.study.Progress(now)
	}
	return m.Module.Launch(ctx, launch)
}
