package mistakes

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"warpstep/sim"
	"warpstep/sim/card"
	"warpstep/sim/device"
	"warpstep/sim/ptx"
)

// Each kernel in testdata/mutation is right. A mutant lacks one of its barriers, fences, WAITs
// or GUARDs, and must get a finding, unless a comment on that line says why it cannot:
//
//	// harmless: it gives the same result as the original, in every order that is tried
//	// wrong: it gives another result, the same in every order, which only verifying can find
var (
	mutable   = regexp.MustCompile(`\b(__syncthreads|__syncwarp|__threadfence|__threadfence_block|WAIT|GUARD)\(`)
	exemption = regexp.MustCompile(`// (harmless|wrong): `)
)

type mutant struct {
	kernel
	original *mutant // nil for an original
	source   string
	exempt   string
	where    string
}

func mutantsIn(t *testing.T, file string) (all []*mutant) {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	kernels := kernelsIn(t, file)
	for _, body := range strings.Split(string(text), "\nKERNEL(")[1:] {
		name, _, _ := strings.Cut(body, ")")
		original := &mutant{kernel: *kernels[name], source: "KERNEL(" + body, where: name}
		all = append(all, original)
		for i, at := range mutable.FindAllStringSubmatchIndex(body, -1) {
			m, removal := *original, "NO_WAIT"
			if body[at[2]:at[3]] == "GUARD" {
				removal = "NO_GUARD"
			}
			rest, _, _ := strings.Cut(body[at[0]:], "\n")
			if reason := exemption.FindStringSubmatch(rest); reason != nil {
				m.exempt = reason[1]
			}
			m.name, m.original, m.where = fmt.Sprint(name, "_", i), original, fmt.Sprintf("%s_%d, without %s", name, i, rest)
			m.source = "KERNEL(" + m.name + body[len(name):at[2]] + removal + body[at[3]:]
			all = append(all, &m)
		}
	}
	return all
}

// simulators runs kernels in the usual order, in reverse, and in random ones.
type simulators struct {
	devices []device.Device
	modules []device.Module
}

func newSimulators(t *testing.T, text string) (s simulators) {
	t.Helper()
	s.devices = []device.Device{sim.New(card.H100()), sim.NewReordered(card.H100(), sim.Reverse)}
	for seed := range uint64(2) {
		s.devices = append(s.devices, sim.NewReordered(card.H100(), rand.New(rand.NewPCG(seed, 1)).Perm))
	}
	for _, dev := range s.devices {
		module, err := dev.Load(ptx.NewCode(text))
		must(t, err)
		s.modules = append(s.modules, module)
	}
	return s
}

func (s simulators) run(t *testing.T, m *mutant, order int) *outcome {
	t.Helper()
	return m.launch(t, s.devices[order], s.modules[order])
}

func TestMutants(t *testing.T) {
	prelude, err := os.ReadFile("testdata/mutation/prelude.cuh")
	must(t, err)
	files, err := filepath.Glob("testdata/mutation/*.cu")
	must(t, err)
	counts := map[string]int{}
	for _, file := range files {
		mutants, source := mutantsIn(t, file), prelude
		for _, m := range mutants {
			source = fmt.Appendln(source, m.source)
		}
		generated := filepath.Join(t.TempDir(), filepath.Base(file))
		must(t, os.WriteFile(generated, source, 0o644))
		s := newSimulators(t, ptxOf(t, generated))
		for _, m := range mutants {
			counts[m.judge(t, s)]++
		}
	}
	if t.Log(counts); counts["original"] == 0 || counts["found"] == 0 {
		t.Error("there are no kernels")
	}
}

// judge returns the group in which to count the kernel.
func (m *mutant) judge(t *testing.T, s simulators) string {
	t.Helper()
	got := s.run(t, m, 0)
	if m.original != nil && m.exempt == "" {
		if len(got.Findings) == 0 {
			t.Errorf("%s: no finding", m.where)
		}
		return "found"
	}
	for order := range s.devices {
		switch other := s.run(t, m, order); {
		case len(other.Findings) > 0:
			t.Errorf("%s, in order %d: %s %s", m.where, order, other.Findings[0].Message, other.Findings[0].Fix)
		case other.memory[1] != got.memory[1]:
			t.Errorf("%s: order %d gives another result", m.where, order)
		}
	}
	if m.original == nil {
		return "original"
	}
	if same := got.memory[1] == s.run(t, m.original, 0).memory[1]; same != (m.exempt == "harmless") {
		t.Errorf("%s: it is not %s", m.where, m.exempt)
	}
	return m.exempt
}
