package demo

import (
	"strconv"
	"strings"

	"warpstep/kernels/gpu/pattern"
	"warpstep/kernels/toolchain/expr"
	"warpstep/sim/access"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
	"warpstep/visual/internal/panel"
)

// typeNames spells a lane's width in bytes as a CUDA type.
var typeNames = map[int]string{1: "char", 2: "half", 4: "float", 8: "double", 16: "float4"}

// indexText is the typed expression, or the one that the stride stands for.
func (s settings) indexText() string {
	if s.index != "" {
		return s.index
	}
	return "lane * " + strconv.Itoa(s.values[stride])
}

// indices evaluates the index for each lane.
func (s settings) indices() (indices [access.WarpSize]int, err error) {
	index, err := expr.Parse(strings.NewReplacer("threadidx.x", "lane", "×", "*").Replace(strings.ToLower(s.indexText())))
	if err != nil {
		return indices, illegal("The index cannot be read: %v.", err)
	}
	names := expr.Names{}
	for lane := range indices {
		names["lane"] = lane
		if indices[lane], err = index(names); err != nil {
			return indices, illegal("Lane %d has no index: %v.", lane, err)
		}
	}
	return indices, nil
}

// load is one warp's read from an array that starts at address 0.
type load struct {
	array   access.Array
	site    access.Site
	offsets []int  // in bytes, for each active lane
	advice  string // what to do about a misaligned one
}

// request checks a load as the hardware would.
func (l load) request(card device.Properties) (panel.Request, error) {
	limit, owner := card.MemoryBytes, "memory that the GPU has"
	if l.array.Space == ptx.Shared {
		limit, owner = card.MaxSharedBytesPerBlock, "shared memory that a block can have"
	}
	a := &access.Access{Site: &l.site, Space: l.array.Space}
	for lane, at := range l.offsets {
		switch {
		case at < 0:
			return panel.Request{}, illegal("Lane %d's index is negative: it would read %s bytes before the start of %s.",
				lane, finding.Count(-at), l.array.Name)
		case at+l.site.Width > limit:
			return panel.Request{}, illegal("Lane %d would read byte %s of %s, beyond the %s bytes of %s.",
				lane, finding.Count(at), l.array.Name, finding.Count(limit), owner)
		case at%l.site.Width != 0:
			return panel.Request{}, illegal("Lane %d would read %d bytes from byte %s, which is not a multiple of %[2]d. "+
				"The GPU stops the kernel with a misaligned address. %[4]s", lane, l.site.Width, finding.Count(at), l.advice)
		}
		a.Mask |= 1 << lane
		a.Addr[lane] = uint64(at)
	}
	l.array.Bytes = limit
	return panel.Request{Access: a, Array: &l.array}, nil
}

// patternOf has the GPU repeat a request.
func patternOf(r panel.Request) pattern.Pattern {
	return pattern.Pattern{Space: r.Space, Op: r.Site.Op, Width: r.Site.Width, Mask: r.Mask, Offsets: r.Addr}
}
