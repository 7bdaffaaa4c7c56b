package toolchain

import (
	"regexp"
	"slices"
	"strings"

	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// maxWarnings is more than anyone reads.
const maxWarnings = 100

// clangWarnings are about those that nvcc gives, and others that mostly mean a mistake. Naming
// them keeps them alike across versions, and none of them may become an error.
func clangWarnings() (flags []string) {
	for name := range strings.FieldsSeq(`#warnings array-bounds c++11-narrowing constant-conversion division-by-zero empty-body
		for-loop-analysis format implicit-function-declaration incompatible-pointer-types infinite-recursion int-conversion
		integer-overflow literal-conversion macro-redefined microsoft-cast misleading-indentation parentheses return-stack-address
		return-type shift-count-negative shift-count-overflow sizeof-array-argument sizeof-pointer-div sizeof-pointer-memaccess
		tautological-compare tautological-unsigned-zero-compare uninitialized unused-but-set-variable unused-value unused-variable
		xor-used-as-pow`) {
		flags = append(flags, "-W"+name, "-Wno-error="+name)
	}
	return append(flags, "-Wno-bitwise-op-parentheses", "-Wno-logical-op-parentheses", "-Wno-dangling-else", "-Wno-format-security", "-Wno-unused-const-variable")
}

// How nvcc's front end words a warning, and how g++ and clang do.
var warningFormats = []*regexp.Regexp{
	regexp.MustCompile(`^(?P<path>\S.*?)\((?P<line>\d+)\): [Ww]arning ?(?P<id>#\d+-D)?: (?P<text>.+)`),
	regexp.MustCompile(`^(?P<path>\S.*?):(?P<line>\d+)(?::\d+)?: warning: (?P<text>.+?)(?: \[(?P<id>-W[^\]]+)\])?$`),
}

// inlinedWarning is from nvcc's optimizer. It names the toolkit's line, though the user's call is the cause.
var inlinedWarning = regexp.MustCompile(`^Warning: .*\(\d+\): Warning: (.+)`)

// readWarning also gives the path by which the compiler knows the file.
func (u *unit) readWarning(line string) (w finding.Warning, path string, ok bool) {
	if text := captured(inlinedWarning, line); text != "" {
		return finding.Warning{Position: ptx.Position{File: u.File}, Message: text}, u.path(), true
	}
	for _, format := range warningFormats {
		if m := format.FindStringSubmatch(line); m != nil {
			group := func(name string) string { return m[format.SubexpIndex(name)] }
			return finding.Warning{Position: u.position(group("path"), group("line")), Message: printable(group("text")), ID: group("id")}, group("path"), true
		}
	}
	return w, "", false
}

// warnings picks those on the user's own lines, each once: the host's pass repeats the device's.
func (u *unit) warnings(out string) (found []finding.Warning) {
	for line := range strings.SplitSeq(out, "\n") {
		w, path, ok := u.readWarning(line)
		if ok && u.sources[cleanPath(path)] != nil && len(found) < maxWarnings && !slices.Contains(found, w) {
			found = append(found, w)
		}
	}
	return found
}

// nvccRefuses matches the warnings of clang's that are errors under nvcc.
var nvccRefuses = regexp.MustCompile(`^void (?:function|method) '.*' should not return a value`)

func (u *unit) refusedWarnings(warnings []finding.Warning) (findings []finding.Finding) {
	for _, w := range warnings {
		if u.product != cObject && nvccRefuses.MatchString(w.Message) {
			findings = append(findings, finding.Finding{Kind: finding.Compile, Position: w.Position, Message: w.Message})
		}
	}
	return findings
}
