// Package target describes something that can be run: a built-in kernel or a
// user's file, with all that is needed to launch it at any size.
package target

import (
	"fmt"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"warpstep/kernels/gemm"
	"warpstep/sim/device"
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
	// Registers holds what ptxas gave each thread, by the kernel's name in the PTX.
	Registers map[string]int
	// DataDependent is set when values in memory may steer the kernel's addresses
	// or branches. Otherwise zeros give the same accesses as any inputs.
	DataDependent bool
	// RolesInDoubt is set when the signature is only the best of several poor fits.
	RolesInDoubt bool
	// Notes tell the user what was assumed about their file.
	Notes []string
}

// Accepts says why the kernel cannot be given this size, or returns nil.
func (t *Target) Accepts(size gemm.Size) error {
	if t.Size != (gemm.Size{}) && size != t.Size {
		return fmt.Errorf("%s has the size %v compiled in, so it cannot run at %v", t.Name, t.Size, size)
	}
	if t.Signature.Multiplies() && t.Signature.Sides() == 1 && !size.Square() {
		return fmt.Errorf("%s takes one size, so it cannot run at %v: give --size one number", t.Name, size)
	}
	return size.Check()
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
