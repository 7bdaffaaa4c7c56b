package load

import (
	"slices"

	"warpstep/kernels/target"
	"warpstep/sim/finding"
)

// addWarnings leaves out those in the course's headers, and those that an earlier file's headers gave.
func addWarnings(t *target.Target, warnings []finding.Warning) {
	for _, w := range warnings {
		if !isCourseHeader(w.File) && !slices.Contains(t.Warnings, w) {
			t.Warnings = append(t.Warnings, w)
			addSource(t, w.File)
		}
	}
}
