package advice

import (
	"fmt"
	"slices"
	"strings"

	"warpstep/sim/access"
	"warpstep/sim/ptx"
)

// swap tries giving the threads their work down the block's columns instead of
// along its rows. No address changes, only which of them share a request. It is
// no advice if it moves the waste to another access, as it would in a transpose.
func (s *advisor) swap() []Advice {
	unpriced := func(tally access.Tally) bool { return tally.Site.AsyncCopy }
	if s.Block.Z > 1 || s.Trace.WarpDependent || slices.ContainsFunc(s.Profile.Tallies, unpriced) {
		return nil
	}
	histories := s.histories()
	width := s.Block.X
	if s.Block.Y == 1 {
		width = rowWidth(histories, s.Block.X)
	}
	height := s.Block.Count() / width
	if width == 1 || height == 1 {
		return nil
	}
	uncoalesces := false
	swapped := func(space ptx.Space) estimate {
		changed := siteCosts{}
		for it, h := range histories {
			if it.space == space {
				after := h.regroup(s.Block.Count(), func(thread int) int { return thread%height*width + thread/height })
				changed[it] = float64(after.Cost)
				uncoalesces = uncoalesces || space == ptx.Global && changed[it] >= 2*max(s.traced[it], float64(after.Ideal))
			}
		}
		return s.predict(space, nil, changed, atWorst)
	}
	global := swapped(ptx.Global)
	if uncoalesces || global.after > global.before {
		return nil
	}
	shared := swapped(ptx.Shared)
	if shared.after > shared.before {
		return nil
	}
	change := s.describeSwap(width, height)
	if !global.isWorthwhile() {
		return shared.advise(Swap, change)
	}
	advice := global.advise(Swap, change)
	if shared.isWorthwhile() {
		advice[0].Message = fmt.Sprintf("%s. Then %s, and %s.", change, global, shared)
	}
	return advice
}

// fixesLanes reports whether the instruction itself says which lane moves what.
func fixesLanes(site *access.Site) bool {
	return site.Matrix || strings.HasPrefix(site.Instruction, "wmma")
}

func (s *advisor) describeSwap(width, height int) string {
	const why = "A warp's lanes walk down a column here, not along a row. "
	switch {
	case s.Block.Y == 1:
		return why + fmt.Sprintf("Throughout the kernel, write threadIdx.x / %d for threadIdx.x %% %d, and threadIdx.x %% %[1]d for threadIdx.x / %[2]d", height, width)
	case width == height:
		return why + "Swap threadIdx.x with threadIdx.y throughout the kernel"
	}
	return why + fmt.Sprintf("Swap threadIdx.x with threadIdx.y and blockDim.x with blockDim.y throughout the kernel, and launch blocks of (%d, %d)", height, width)
}

// history is each warp's accesses at one site, in order.
type history struct {
	like   *access.Access
	byWarp [][]*access.Access
}

func (s *advisor) histories() map[siteKey]*history {
	histories := map[siteKey]*history{}
	for warp, a := range s.accesses() {
		h := histories[siteKeyOf(a)]
		if h == nil {
			h = &history{a, make([][]*access.Access, len(s.Trace.Warps))}
			histories[siteKeyOf(a)] = h
		}
		h.byWarp[warp] = append(h.byWarp[warp], a)
	}
	return histories
}

// cursor goes through the addresses that one thread gave.
type cursor struct {
	rest []*access.Access
	lane int
}

func (h *history) of(thread int) cursor {
	return cursor{h.byWarp[thread/access.WarpSize], thread % access.WarpSize}
}

func (v *cursor) next() (address uint64, ok bool) {
	for !ok && len(v.rest) > 0 {
		address, ok, v.rest = v.rest[0].Addr[v.lane], v.rest[0].Mask.Has(v.lane), v.rest[1:]
	}
	return address, ok
}

// regroup prices the requests that are made when each thread does the work
// of another. A warp's lanes are taken to make their nth visits together.
func (h *history) regroup(threads int, other func(thread int) int) (totals access.Totals) {
	for first := 0; first < threads; first += access.WarpSize {
		var lanes [access.WarpSize]cursor
		for lane := range min(access.WarpSize, threads-first) {
			lanes[lane] = h.of(other(first + lane))
		}
		for {
			a := access.Access{Site: h.like.Site, Space: h.like.Space}
			for lane := range lanes {
				if address, ok := lanes[lane].next(); ok {
					a.Mask, a.Addr[lane] = a.Mask|1<<lane, address
				}
			}
			if a.Mask == 0 {
				break
			}
			totals.Count(&a, 1)
		}
	}
	return totals
}

// rowWidth finds the width by which a block of one dimension divides its index
// into a row and a column. It is 1 unless every site that tells threads apart
// by both of them agrees, and none goes by the index itself.
func rowWidth(histories map[siteKey]*history, threads int) int {
	width := 1
	for _, h := range histories {
		switch run := h.uniformStrideLength(threads); {
		case run == 0:
		case run == threads || threads%run != 0 || width != 1 && run != width:
			return 1
		default:
			width = run
		}
	}
	return width
}

// uniformStrideLength counts the leading threads whose first addresses are evenly spaced. It
// is 0 when they say nothing: all are the same, or a thread makes no access.
func (h *history) uniformStrideLength(threads int) int {
	var stride, before uint64
	for thread := range threads {
		address, ok := new(h.of(thread)).next()
		if !ok {
			return 0
		}
		gap := address - before
		if thread > 1 && gap != stride {
			return thread
		}
		stride, before = gap, address
	}
	if threads == 1 || stride == 0 {
		return 0
	}
	return threads
}
