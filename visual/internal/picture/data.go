package picture

import (
	"image"
	"slices"

	"warpstep/lessons"
	"warpstep/sim/access"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/panel"
	"warpstep/visual/internal/ring"
)

// Data is all that a lesson's pictures are drawn from.
type Data struct {
	*lessons.Facts
	// Roofline is the course's kernels. Counting them is slow, so it comes later.
	Roofline *panel.Roofline
	// Precisions come later too.
	Precisions Precisions

	profile    card.Profile
	recordings []*recording // as Facts.Each lists the kernels
}

func (d *Data) now() *recording { return d.recordings[len(d.recordings)-1] }

// recording is the start of a kernel's first block, and who stores its results.
type recording struct {
	*access.Trace
	name    string
	card    string // empty for the simulator
	grid    device.Dim3
	run     *lessons.KernelRun
	columns [][]int    // as panel.Align gives them
	mma     *panel.MMA // nil without Tensor Cores
	ring    *ring.Ring // nil without events

	tile   image.Rectangle // of C
	owners []int           // each element's thread, row by row, or noOwner
}

const (
	noOwner = -1
	// maxOwned is the largest tile whose owners are looked up.
	maxOwned = 1 << 17
)

// Traces are what was recorded of a kernel's first block.
type Traces struct {
	Start, End *access.Trace // each warp's first and last steps
	Events     *access.Trace // nil for a kernel without TMA, mbarriers or wgmma
	Kernel     string        // its name in the PTX
	Grid       device.Dim3
	Card       string // that recorded the steps; empty for the simulator
}

// NewData digests the traces of a lesson's kernels, which are in the order of Facts.Each.
// The profile is of the GPU, or of the card that the simulator stands for.
func NewData(facts *lessons.Facts, profile card.Profile, traces []Traces) *Data {
	data := &Data{Facts: facts, profile: profile}
	for i, e := range facts.Each() {
		t := traces[i]
		r := &recording{
			Trace: t.Start, name: e.Target.Name, card: t.Card, run: e,
			columns: panel.Align(t.Start.Warps), mma: panel.FindMMA(e.Target.PTX.Text, t.Kernel), grid: t.Grid,
		}
		if r.findOwners(t.End); t.Events != nil {
			r.ring = ring.New(t.Events)
		}
		data.recordings = append(data.recordings, r)
	}
	return data
}

func (r *recording) findOwners(end *access.Trace) {
	stored := map[image.Rectangle]int{}
	for warp, steps := range end.Warps {
		for i := range steps.Accesses {
			if q := panel.RequestOf(end, &steps.Accesses[i]); is(q, access.Store, ptx.Global) && q.Name() == "C" {
				for lane := range q.Mask.Lanes() {
					stored[q.Elements(lane)] = warp*access.WarpSize + lane
					r.tile = r.tile.Union(q.Elements(lane))
				}
			}
		}
	}
	if r.tile.Dx()*r.tile.Dy() > maxOwned {
		r.tile = image.Rectangle{}
		return
	}
	r.owners = slices.Repeat([]int{noOwner}, r.tile.Dx()*r.tile.Dy())
	for area, thread := range stored {
		for x := area.Min.X; x < area.Max.X; x++ {
			r.owners[r.index(x, area.Min.Y)] = thread
		}
	}
}

func (r *recording) index(x, y int) int { return (y-r.tile.Min.Y)*r.tile.Dx() + x - r.tile.Min.X }

// owned calls a function for each element of the block's tile that some threads store.
func (r *recording) owned(firstThread, threads int, visit func(x, y int)) {
	for i, thread := range r.owners {
		if firstThread <= thread && thread < firstThread+threads {
			visit(r.tile.Min.X+i%r.tile.Dx(), r.tile.Min.Y+i/r.tile.Dx())
		}
	}
}

func is(q panel.Request, op access.Op, space ptx.Space) bool {
	return q.Array != nil && q.Site.Op == op && q.Space == space
}

// bounds surrounds what the requests touch of one matrix.
func bounds(requests []panel.Request, matrix string) (all image.Rectangle) {
	for _, q := range requests {
		for lane := range q.Mask.Lanes() {
			if q.Name() == matrix {
				all = all.Union(q.Elements(lane))
			}
		}
	}
	return all
}

// phases lists a warp's loads from a memory, between each two barriers.
func (r *recording) phases(warp int, space ptx.Space) [][]panel.Request {
	phases := [][]panel.Request{nil}
	for i := range r.Warps[warp].Accesses {
		switch q := panel.RequestOf(r.Trace, &r.Warps[warp].Accesses[i]); {
		case q.Site.Op == access.Barrier:
			phases = append(phases, nil)
		case is(q, access.Load, space):
			phases[len(phases)-1] = append(phases[len(phases)-1], q)
		}
	}
	return phases
}

// loads lists the first warp's loads of an array, or of all in the memory if none is named.
func (r *recording) loads(space ptx.Space, array string) []panel.Request {
	return slices.DeleteFunc(slices.Concat(r.phases(0, space)...), func(q panel.Request) bool { return array != "" && q.Name() != array })
}

// loadedBytes is what all lanes of the launch load of the inputs from a memory.
func (r *recording) loadedBytes(space ptx.Space) (bytes float64) {
	profile := r.run.Counts.Profile
	for _, tally := range profile.Tallies {
		if tally.Space == space && tally.Site.Op == access.Load && tally.Array != "C" && tally.Array != "Cs" {
			bytes += float64(tally.Lanes) * float64(tally.Site.Width)
		}
	}
	return bytes * float64(profile.Blocks) / float64(profile.CountedBlocks)
}
