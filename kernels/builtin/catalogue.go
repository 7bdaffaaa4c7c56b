// Package builtin is the catalogue of problems and of kernels. Each problem has a folder,
// with a CUDA file for each generation and the PTX that is generated from it.
package builtin

import (
	"fmt"
	"slices"
	"strings"

	"warpstep/kernels/problem"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/problem/patterns"
	"warpstep/kernels/target"
	"warpstep/sim/device"
)

// Problems lists the built-in problems. The first is the default.
var Problems = append([]*problem.Problem{gemm.Problem}, patterns.All...)

// ProblemNames lists their names.
func ProblemNames() (names []string) {
	for _, p := range Problems {
		names = append(names, p.Name)
	}
	return names
}

// Problem finds one by its name, however it was typed.
func Problem(name string) (*problem.Problem, error) {
	if i := slices.Index(ProblemNames(), Spelling(strings.TrimSpace(name))); i >= 0 {
		return Problems[i], nil
	}
	return nil, fmt.Errorf("there is no problem %q: choose from %s", name, strings.Join(ProblemNames(), ", "))
}

// Generation is one version of a problem's kernel. Its source is Name + ".cu", in the problem's folder.
type Generation struct {
	// Name starts with the problem's, unless that is the matrix multiply.
	Name    string
	Problem *problem.Problem
	// BuildsOn names the generation that this one changes: the diff is the lesson.
	BuildsOn string
	// Arch is the oldest compute capability that runs it, without its point.
	Arch    int
	Element problem.Element // of the inputs

	dataDependent bool // as in a target.Target

	plan     target.Plan                                         // where a launch comment cannot say it all
	variants func(gemm.Size, device.Properties) []target.Variant // where there is a choice of kernels
	tiled    *tiled                                              // where more can be compiled
}

// catalogue has each problem's generations, in the order in which a course would.
var catalogue = slices.Concat(
	solving(gemm.Problem, matrixMultiplies...),
	solving(patterns.VectorAdd, Generation{Name: "vector-add-direct", Arch: 75, Element: problem.Float}),
	solving(patterns.Transpose, Generation{Name: "transpose-direct", Arch: 75, Element: problem.Float}),
	solving(patterns.Reduce, Generation{Name: "reduce-atomic", Arch: 75, Element: problem.Float}),
	solving(patterns.Scan, Generation{Name: "scan-kogge-stone", Arch: 75, Element: problem.Float}),
	solving(patterns.Histogram, Generation{Name: "histogram-global", Arch: 75, Element: problem.Int, dataDependent: true}),
	solving(patterns.Conv2D, Generation{Name: "conv2d-direct", Arch: 75, Element: problem.Float}),
	solving(patterns.Stencil, Generation{Name: "stencil-direct", Arch: 75, Element: problem.Float}),
	solving(patterns.SpMV, Generation{Name: "spmv-thread-per-row", Arch: 75, Element: problem.Float, dataDependent: true}),
	solving(patterns.Softmax, Generation{Name: "softmax-thread-per-row", Arch: 75, Element: problem.Float}),
	solving(patterns.Attention, Generation{Name: "attention-unfused", Arch: 75, Element: problem.Float, plan: planUnfusedAttention}),
)

func solving(p *problem.Problem, generations ...Generation) []Generation {
	for i := range generations {
		generations[i].Problem = p
	}
	return generations
}

var matrixMultiplies = []Generation{
	{Name: "naive", Arch: 75, Element: problem.Float},
	{Name: "coalesced", BuildsOn: "naive", Arch: 75, Element: problem.Float},
	{Name: "smem-tiled", BuildsOn: "coalesced", Arch: 75, Element: problem.Float},
	{Name: "bank-conflicts", BuildsOn: "smem-tiled", Arch: 75, Element: problem.Double},
	{Name: "bank-padded", BuildsOn: "bank-conflicts", Arch: 75, Element: problem.Double},
	{Name: "dynamic-tile", BuildsOn: "smem-tiled", Arch: 75, Element: problem.Float, plan: planDynamicTile},
	{Name: "register-tiled", BuildsOn: "smem-tiled", Arch: 75, Element: problem.Float},
	{Name: "vectorized", BuildsOn: "register-tiled", Arch: 75, Element: problem.Float},
	{Name: "warp-tiled", BuildsOn: "vectorized", Arch: 75, Element: problem.Float},
	{Name: "pipelined", BuildsOn: "warp-tiled", Arch: 80, Element: problem.Float, variants: pipelined.variants, tiled: &pipelined},
	{Name: "wmma", BuildsOn: "warp-tiled", Arch: 75, Element: problem.Half},
	{Name: "mma", BuildsOn: "wmma", Arch: 80, Element: problem.Half, variants: mma.variants, tiled: &mma},
	{Name: "wgmma", BuildsOn: "mma", Arch: 90, Element: problem.Half, variants: wgmma.variants},
	{Name: "split-fp32", BuildsOn: "wgmma", Arch: 90, Element: problem.Float, variants: splitFP32.variants},
}

// All lists every problem's generations.
func All() []Generation { return slices.Clone(catalogue) }

// Generations lists those of one problem. A user's own has none.
func Generations(p *problem.Problem) []Generation {
	return slices.DeleteFunc(All(), func(g Generation) bool { return g.Problem != p })
}

// GEMMs lists those of the matrix multiply.
func GEMMs() []Generation { return Generations(gemm.Problem) }

// NamesOf lists generations' names.
func NamesOf(generations []Generation) (names []string) {
	for _, g := range generations {
		names = append(names, g.Name)
	}
	return names
}

// Names lists the matrix multiply's, in the course's order.
func Names() []string { return NamesOf(matrixMultiplies) }

// Spelling is a built-in kernel's name as the catalogue has it, however it was typed.
func Spelling(name string) string {
	return strings.NewReplacer("_", "-", "×", "x").Replace(strings.ToLower(name))
}

// Find finds a generation by its name.
func Find(name string) (Generation, bool) {
	i := slices.Index(NamesOf(catalogue), name)
	if i < 0 {
		return Generation{}, false
	}
	return catalogue[i], true
}

// Tunable reports whether the generation has variants to choose among.
func (g Generation) Tunable() bool { return g.variants != nil }

// Lookup finds a built-in kernel by its name, or one variant of it by a name
// such as "pipelined:64x128x16".
func Lookup(name string) (*target.Target, bool) {
	kernel, variant, held := strings.Cut(name, ":")
	g, found := Find(kernel)
	if !found || held && !g.Tunable() {
		return nil, false
	}
	t := g.Target()
	if held {
		t = t.With(variant)
		t.Name = name
	}
	return t, true
}
