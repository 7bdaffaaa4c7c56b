// Package builtin is the ladder: a CUDA file for each generation of the matrix
// multiply, the PTX that is generated from it, and the order to climb them in.
package builtin

import (
	"slices"
	"strings"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
)

// Generation is one rung of the ladder. Its source is Name + ".cu".
type Generation struct {
	Name string
	// BuildsOn names the generation that this one changes: the diff is the lesson.
	BuildsOn string
	// Short marks the five that make up the short path.
	Short bool
	// Arch is the oldest compute capability that runs it, without its point.
	Arch    int
	Element gemm.Element // of A and B

	plan     target.Plan     // where the launch comment is only an example
	variants target.Variants // where there is a choice of kernels
	tiled    *tiled          // where more can be compiled
}

var ladder = []Generation{
	{Name: "naive", Short: true, Arch: 75, Element: gemm.Float},
	{Name: "coalesced", BuildsOn: "naive", Short: true, Arch: 75, Element: gemm.Float},
	{Name: "smem-tiled", BuildsOn: "coalesced", Short: true, Arch: 75, Element: gemm.Float},
	{Name: "bank-conflicts", BuildsOn: "smem-tiled", Arch: 75, Element: gemm.Double},
	{Name: "bank-padded", BuildsOn: "bank-conflicts", Arch: 75, Element: gemm.Double},
	{Name: "dynamic-tile", BuildsOn: "smem-tiled", Arch: 75, Element: gemm.Float, plan: planDynamicTile},
	{Name: "register-tiled", BuildsOn: "smem-tiled", Arch: 75, Element: gemm.Float},
	{Name: "vectorized", BuildsOn: "register-tiled", Arch: 75, Element: gemm.Float},
	{Name: "warp-tiled", BuildsOn: "vectorized", Short: true, Arch: 75, Element: gemm.Float},
	{Name: "pipelined", BuildsOn: "warp-tiled", Arch: 80, Element: gemm.Float, variants: pipelined.variants, tiled: &pipelined},
	{Name: "wmma", BuildsOn: "warp-tiled", Short: true, Arch: 75, Element: gemm.Half},
	{Name: "mma", BuildsOn: "wmma", Arch: 80, Element: gemm.Half, variants: mma.variants, tiled: &mma},
	{Name: "wgmma", BuildsOn: "mma", Arch: 90, Element: gemm.Half, variants: wgmma.variants},
	{Name: "split-fp32", BuildsOn: "wgmma", Arch: 90, Element: gemm.Float, variants: splitFP32.variants},
}

// Ladder lists every generation, in the course's order.
func Ladder() []Generation { return slices.Clone(ladder) }

// ShortPath lists the five generations of the short course. Here each builds on
// the one before it in the list.
func ShortPath() []Generation {
	path := slices.DeleteFunc(Ladder(), func(g Generation) bool { return !g.Short })
	for i := 1; i < len(path); i++ {
		path[i].BuildsOn = path[i-1].Name
	}
	return path
}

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
