package llvm

import (
	"fmt"
	"slices"
	"strings"
)

var (
	// The last group is the arguments, from the pointer on and without its attributes.
	fragmentCall = pattern(`^(.*call .*)(@llvm\.nvvm\.wmma\.[\w.]+)\.p0\(ptr (?:\w+(?:\([^)]*\))? )*?` +
		`((?:[%@]|addrspacecast|getelementptr|inttoptr|null|undef|poison).*)$`)
	// Left alone are the multiplications, and pointers that have an address space already.
	otherCall      = pattern(`@llvm\.nvvm\.wmma\.\w+\.mma\.|\.p[1-9]\(ptr addrspace`)
	fragmentSyntax = syntax{"a WMMA load or store", " ", "@llvm.nvvm.wmma.", forms(fragmentCall, otherCall)}

	definition = pattern(`^  (%NAME) = (.*)`)
	elementOf  = pattern(`^getelementptr .*?, ptr (%NAME),`)
	incoming   = pattern(`\[ (.+?), %NAME \]`)
)

const sharedPointer = "ptr addrspace(3)"

// inferFragmentAddressSpace marks the WMMA loads and stores that reach shared memory.
// LLVM infers that for plain loads and stores only, and the card has other
// instructions, with other costs, for a generic address.
func inferFragmentAddressSpace(ir string) (string, error) {
	if !strings.Contains(ir, "@llvm.nvvm.wmma.") {
		return ir, nil
	}
	if err := check(ir, fragmentSyntax); err != nil {
		return "", err
	}
	lines := strings.Split(ir, "\n")
	var used []string
	var defs definitions
	for i, line := range lines {
		if strings.HasPrefix(line, "define ") {
			defs = definitionsIn(lines[i:])
		}
		m := fragmentCall.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		if pointer, rest := cutOperand(m[3]); defs.shared(pointer, map[string]bool{}) {
			name := fmt.Sprint("%warpstep.shared", i)
			lines[i] = fmt.Sprintf("  %s = addrspacecast ptr %s to %s\n%s%s.p3(%[3]s %[1]s%[6]s", name, pointer, sharedPointer, m[1], m[2], rest)
			used = append(used, m[2])
		}
	}
	for i, line := range lines {
		if strings.HasPrefix(line, "declare ") && slices.ContainsFunc(used, func(name string) bool { return strings.Contains(line, name+".p0(") }) {
			lines[i] += "\n" + strings.Replace(line, ".p0(ptr", ".p3("+sharedPointer, 1)
		}
	}
	return strings.Join(lines, "\n"), nil
}

// cutOperand splits a call's arguments after the first, which may be a constant expression in brackets.
func cutOperand(arguments string) (first, rest string) {
	depth := 0
	for i, c := range arguments {
		switch {
		case depth == 0 && (c == ',' || c == ')'):
			return arguments[:i], arguments[i:]
		case c == '(':
			depth++
		case c == ')':
			depth--
		}
	}
	return arguments, ""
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
