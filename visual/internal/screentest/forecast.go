package screentest

import (
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/target"
	"warpstep/sim/advice"
	"warpstep/sim/prediction"
	"warpstep/sim/ptx"
)

// Forecast stands in for the timing model, so that golden screens outlive its calibration.
// A kernel takes a microsecond for each letter of its name.
func Forecast(t *target.Target, size problem.Size, detail prediction.Detail) *launch.Forecast {
	line := func(number int) ptx.Position { return ptx.Position{File: t.Sources[0].Name, Line: number} }
	p := &prediction.Prediction{
		Card: "h100", Milliseconds: float64(len(t.Name)) / 1000, BoundBy: prediction.L2, Bottleneck: "It is memory-bound: L2 is busy 80% of the time.",
		Units:     []prediction.Utilization{{Unit: prediction.L2, Fraction: 0.8}, {Unit: prediction.Issue, Fraction: 0.3}, {Unit: prediction.FP32, Fraction: 0.1}},
		Lines:     []prediction.Line{{Position: line(12), Fraction: 0.75}, {Position: line(13), Fraction: 0.25}},
		L1HitRate: new(0.5), L2HitRate: new(0.9), DRAMBytes: 1 << 20, Registers: 32, RegistersEstimated: true,
	}
	l := launch.Launch{Predicted: p}
	if detail == prediction.Explained {
		l.Advice = []advice.Advice{{Position: line(12), Message: "Load less.", SavedMilliseconds: p.Milliseconds / 2}}
		p.Timeline = &prediction.Timeline{CyclesPerColumn: 10, Schedulers: 4, WarpsPerBlock: 8, Warps: make([][]prediction.State, 16)}
		for warp := range p.Timeline.Warps {
			p.Timeline.Warps[warp] = make([]prediction.State, 256)
			for column := warp; column < 256; column++ { // each state but Idle in turn, for four columns
				p.Timeline.Warps[warp][column] = prediction.Issuing + prediction.State((column-warp)/4%(prediction.States-1)) //nolint:gosec // it is a state
			}
		}
	}
	return &launch.Forecast{Size: size, Launches: []launch.Launch{l}}
}
