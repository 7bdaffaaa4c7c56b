package toolchain

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"warpstep/sim/finding"
	"warpstep/sim/lower"
	"warpstep/sim/ptx"
)

// maxStaticSharedBytes is what a kernel may declare, on every card.
const maxStaticSharedBytes = 48 << 10

// review makes the checks that nvcc leaves to NVIDIA's assembler. What our parser
// cannot read is for whoever loads the PTX to report.
func (u *unit) review(text string) (findings []finding.Finding) {
	module, err := ptx.Parse(text)
	if err != nil {
		return nil
	}
	for _, function := range module.Functions {
		if !function.Defined && strings.HasPrefix(function.Name, "_Z") { // those that the driver supplies are C functions
			f := u.undefined(function.Name)
			if u.hasBody(demangle.Filter(function.Name, demangle.NoParams)) {
				f = onlyNVCCAccepts(f)
				f.Fix = "If its definition leaves out the declaration's __device__, repeat it there."
			}
			findings = append(findings, f)
		}
		if !function.Kernel {
			continue
		}
		if k, err := lower.Of(function); err == nil && k.StaticSharedBytes > maxStaticSharedBytes {
			findings = append(findings, finding.Finding{
				Kind: finding.Compile, Position: ptx.Position{File: u.File},
				Message: fmt.Sprintf("%s uses too much shared data: %s bytes, where the most is %s.",
					demangle.Filter(function.Name, demangle.NoParams), finding.Count(k.StaticSharedBytes), finding.Count(maxStaticSharedBytes)),
				Fix: "Make the __shared__ arrays smaller, or use dynamic shared memory.",
			})
		}
	}
	return findings
}

// hasBody reports whether the sources seem to define a function of this name, on either side.
func (u *unit) hasBody(name string) bool {
	name = name[strings.LastIndex(name, ":")+1:]
	for _, s := range u.sources {
		tokens := s.code()
		for i := range tokens {
			if tokens.At(i, name, "(") && tokens.At(tokens.Closing(i+1), ")", "{") {
				return true
			}
		}
	}
	return false
}

// firstGridConstant is the first clang whose back end has __grid_constant__.
const firstGridConstant = 19

// mapParameter is a kernel's parameter that is aligned as only a tensor map needs.
var mapParameter = regexp.MustCompile(`\.param \.align (?:64|128) \.b8 `)

// lacksTensorMaps is for an older clang, which copies a tensor map that is passed
// by value to local memory. The TMA's fault there would not be the kernel's.
func (c *Compiler) lacksTensorMaps(u *unit, text string) []finding.Finding {
	if c.major >= firstGridConstant || !strings.Contains(text, "cp.async.bulk.tensor") || !mapParameter.MatchString(text) {
		return nil
	}
	return []finding.Finding{{
		Kind: finding.Unsupported, Position: ptx.Position{File: u.File},
		Message: fmt.Sprintf("%v has no __grid_constant__, so it cannot pass a tensor map to a kernel.", c),
		Fix:     fmt.Sprintf("Compile with nvcc, or with clang %d or newer.", firstGridConstant),
	}}
}

// undefined is for a device function that is only declared. Another of the program's
// files may define it, and then it is we who cannot link the two.
func (u *unit) undefined(mangled string) finding.Finding {
	f := finding.Finding{
		Kind: finding.Compile, Position: ptx.Position{File: u.File},
		Message: demangle.Filter(mangled) + " is used by a kernel, but this file does not define it.",
		Fix:     "Move its definition into a header that this file includes.",
	}
	if u.oneOfSeveral {
		f.Kind, f.Message = finding.Unsupported, f.Message+" warpstep cannot link device code between files."
	}
	return f
}
