package builtin

import (
	"bytes"
	"os"
	"os/exec"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/target"
	"warpstep/kernels/toolchain"
	"warpstep/sim/card"
	"warpstep/sim/device"
)

func TestPTXIsFresh(t *testing.T) {
	for _, g := range All() {
		if g.Stale() {
			t.Errorf(`%s is stale: run "make generate"`, g.PTXFile())
		}
	}
	if retargeted := (Generation{Name: "naive", Problem: gemm.Problem, Arch: 90}); !retargeted.Stale() {
		t.Error("a change of target goes unnoticed")
	}
}

// These are no generations, so their PTX bears no digest.
func TestOtherPTXIsFresh(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow")
	}
	if compiler, err := toolchain.NVCC.Find(t.Context()); err != nil || !strings.HasPrefix(compiler.Version, Release+".") {
		t.Skipf("nvcc %s is not installed", Release)
	}
	for _, dir := range []string{"../gpu/pattern", "../hetero/nbody"} {
		name := path.Base(dir)
		cmd := exec.CommandContext(t.Context(), "nvcc", "-ptx", "-arch=sm_75", "-o", "-", name+".cu")
		cmd.Dir = dir
		if fresh := must(cmd.Output()); !bytes.Equal(fresh, must(os.ReadFile(dir+"/"+name+".ptx"))) {
			t.Errorf(`%s.ptx is stale: run "make generate"`, name)
		}
	}
}

func TestPTXNamesOnlyOurFiles(t *testing.T) {
	for _, g := range All() {
		built := g.Target()
		for line := range strings.Lines(built.PTX.Text) {
			if !strings.HasPrefix(line, "\t.file") {
				continue
			}
			name := strings.Split(line, `"`)[1]
			ours := slices.ContainsFunc(built.Sources, func(s target.Source) bool { return s.Name == name })
			if !ours && !strings.HasPrefix(name, "cuda/include/") {
				t.Errorf("%s names %s", g.PTXFile(), name)
			}
		}
		if built.Registers[must(built.Plan(g.Problem.Default, card.H100().Properties))[0].Kernel] == 0 {
			t.Errorf("%s has no register count", g.Name)
		}
	}
}

func TestEachBuildsOnAnEarlierOne(t *testing.T) {
	for _, p := range Problems {
		generations := Generations(p)
		if len(generations) == 0 {
			t.Errorf("%s has no kernel", p.Name)
		}
		for i, g := range generations {
			if i > 0 && !slices.Contains(NamesOf(generations[:i]), g.BuildsOn) {
				t.Errorf("%s builds on %q", g.Name, g.BuildsOn)
			}
			if p != gemm.Problem && !strings.HasPrefix(g.Name, p.Name+"-") {
				t.Errorf("%s is not named after %s", g.Name, p.Name)
			}
		}
	}
	if _, ok := Lookup("nonesuch"); ok {
		t.Error("found a kernel that is not there")
	}
}

func TestLaunchCommentsHoldOnAnH100(t *testing.T) {
	size := gemm.Size{M: 1000, N: 77, K: 53}
	for _, g := range Generations(gemm.Problem) {
		built := g.Target()
		if built.Variants != nil {
			continue
		}
		got, err := built.Plan(size.Generic(), card.H100().Properties)
		want := must(must(target.PlanFromComment(gemm.Problem, Entry, built.Sources[0]))(size.Generic(), card.H100().Properties))
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v; its comment says %v", g.Name, got, err, want)
		}
	}
}

func TestDynamicTile(t *testing.T) {
	for _, test := range []struct{ threads, sharedBytes, want int }{
		{1024, 48 << 10, 32},
		{512, 48 << 10, 22},
		{1024, 2 << 10, 16},
		{1 << 20, 48 << 10, 78},
	} {
		if got := DynamicTile(device.Properties{MaxThreadsPerBlock: test.threads, SharedBytesPerBlock: test.sharedBytes}); got != test.want {
			t.Errorf("%+v: got %d", test, got)
		}
	}
}
