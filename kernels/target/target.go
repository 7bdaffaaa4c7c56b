// Package target describes something that can be run: a built-in kernel or a
// user's file, with all that is needed to launch it at any size.
package target

import (
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"warpstep/kernels/problem/gemm"
	"warpstep/sim/device"
	"warpstep/sim/finding"
	"warpstep/sim/ptx"
)

// Target is a kernel that is ready to run.
type Target struct {
	Name string // a built-in's name, or the path that the user gave
	// Builtin marks our own kernels, which may run on a GPU in this process.
	Builtin bool
	// Sources are the kernel's own file, then the headers that its lines come from.
	Sources  []Source
	PTX      string
	Compiler string // "nvcc 12.4"; empty when unknown
	Warnings []finding.Warning

	// Start is where the kernel begins, for a wrong result that no line stores.
	Start ptx.Position
	// SharedArrays are the shapes that the sources declare.
	SharedArrays []device.Buffer

	Signature gemm.Signature // of every launch that has no Args of its own
	Plan      Plan
	Scope     *Scope // of a user's launch; nil for any other
	// Variants, unless nil, are what Plan chooses among.
	Variants Variants
	// Size, unless zero, is the only size that the kernel is written for.
	Size gemm.Size
	// EqualSides, unless zero, are two sides for which the kernel takes one number.
	EqualSides [2]gemm.Role
	// DefaultSize, unless zero, suits the kernel better than the usual default, which may hide its mistake.
	DefaultSize gemm.Size
	// Registers holds what ptxas gave each thread, by the kernel's name in the PTX.
	Registers map[string]int
	// DataDependent is set when values in memory may steer the kernel's addresses
	// or branches. Otherwise zeros give the same accesses as any inputs.
	DataDependent bool
	// Doubt is how much of the signature is a guess.
	Doubt Doubt
	// Notes tell the user what was assumed about their file.
	Notes []string
}

// Doubt says what a finding may owe to a guess about the arguments.
type Doubt int

// The doubts.
const (
	Certain        Doubt = iota // the roles were given, or the evidence leaves no doubt
	ProductInDoubt              // it reads and writes what a product does, but may be meant to compute something else
	RolesInDoubt                // its integers may not be the sides, nor its arrays of the size that it gets
)

// Accepts says why the kernel cannot be given this size, or returns nil.
func (t *Target) Accepts(size gemm.Size) error {
	if t.Size != (gemm.Size{}) && size != t.Size {
		return fmt.Errorf("%s has the size %v compiled in, so it cannot run at %v", t.Name, t.Size, size)
	}
	if t.Signature.Multiplies() && t.Signature.Sides() == 1 && !size.Square() {
		return fmt.Errorf("%s %s, so it cannot run at %v: give --size one number", t.Name, t.WhySquare(), size)
	}
	if a, b := t.EqualSides[0], t.EqualSides[1]; size.Side(a) != size.Side(b) {
		return fmt.Errorf("%s takes two sizes, and is right only where %s equals %s, so it cannot run at %v: give such a --size, or the roles with --args", t.Name, a, b, size)
	}
	return size.Check()
}

// WhySquare is for a kernel that is told only one side.
func (t *Target) WhySquare() string {
	if strings.Count(t.Signature.String(), string(gemm.N)) > 1 {
		return "gets N for each of its sizes (--args " + t.Signature.String() + ")"
	}
	return "takes one size"
}

// KernelName is a kernel's name as its source spells it: "sgemm<32>" for "_Z5sgemmILi32EEvPf".
func KernelName(mangled string) string { return demangle.Filter(mangled, demangle.NoParams) }

// Source is a file's text, under the name that positions in the PTX give it.
type Source struct {
	Name string
	Text string
}

// Source finds the file that a position is in. A position without a file is in the PTX.
func (t *Target) Source(at ptx.Position) (Source, bool) {
	if at.File == "" {
		return Source{Name: t.Name, Text: t.PTX}, true
	}
	for _, source := range t.Sources {
		if source.Name == at.File {
			return source, true
		}
	}
	return Source{}, false
}

// Line is the text at a position, or "" if it is in no known file.
func (t *Target) Line(at ptx.Position) string {
	source, _ := t.Source(at)
	number := 0
	for line := range strings.Lines(source.Text) {
		if number++; number == at.Line {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}
