package watch

import (
	"image"
	"slices"

	"warpstep/kernels/launch"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/panel"
)

// Only a window of each warp's steps is recorded, so that any size opens as
// quickly as a small one. It moves by a stride, before the viewer reaches its edge.
const (
	windowSteps  = 768
	windowStride = 256
	windowMargin = 128
	// pastTheEnd is a step that no warp reaches. A window there records nothing,
	// but tells how many steps each warp has.
	pastTheEnd = 1 << 30
)

// cursor is a place in a launch.
type cursor struct{ block, warp, step int }

func windowAround(at cursor) device.Window {
	return device.Window{Block: at.block, Skip: max(at.step/windowStride-1, 0) * windowStride, Steps: windowSteps}
}

// step is an access or barrier, with what the panels need to know of it.
type step struct {
	*access.Access
	array *access.Array // nil if it reaches none
	cost  access.Cost
	phase int // barriers that the warp had passed
}

func (s step) barrier() bool { return s.Site.Op == access.Barrier }

// reaches goes by name, since each recording allocates its arrays anew.
func (s step) reaches(array string) bool { return s.array != nil && s.array.Name == array }

// recording is a window of one block, digested so that a frame only formats it.
type recording struct {
	*launch.Trace
	device.Window
	steps      [][]step // by warp
	columns    [][]int
	footprints map[string]*footprint // by the array's name
	maxCost    map[ptx.Space]int     // the highest cost
}

func newRecording(trace *launch.Trace, window device.Window) *recording {
	r := &recording{Trace: trace, Window: window, steps: make([][]step, len(trace.Warps)), columns: panel.Align(trace.Warps)}
	r.maxCost = map[ptx.Space]int{}
	for w, warp := range trace.Warps {
		phase := warp.Barriers
		r.steps[w] = make([]step, len(warp.Accesses))
		for i := range warp.Accesses {
			a := &warp.Accesses[i]
			r.steps[w][i] = step{a, panel.ArrayOf(trace.Trace, a), a.Cost(), phase}
			if a.Site.Op == access.Barrier {
				phase++
			} else {
				r.maxCost[a.Space] = max(r.maxCost[a.Space], r.steps[w][i].cost.Actual)
			}
		}
	}
	r.footprints = footprints(r.steps)
	return r
}

// length is the number of the warp's steps if it is known, and else how many have been seen.
func (r *recording) length(warp int) (steps int, known bool) {
	if len(r.steps[warp]) == 0 {
		return min(r.Warps[warp].Ran, r.Skip), !r.Warps[warp].More
	}
	return r.Skip + len(r.steps[warp]), !r.Warps[warp].More
}

// final reports whether every warp ends within the recording, or before it.
func (r *recording) final() bool {
	return !slices.ContainsFunc(r.Warps, func(warp access.WarpTrace) bool { return warp.More })
}

// holds reports whether the cursor's step is recorded, or its warp has none at all.
func (r *recording) holds(at cursor) bool {
	if r == nil || r.Block != at.block {
		return false
	}
	length, _ := r.length(at.warp)
	return r.Skip <= at.step && at.step < max(length, 1)
}

// surrounds reports whether the cursor can also move some way without leaving.
func (r *recording) surrounds(at cursor) bool {
	if !r.holds(at) {
		return false
	}
	length, known := r.length(at.warp)
	return (r.Skip == 0 || at.step >= r.Skip+windowMargin) && (known || at.step < length-windowMargin)
}

// worst finds the access that costs most above its ideal, starting with one warp.
func (r *recording) worst(firstWarp int) (at cursor, excess int) {
	for i := range r.steps {
		warp := (firstWarp + i) % len(r.steps)
		for n, s := range r.steps[warp] {
			if over := s.cost.Actual - s.cost.Ideal; over > excess {
				at, excess = cursor{r.Block, warp, r.Skip + n}, over
			}
		}
	}
	return at, excess
}

// findAccess finds a lane that touches some elements of an array, starting with one warp.
func (r *recording) findAccess(name string, elements image.Rectangle, firstWarp int) (at cursor, lane int, ok bool) {
	if f := r.footprints[name]; f == nil || !slices.ContainsFunc(f.whole.areas, elements.Overlaps) {
		return at, 0, false
	}
	var areas []image.Rectangle
	touches := func(s step, lanes access.Mask) bool {
		areas = s.touched(areas[:0], lanes)
		return slices.ContainsFunc(areas, elements.Overlaps)
	}
	for i := range r.steps {
		warp := (firstWarp + i) % len(r.steps)
		n := slices.IndexFunc(r.steps[warp], func(s step) bool { return s.reaches(name) && touches(s, access.AllLanes) })
		for lane := 0; n >= 0 && lane < access.WarpSize; lane++ {
			if touches(r.steps[warp][n], 1<<lane) {
				return cursor{r.Block, warp, r.Skip + n}, lane, true
			}
		}
	}
	return at, 0, false
}

// name is what a step does: "load A".
func (s step) name() string {
	if s.barrier() {
		return "barrier"
	}
	return s.Site.Op.String() + " " + panel.Request{Access: s.Access, Array: s.array}.Name()
}
