// Package llvm mends the text of LLVM's IR, where clang would otherwise make
// other memory accesses of a kernel than nvcc does. What it does not recognize
// it leaves alone, so a new clang may count differently but still computes rightly.
package llvm

import "regexp"

// BeforeOptimizing takes what clang's front end wrote, with new-style type tags.
func BeforeOptimizing(ir string) string {
	return widenCopies(markGridConstants(defineWarpSize(keepSharedLoads(ir))))
}

// AfterOptimizing takes IR that is about to become PTX.
func AfterOptimizing(ir string) string {
	return markManaged(pinMultiplyAdds(placeFragments(placeLoads(ir))))
}

// captured is the pattern's first group, or "".
func captured(pattern *regexp.Regexp, text string) string {
	if m := pattern.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}
