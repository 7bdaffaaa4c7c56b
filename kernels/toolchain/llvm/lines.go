package llvm

import (
	"regexp"
	"strings"
)

var (
	loadLine  = regexp.MustCompile(`^  (%[\w.]+) = load `)
	valueName = regexp.MustCompile(`%[\w.]+`)
	placeTag  = regexp.MustCompile(`, !dbg (!\d+)`)
	lineZero  = regexp.MustCompile(`(?m)^(!\d+) = !DILocation\(line: 0,`)
)

// placeLoads gives a source line back to the loads in optimized IR that have none.
// LLVM takes it from a load that it hoists out of a loop, and counts and findings
// would then go to whichever line came before. Its first use's line is the best left.
func placeLoads(ir string) string {
	nowhere := map[string]bool{"": true}
	for _, m := range lineZero.FindAllStringSubmatch(ir, -1) {
		nowhere[m[1]] = true
	}
	lines := strings.Split(ir, "\n")
	waiting := map[string][]int{} // by a value's name, the placeless loads that it comes from
	for i, line := range lines {
		if line == "}" {
			clear(waiting)
		}
		place := captured(placeTag, line)
		if load := captured(loadLine, line); load != "" && nowhere[place] {
			waiting[load] = []int{i}
			continue
		}
		if len(waiting) == 0 {
			continue
		}
		var loads []int
		names := valueName.FindAllString(line, -1)
		for _, name := range names {
			loads = append(loads, waiting[name]...)
			delete(waiting, name)
		}
		if nowhere[place] && len(loads) > 0 { // this was hoisted too
			waiting[names[0]] = loads
			continue
		}
		for _, load := range loads {
			lines[load] = placeTag.ReplaceAllString(lines[load], "") + ", !dbg " + place
		}
	}
	return strings.Join(lines, "\n")
}
