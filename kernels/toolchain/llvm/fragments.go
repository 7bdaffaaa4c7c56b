package llvm

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// The pointer is the first argument: a value's name, or a constant in brackets.
	fragmentCall = regexp.MustCompile(`^(.*call .*)(@llvm\.nvvm\.wmma\.[\w.]+)\.p0\(ptr [^%(]*?(%[\w.]+|(?:addrspacecast|getelementptr)[^%]*\))(, .*\).*)$`)
	definition   = regexp.MustCompile(`^  (%[\w.]+) = (.*)`)
	elementOf    = regexp.MustCompile(`^getelementptr .*?, ptr (%[\w.]+),`)
	incoming     = regexp.MustCompile(`\[ (.+?), %[\w.]+ \]`)
)

const sharedPointer = "ptr addrspace(3)"

// placeFragments says so where WMMA moves a fragment to or from shared memory.
// LLVM works that out for plain loads and stores only, and the card has other
// instructions, with other costs, for an address that may lie anywhere.
func placeFragments(ir string) string {
	if !strings.Contains(ir, "@llvm.nvvm.wmma.") {
		return ir
	}
	lines := strings.Split(ir, "\n")
	var used []string
	var defs definitions
	for i, line := range lines {
		if strings.HasPrefix(line, "define ") {
			defs = definitionsIn(lines[i:])
		}
		if m := fragmentCall.FindStringSubmatch(line); m != nil && defs.shared(m[3], map[string]bool{}) {
			name := fmt.Sprint("%warpstep.shared", i)
			lines[i] = fmt.Sprintf("  %s = addrspacecast ptr %s to %s\n%s%s.p3(%[3]s %[1]s%[6]s", name, m[3], sharedPointer, m[1], m[2], m[4])
			used = append(used, m[2])
		}
	}
	for i, line := range lines {
		if strings.HasPrefix(line, "declare ") && slices.ContainsFunc(used, func(name string) bool { return strings.Contains(line, name+".p0(") }) {
			lines[i] += "\n" + strings.Replace(line, ".p0(ptr", ".p3("+sharedPointer, 1)
		}
	}
	return strings.Join(lines, "\n")
}

// definitions holds the instruction that makes each of a function's values.
type definitions map[string]string

func definitionsIn(lines []string) definitions {
	defs := definitions{}
	for _, line := range lines[:max(0, slices.Index(lines, "}"))] {
		if m := definition.FindStringSubmatch(line); m != nil {
			defs[m[1]] = m[2]
		}
	}
	return defs
}

// shared reports whether a pointer comes from shared memory on every path.
func (d definitions) shared(value string, seen map[string]bool) bool {
	if seen[value] { // a loop adds no new origin
		return true
	}
	seen[value] = true
	if strings.HasPrefix(value, "%") {
		value = d[value]
	}
	if base := captured(elementOf, value); base != "" {
		return d.shared(base, seen)
	}
	if strings.HasPrefix(value, "phi ") {
		return !slices.ContainsFunc(incoming.FindAllStringSubmatch(value, -1), func(m []string) bool { return !d.shared(m[1], seen) })
	}
	return (strings.HasPrefix(value, "getelementptr") || strings.HasPrefix(value, "addrspacecast")) && strings.Contains(value, sharedPointer)
}
