// Package assignment reads what an instructor asks for: the functions to write,
// the cases that they are run on, and the rubric. The course's own exercises are
// such files too.
package assignment

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
)

// Version is that of the file's format.
const Version = 1

// Assignment is an assignment.toml, checked, and with its defaults filled in.
// docs/assignments.md describes each setting.
type Assignment struct {
	Version int    `toml:"version,omitempty"`
	Name    string `toml:"name,omitempty"`
	Title   string `toml:"title,omitempty"`
	File    string `toml:"file,omitempty"`
	Seed    int64  `toml:"seed,omitempty"`

	Lesson      string   `toml:"lesson,omitempty"`
	Brief       string   `toml:"brief,omitempty"`
	Hints       []string `toml:"hints,omitempty"`
	Explanation string   `toml:"explanation,omitempty"`

	Starter   string   `toml:"starter,omitempty"`
	Solutions []string `toml:"solutions,omitempty"`
	Wrong     []string `toml:"wrong,omitempty"`
	Provided  []string `toml:"provided,omitempty"`

	Limits    Limits     `toml:"limits,omitempty"`
	Functions []Function `toml:"function,omitempty"`
	Cases     []Case     `toml:"case,omitempty"`
	Rubric    []Item     `toml:"rubric,omitempty"`

	// Dir is the folder that it was read from, or "" for a built-in one.
	Dir string `toml:"-"`
	// Files holds the text of each file that the settings name, and of the settings.
	Files Files `toml:"-" json:"-"`
}

// Limits hold for each submission.
type Limits struct {
	Seconds   int `toml:"seconds,omitempty"`
	MemoryMiB int `toml:"memory_mib,omitempty"`
	// Percent is the most that a submission with a finding can score.
	Percent int `toml:"percent_with_findings,omitempty"`
}

// Kind says what a function is, and where its matrices lie.
type Kind string

// The kinds.
const (
	Kernel         Kind = "kernel"          // launched as its comment says
	DevicePointers Kind = "device-pointers" // a host function that launches kernels
	HostPointers   Kind = "host-pointers"   // a host function that also does its own copying
	Ranks          Kind = "ranks"           // the same on a grid of MPI's ranks, each with its own blocks
)

// Function is something to write.
type Function struct {
	Name   string `toml:"name,omitempty"`
	Kind   Kind   `toml:"kind,omitempty"`
	Inputs string `toml:"inputs,omitempty"`
	Args   string `toml:"args,omitempty"`
}

// Case is a problem that a function must solve.
type Case struct {
	Name     string    `toml:"name,omitempty"`
	Function string    `toml:"function,omitempty"`
	Size     gemm.Size `toml:"size,omitempty"`
	Hidden   bool      `toml:"hidden,omitempty"`
	Launch   string    `toml:"launch,omitempty"`
	// Padding is how many unused elements follow each row of A. B has twice as many, and C three times.
	Padding int `toml:"padding,omitempty"`
	Ranks   int `toml:"ranks,omitempty"`
}

// Check is what an item gives points for: one of these, or a Measure's name.
type Check string

// The checks that are no measure.
const (
	Correct Check = "correct"
	Clean   Check = "clean"
	Speed   Check = "speed"
)

// Item is a row of the rubric.
type Item struct {
	Name   string   `toml:"name,omitempty"`
	Points int      `toml:"points,omitempty"`
	Check  Check    `toml:"check,omitempty"`
	Cases  []string `toml:"cases,omitempty"`
	Needs  string   `toml:"needs,omitempty"`
	Advice string   `toml:"advice,omitempty"`

	AtMost  *float64  `toml:"at_most,omitempty"`
	AtLeast *float64  `toml:"at_least,omitempty"`
	HalfAt  *float64  `toml:"half_at,omitempty"`
	Size    gemm.Size `toml:"size,omitempty" json:",omitzero"` // at which Speed is measured
}

// Function finds one by its name.
func (a *Assignment) Function(name string) Function {
	return a.Functions[slices.IndexFunc(a.Functions, func(f Function) bool { return f.Name == name })]
}

// RunsHostCode reports whether grading runs a submission's own code natively.
func (a *Assignment) RunsHostCode() bool {
	return slices.ContainsFunc(a.Functions, func(f Function) bool { return f.Kind != Kernel })
}

// UsesMPI reports whether some function runs on ranks.
func (a *Assignment) UsesMPI() bool {
	return slices.ContainsFunc(a.Functions, func(f Function) bool { return f.Kind == Ranks })
}

var elements = map[string]gemm.Element{"float": gemm.Float, "double": gemm.Double, "half": gemm.Half}

// params are the function's parameters, by name.
func (f Function) params() []string { return strings.Fields(strings.ReplaceAll(f.Args, ",", " ")) }

// leading gives the side that each leading dimension equals, without padding.
var leading = map[string]gemm.Role{"lda": gemm.K, "ldb": gemm.N, "ldc": gemm.N}

// Signature is how the function is called.
func (f Function) Signature() gemm.Signature {
	course := gemm.Course(elements[f.Inputs])
	var args []gemm.Arg
	for _, name := range f.params() {
		role := cmp.Or(leading[name], gemm.Role(name))
		args = append(args, gemm.Arg{Role: role, Element: course.Element(role)})
	}
	return gemm.Plain(args...)
}

// Prototype is the function's declaration, as a student should write it.
func (f Function) Prototype() string {
	params := f.params()
	for i, arg := range f.Signature().Args {
		format := map[gemm.Role]string{gemm.A: "const %v *%s", gemm.B: "const %v *%s", gemm.C: "%v *%s"}[arg.Role]
		params[i] = fmt.Sprintf(cmp.Or(format, "%v %s"), arg.Element, params[i])
	}
	if f.Kind == Ranks {
		params = slices.Insert(params, 0, "MPI_Comm grid")
	}
	prototype := fmt.Sprintf("void %s(%s)", f.Name, strings.Join(params, ", "))
	if f.Kind == Kernel {
		return "__global__ " + prototype
	}
	return prototype
}

// Geometry is the launch that takes the place of the submission's, or zero.
func (c Case) Geometry() (target.Geometry, error) {
	if c.Launch == "" {
		return target.Geometry{}, nil
	}
	geometry, err := target.ParseGeometry(c.Launch)
	if err != nil || geometry.Grid == "" || geometry.Block == "" {
		return geometry, errors.Join(fmt.Errorf("launch = %q needs a grid(…) and a block(…)", c.Launch), err)
	}
	return geometry, nil
}
