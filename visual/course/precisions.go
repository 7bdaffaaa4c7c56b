package course

import (
	"slices"

	"warpstep/lessons"
	"warpstep/visual/internal/picture"
	"warpstep/visual/internal/widget"
)

// rivals are the course's last kernel of each precision, on Tensor Cores and off them.
func (l *lab) rivals() (last []*lessons.Kernel) {
	for _, kernel := range slices.Backward(l.Course.Kernels()) {
		if !slices.ContainsFunc(last, func(later *lessons.Kernel) bool {
			return later.Builtin && later.Precision() == kernel.Precision() && later.OnTensorCores() == kernel.OnTensorCores()
		}) {
			last = append(last, kernel)
		}
	}
	return last
}

// precisions has the rivals whose errors are known so far. Unless this GPU runs
// them all, the speeds are all the recorded ones.
func (l *lab) precisions(current *lessons.Kernel) (p picture.Precisions) {
	rivals, speeds, size := l.rivals(), l.Recorded, widget.RecordedSize
	p.Timing, p.Pending = l.recordedTiming(), l.measuring()
	if l.hasGPU() && !slices.ContainsFunc(rivals, func(k *lessons.Kernel) bool { return !k.RunsOn(*l.card) }) {
		speeds, size, p.Timing = &l.measured, l.speedSize(), l.timing()
	}
	for _, kernel := range rivals {
		if accuracy, known := l.accuracies[kernel]; known {
			speed, _ := speeds.Find(kernel.Name, size)
			p.Points = append(p.Points, picture.Precision{
				Kernel: kernel.Name, Type: kernel.Precision(), Error: accuracy.Error, TFLOPS: speed.TFLOPS, Current: kernel == current,
			})
			if origin := widget.OriginOf(accuracy.Card); p.Errors.Label == "" || p.Errors == origin {
				p.Errors = origin
			} else {
				p.Errors = widget.Origin{Label: "partly simulated"}
			}
		}
	}
	return p
}
