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
	return mentions(t.PTX.Text, "wgmma.mma_async", "cp.async.bulk", "mbarrier.init")
}

func mentions(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

// PTXOf is the PTX without the kernels that are not named.
func (t *Target) PTXOf(kernels ...string) string {
	const entry = ".entry "
	var kept []string
	for i, text := range strings.Split(t.PTX.Text, entry) {
		name, _, _ := strings.Cut(text, "(")
		if last := len(kept) - 1; i > 0 && !slices.Contains(kernels, strings.TrimSpace(name)) {
			_, after, _ := strings.Cut(text, "\n}")
			kept[last] = strings.TrimSuffix(kept[last], ".visible ") + after
		} else {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, entry)
}
