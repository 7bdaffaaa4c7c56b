package target

import (
	"slices"
	"strings"
)

// Mentions reports whether any of the words is in a kernel's PTX, or in a function that it might call.
func (t *Target) Mentions(kernel string, words ...string) bool {
	return mentions(t.PTXOf(kernel), words...)
}

// HasEvents reports whether the PTX uses the TMA, wgmma or mbarriers. What those do
// is no access of a warp, and only the simulator can record it.
func (t *Target) HasEvents() bool {
	return mentions(t.PTX, "wgmma.mma_async", "cp.async.bulk", "mbarrier.init")
}

func mentions(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}
