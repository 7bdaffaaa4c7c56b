// Package builtin is the catalogue of problems and of kernels. The matrix multiply has
// a CUDA file for each generation, with the PTX that is generated from it.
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

// Generation is one version of the matrix multiply. Its source is Name + ".cu".
type Generation struct {
	Name string
	// BuildsOn names the generation that this one changes: the diff is the lesson.
	BuildsOn string
	// Arch is the oldest compute capability that runs it, without its point.
	Arch    int
	Element problem.Element // of A and B

	plan     target.Plan                                         // where the launch comment is only an example
	variants func(gemm.Size, device.Properties) []target.Variant // where there is a choice of kernels
	tiled    *tiled                                              // where more can be compiled
}

var ladder = []Generation{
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

// Ladder lists every generation, in the course's order.
func Ladder() []Generation { return slices.Clone(ladder) }

// Names lists every generation's name, in the course's order.
func Names() []string {
	names := make([]string, len(ladder))
	for i, g := range ladder {
		names[i] = g.Name
	}
	return names
}

// Spelling is a built-in kernel's name as the catalogue has it, however it was typed.
func Spelling(name string) string {
	return strings.NewReplacer("_", "-", "×", "x").Replace(strings.ToLower(name))
}

// Find finds a generation by its name.
func Find(name string) (Generation, bool) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return Generation{}, false
	}
	return ladder[i], true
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
