package watch

import (
	"slices"
	"strings"

	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/target"
	"warpstep/sim/access"
	"warpstep/sim/arith"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/canvas"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/widget"
)

// kernel is a target, and what has been recorded of it so far.
type kernel struct {
	target *target.Target

	want cursor // where the viewer has asked to be
	at   cursor // what is shown, which follows once it is recorded

	window    *recording // holds at; nil until the first arrives
	lastSteps *recording // the last steps of a block, where it stores its results
	counts    *launch.Launch

	mma  *panel.MMA               // its first on Tensor Cores; may be nil
	code map[string][]canvas.Line // highlighted, by the file's name in a position
}

// ready reports whether there is anything to look at yet.
func (s *kernel) ready() bool { return s != nil && s.window != nil }

func (s *kernel) grid() device.Dim3 { return s.window.Launch.Grid }

// recordings lists what has been recorded of the block on show.
func (s *kernel) recordings() []*recording {
	if s.lastSteps != nil && s.lastSteps != s.window && s.lastSteps.Block == s.window.Block {
		return []*recording{s.window, s.lastSteps}
	}
	return []*recording{s.window}
}

// result is the recording in which the block writes a global array, or nil.
func (s *kernel) result(name string) *recording {
	for _, r := range slices.Backward(s.recordings()) {
		if f := r.footprints[name]; f != nil && f.result {
			return r
		}
	}
	return nil
}

// length is the number of steps of the cursor's warp, if a recording has seen its end.
func (s *kernel) length(at cursor) (steps int, known bool) {
	for _, r := range []*recording{s.window, s.lastSteps} {
		if r != nil && r.Block == at.block {
			seen, ended := r.length(at.warp)
			if ended {
				return seen, true
			}
			steps = max(steps, seen)
		}
	}
	return steps, false
}

// within is the nearest place that the launch has, as far as is known.
func (s *kernel) within(to cursor) cursor {
	to = cursor{arith.Clamp(to.block, s.grid().Count()), arith.Clamp(to.warp, len(s.window.Warps)), max(to.step, 0)}
	if length, known := s.length(to); known {
		to.step = arith.Clamp(to.step, length)
	}
	return to
}

// seek asks for a place, and shows it at once if it is recorded.
func (s *kernel) seek(to cursor) {
	if s.want = to; !s.ready() {
		return
	}
	s.want = s.within(to)
	if !s.window.holds(s.want) && s.lastSteps.holds(s.want) {
		s.window = s.lastSteps
	}
	if s.window.holds(s.want) {
		s.at = s.want
	}
}

// receive takes in a recording. The window on show stays unless the new one has the wanted step.
func (s *kernel) receive(r *recording) {
	if r.final() && (s.lastSteps == nil || s.lastSteps.Block != r.Block) {
		s.lastSteps = r
	}
	shown := s.window
	s.window = r
	if s.seek(s.want); shown != nil && !r.holds(s.at) {
		s.window = shown
	}
}

// steps are the recorded steps of the warp on show, and the index of the current one.
func (s *kernel) steps() (steps []step, now int) {
	return s.window.steps[s.at.warp], max(s.at.step-s.window.Skip, 0)
}

// current is the step on show. A warp that touches no memory has none.
func (s *kernel) current() (current step, ok bool) {
	if steps, now := s.steps(); now < len(steps) {
		return steps[now], true
	}
	return step{}, false
}

// nearest finds the warp's latest step that matches, or failing that its next.
func (s *kernel) nearest(match func(step) bool) (index int) {
	steps, now := s.steps()
	for i := min(now, len(steps)-1); i >= 0; i-- {
		if match(steps[i]) {
			return i
		}
	}
	return slices.IndexFunc(steps, match)
}

func inSpace(space ptx.Space) func(step) bool {
	return func(s step) bool { return !s.barrier() && s.Space == space }
}

// tallies are the counts of the whole launch, once they have come.
func (s *kernel) tallies() []access.Tally {
	if s == nil || s.counts == nil || s.counts.Profile == nil {
		return nil
	}
	return s.counts.Profile.Tallies
}

// lineCosts adds the counts up by line and array.
func (s *kernel) lineCosts(file string) map[int][]panel.LineCost {
	costs := map[int][]panel.LineCost{}
	for _, tally := range s.tallies() {
		if at := tally.Site.Source; at.File == file && tally.Site.Op != access.Barrier && tally.Requests > 0 {
			i := slices.IndexFunc(costs[at.Line], func(cost panel.LineCost) bool { return cost.Array == tally.Array })
			if i < 0 {
				i, costs[at.Line] = len(costs[at.Line]), append(costs[at.Line], panel.LineCost{Array: tally.Array})
			}
			costs[at.Line][i].Add(tally.Totals)
		}
	}
	for _, line := range costs {
		slices.SortFunc(line, func(a, b panel.LineCost) int { return strings.Compare(a.Array, b.Array) })
	}
	return costs
}

// highlight colours the target's files. Lines without a file are the PTX's own.
func highlight(t *target.Target) map[string][]canvas.Line {
	code := map[string][]canvas.Line{}
	for _, source := range t.Sources {
		code[source.Name] = widget.Highlight(source.Text)
	}
	if !strings.Contains(t.PTX.Text, ".file") {
		code[""] = widget.Highlight(t.PTX.Text)
	}
	return code
}

// findMMA finds the kernel's first Tensor Core multiplication, or returns nil.
func findMMA(t *target.Target, size problem.Size, properties device.Properties) *panel.MMA {
	plan, err := t.Plan(size, properties)
	if err != nil {
		return nil // recording reports it
	}
	return panel.FindMMA(t.PTX.Text, plan[0].Kernel)
}
