package llvm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An optimizer may remove a mistake, since its behaviour is undefined. Where nvcc leaves one
// for the simulator to find, clang must too, or the verdict would depend on the compiler.

var sharedVariable = regexp.MustCompile(`(?m)^(@\S+ = .*addrspace\(3\) )(global .* undef\b)`)

// keepSharedLoads stops LLVM from dropping the loads from a shared array that nothing writes.
func keepSharedLoads(ir string) string {
	return sharedVariable.ReplaceAllString(ir, "${1}externally_initialized ${2}")
}

var (
	blockLabel     = regexp.MustCompile(`^([\w.]+):`)
	branchTarget   = regexp.MustCompile(`label %([\w.]+)`)
	multiplication = regexp.MustCompile(`^  (%[\w.]+) = fmul `)
	addition       = regexp.MustCompile(`^  (%[\w.]+) = fadd (?:\w+ )*?(float|double) `)
	fusedCall      = regexp.MustCompile(`^  (%[\w.]+) = .*call (?:\w+ )*?(float|double) @llvm\.fma\.`)
)

// pinMultiplyAdds keeps a multiply-add above the branch that guards its use, and with it the
// loads that feed it. Both compilers sink other arithmetic into the branch, but nvcc does not sink this.
func pinMultiplyAdds(ir string) string {
	lines := strings.Split(ir, "\n")
	products := map[string]bool{}
	var pins []string // for the multiply-adds of this block that it has not yet stored or added to
	for i, line := range lines {
		names := valueName.FindAllString(line, -1)
		sum, fused := addition.FindStringSubmatch(line), fusedCall.FindStringSubmatch(line)
		if sum != nil && slices.ContainsFunc(names[1:], func(name string) bool { return products[name] }) {
			fused = sum
		}
		if fused != nil || strings.HasPrefix(line, "  store ") {
			pins = slices.DeleteFunc(pins, func(pin string) bool {
				return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(pin, " "+name+")\n") })
			})
		}
		switch {
		case fused != nil:
			pins = append(pins, fmt.Sprintf("  call void asm sideeffect \"\", \"%c\"(%s %s)\n", fused[2][0], fused[2], fused[1]))
		case multiplication.MatchString(line):
			products[names[0]] = true
		case strings.HasPrefix(line, "  br i1 "):
			lines[i] = strings.Join(pins, "") + line
		case line == "" || line == "}": // the end of a block
			pins, products = nil, map[string]bool{}
		}
	}
	return strings.Join(lines, "\n")
}

// HasEndlessLoop reports optimized IR in which some block has no way out of its function.
func HasEndlessLoop(ir string) bool {
	return slices.ContainsFunc(wholeFunction.FindAllString(ir, -1), func(function string) bool {
		predecessors, stuck := map[string][]string{}, map[string]bool{}
		var exits []string
		for block := range strings.SplitSeq(function, "\n\n") {
			name, targets := captured(blockLabel, block), branchTarget.FindAllStringSubmatch(block, -1)
			if stuck[name] = true; len(targets) == 0 {
				exits = append(exits, name)
			}
			for _, target := range targets {
				predecessors[target[1]] = append(predecessors[target[1]], name)
			}
		}
		for ; len(exits) > 0; exits = exits[1:] {
			if stuck[exits[0]] {
				delete(stuck, exits[0])
				exits = append(exits, predecessors[exits[0]]...)
			}
		}
		return len(stuck) > 0
	})
}

// WrapSignedOverflow takes IR that is not yet optimized. A loop that counts the wrong way ends
// only by overflow, which LLVM assumes away: it removes the exit, and then the stray loads.
func WrapSignedOverflow(ir string) string {
	return strings.NewReplacer(" = add nsw ", " = add ", " = sub nsw ", " = sub ").Replace(ir)
}
