package lessons

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"warpstep/kernels/builtin"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/problem/authoring"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/run"
	"warpstep/kernels/run/load"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain"
	"warpstep/sim/device"
)

// Kernel is a built-in kernel, or a file in the course's folder.
type Kernel struct {
	Name    string
	Source  string
	Builtin bool

	path         string
	compiler     toolchain.Choice
	archSpecific bool // it runs on one generation of cards alone
	loaded       atomic.Pointer[target.Target]
	allVariants  *target.Target // with all its variants, if it is pinned to one

	// What figures can name in the source.
	constants map[string]float64
	arrays    []string
}

func newKernel(name, source string) *Kernel {
	return &Kernel{Name: name, Source: source, constants: constantsIn(source), arrays: arraysIn(source)}
}

// find goes by the lines' text, so that editing the kernel does not move them.
func (k *Kernel) find(text string) (Lines, error) {
	from, to, ranged := strings.Cut(text, " to the line with ")
	start := strings.Index(k.Source, from)
	if start < 0 || from == "" {
		return Lines{}, fmt.Errorf("%s has no line with %q", k.Name, from)
	}
	length := strings.Index(k.Source[start:], to)
	if ranged && length < 0 {
		return Lines{}, fmt.Errorf("%s has no line with %q after the one with %q", k.Name, to, from)
	}
	source := authoring.File{Text: k.Source}
	return Lines{source.LineAt(start), source.LineAt(start + length)}, nil
}

// Time benchmarks the kernel. One that a lesson pins to a variant, so that its
// counts can be explained, is timed in whichever variant is best for the card.
func (k *Kernel) Time(ctx context.Context, m Machine, size problem.Size) (launch.Speed, error) {
	t, err := k.Target(ctx, m.Properties())
	if err != nil {
		return launch.Speed{}, err
	}
	b, err := m.Bench(ctx, []*target.Target{cmp.Or(k.allVariants, t)}, []problem.Size{size}, nil)
	if err != nil {
		return launch.Speed{}, err
	}
	return b.Results[0].Speed, nil
}

// Target gets the kernel ready to run. A file is compiled the first time.
func (k *Kernel) Target(ctx context.Context, card device.Properties) (*target.Target, error) {
	if t := k.loaded.Load(); t != nil {
		return t, nil
	}
	t, err := load.File(ctx, load.Request{Path: k.path, Compiler: k.compiler, Arch: toolchain.ArchFor(card)})
	if err != nil {
		return nil, err
	}
	t.Name = k.Name
	k.loaded.Store(t)
	return t, nil
}

// Precision names the inputs' type, as in "FP32". It is empty until a file has been compiled.
func (k *Kernel) Precision() string {
	t := k.loaded.Load()
	if t == nil {
		return ""
	}
	return map[problem.Element]string{problem.Half: "FP16", problem.BFloat16: "BF16", problem.Float: "FP32", problem.Double: "FP64"}[t.Signature.Element(gemm.A)]
}

// kernelCache holds a course's kernels by name or path, so that lessons share them.
type kernelCache map[string]*Kernel

func (s kernelCache) find(d folder, name string) (*Kernel, error) {
	name = strings.TrimSpace(name)
	if load.IsSource(name) {
		f, err := d.read(name)
		if err == nil && s[f.Path] == nil {
			s[f.Path] = newKernel(name, f.Text)
			s[f.Path].path, s[f.Path].compiler = f.Path, d.compiler
		}
		return s[f.Path], err
	}
	return s.builtin(strings.ToLower(name))
}

// builtin finds a kernel such as "naive", or one pinned to a variant, such as "pipelined:64x128x16".
func (s kernelCache) builtin(spelled string) (*Kernel, error) {
	name, _, pinned := strings.Cut(spelled, ":")
	if s[spelled] != nil {
		return s[spelled], nil
	}
	t, found := builtin.Lookup(spelled)
	if !found || t.Problem != gemm.Problem {
		return nil, fmt.Errorf("there is no built-in kernel %q; name a .cu or .ptx file, or one of %s", spelled, strings.Join(builtin.Names(), ", "))
	}
	k := newKernel(name, t.Sources[0].Text)
	if t.Name, k.Builtin, s[spelled] = name, true, k; pinned {
		k.allVariants, _ = builtin.Lookup(name)
	}
	k.archSpecific = strings.Contains(t.PTX.Text, ".target sm_90a")
	k.loaded.Store(t)
	return k, nil
}

// RunsOn reports whether the card has the kernel's instructions. A file is compiled for the card.
func (k *Kernel) RunsOn(card device.Properties) bool { return k.WhySimulated(card) == nil }

// WhySimulated says why the kernel runs in the simulator even beside this card, or is nil.
func (k *Kernel) WhySimulated(card device.Properties) error {
	g, builtin := builtin.Find(k.Name)
	if !builtin {
		return nil
	}
	own := card.Capability()
	fits, others := own >= g.Arch, "or later"
	if k.archSpecific { // later cards have other instructions in their place
		fits, others = own == g.Arch, "exactly"
	}
	if fits {
		return nil
	}
	return fmt.Errorf("%s runs in the simulator: its instructions need compute capability %d.%d %s, and the %s has %d.%d",
		k.Name, g.Arch/10, g.Arch%10, others, card.Name, card.Major, card.Minor)
}

// OnTensorCores is false until a file has been compiled.
func (k *Kernel) OnTensorCores() bool {
	t := k.loaded.Load()
	return t != nil && (strings.Contains(t.PTX.Text, "mma.sync") || strings.Contains(t.PTX.Text, "wgmma.mma_async"))
}

// AccuracySize is the problem on which errors are measured. Only its K matters to them.
var AccuracySize = gemm.Size{M: 64, N: 64, K: 512}

// Accuracy measures the kernel's error.
func (k *Kernel) Accuracy(ctx context.Context, m Machine) (run.Accuracy, error) {
	t, err := k.Target(ctx, m.Properties())
	if err != nil {
		return run.Accuracy{}, err
	}
	return m.Accuracy(ctx, t, AccuracySize.Generic())
}

// measureErrors adds them to the facts, if the lesson's text has a figure for them.
func (l *Lesson) measureErrors(ctx context.Context, m Machine, facts *Facts) (err error) {
	for _, e := range facts.Each() {
		if l.needsAccuracy && err == nil {
			e.Accuracy, err = m.Accuracy(ctx, e.Target, AccuracySize.Generic())
		}
	}
	return err
}
