package llvm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// An optimizer may remove a mistake, since its behaviour is undefined. Where nvcc leaves one
// for the simulator to find, clang must too, or the verdict would depend on the compiler.

var (
	sharedVariable = pattern(`(?m)^(@\S+ = .*addrspace\(3\) )(global .* undef\b)`)
	// Left alone are the variables of other address spaces, pointers, and dynamic shared memory.
	otherVariable = pattern(`addrspace\((?:[0-24-9]|\d\d+)\)|ptr addrspace\(3\)|= external `)
	sharedSyntax  = syntax{"a variable's definition", "@", "addrspace(", forms(sharedVariable, otherVariable)}
)

// keepSharedLoads stops LLVM from dropping the loads from a shared array that nothing writes.
func keepSharedLoads(ir string) (string, error) {
	return sharedVariable.ReplaceAllString(ir, "${1}externally_initialized ${2}"), check(ir, sharedSyntax)
}

var (
	blockLabel     = pattern(`^(NAME):`)
	branchTarget   = pattern(`label %(NAME)`)
	multiplication = pattern(`^  (%NAME) = fmul `)
	addition       = pattern(`^  (%NAME) = fadd (?:\w+ )*?(float|double) `)
	fusedCall      = pattern(`^  (%NAME) = .*call (?:\w+ )*?(float|double) @llvm\.fma\.`)

	// Left alone are narrow types and vectors.
	otherType        = pattern(`^  %NAME = (?:\w+ )+(?:half|bfloat|<\d+ x \w+>) `)
	arithmeticSyntax = []syntax{
		{"a multiplication", " ", " = fmul ", forms(multiplication)},
		{"an addition", " ", " = fadd ", forms(addition, otherType)},
		{"a fused multiply-add", " ", "@llvm.fma.", forms(fusedCall, otherType)},
	}
	// Left alone are the lines of a switch, and a call's successors.
	branchSyntax = syntax{"a branch", " ", "label %", forms(pattern(`^  (?:br (?:i1 |label )|switch |indirectbr )|^    i\d+ \S+, label |^ +to label `))}
)

// pinMultiplyAdds keeps a multiply-add above the branch that guards its use, and with it the
// loads that feed it. Both compilers sink other arithmetic into the branch, but nvcc does not sink this.
func pinMultiplyAdds(ir string) (string, error) {
	if err := cmp.Or(check(ir, arithmeticSyntax...), check(ir, branchSyntax, functionSyntax)); err != nil {
		return "", err
	}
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
	return strings.Join(lines, "\n"), nil
}

// HasEndlessLoop reports optimized IR in which some block has no way out of its function.
// AfterOptimizing checks the syntax of the functions and branches that it reads.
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

// otherSigned cannot be a loop's counter that wraps: it does not add or subtract, or it is never negative.
var otherSigned = pattern(`= (?:mul|shl|trunc) |nuw nsw | nsw \(`)

// WrapSignedOverflow takes IR that is not yet optimized. A loop that counts the wrong way ends
// only by overflow, which LLVM assumes away: it removes the exit, and then the stray loads.
func WrapSignedOverflow(ir string) (string, error) {
	ir = strings.NewReplacer(" = add nsw ", " = add ", " = sub nsw ", " = sub ").Replace(ir)
	return ir, check(ir, syntax{"signed arithmetic", " ", " nsw ", forms(otherSigned)})
}
