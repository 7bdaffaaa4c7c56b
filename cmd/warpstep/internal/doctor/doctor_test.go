//go:build unix

package doctor

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"warpstep/kernels/gpu"
	"warpstep/kernels/gpu/gputest"
	"warpstep/kernels/gpu/isolate"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/toolchain"
)

func TestMain(m *testing.M) {
	isolate.Main()
	mpi.Main()
	os.Exit(m.Run())
}

func TestIdentify(t *testing.T) {
	for _, test := range []struct {
		goos, release, kernel, vendor string
		want                          System
	}{
		{"linux", "PRETTY_NAME=\"Mint 22\"\nID=linuxmint\nID_LIKE=\"ubuntu debian\"\nUBUNTU_CODENAME=noble\n", "6.8", "0x10de\n", System{Name: "Mint 22", Kind: Ubuntu, Release: "noble", HasCard: true}},
		{"linux", "ID='debian'\r\n", "5.15-microsoft-standard-WSL2", "0x1414\n", System{Name: "linux, under WSL", Kind: Debian, WSL: true}},
		{"linux", "ID=rocky\nID_LIKE=\"rhel centos fedora\"\n", "", "", System{Name: "linux", Kind: Fedora}},
		{"linux", "ID=nixos\n", "", "", System{Name: "linux"}},
		{"darwin", "", "", "", System{Name: "macOS", Kind: MacOS}},
	} {
		got := Identify(test.goos, fstest.MapFS{
			"etc/os-release":               {Data: []byte(test.release)},
			"proc/sys/kernel/osrelease":    {Data: []byte(test.kernel)},
			"sys/bus/pci/devices/1/vendor": {Data: []byte(test.vendor)},
			"sys/bus/pci/devices/1/class":  {Data: []byte("0x030000\n")},
		})
		if test.want.BackEnd = got.BackEnd; got != test.want {
			t.Errorf("got %+v, want %+v", got, test.want)
		}
	}
}

// onlyTools hides every compiler but these, which print their version and otherwise fail.
func onlyTools(t *testing.T, versions map[string]string) {
	t.Helper()
	dir, folders := t.TempDir(), toolchain.Folders
	for name, version := range versions {
		script := "#!/bin/sh\ncase $1 in --version) echo '" + version + "';; --print-*) echo nvptx64;; *) echo 'it broke'; exit 1;; esac\n"
		if err := os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	t.Setenv("OCL_ICD_VENDORS", dir) // and OpenCL's drivers, which take seconds to try
	t.Setenv(toolchain.ChoiceVariable, "")
	toolchain.Folders = nil
	t.Cleanup(func() { toolchain.Folders = folders })
}

func expect(t *testing.T, r *Report, parts ...string) {
	t.Helper()
	var lines []string
	for _, check := range append(r.Parts, r.Uses...) {
		lines = append(lines, map[bool]string{true: "+", false: "-"}[check.OK]+check.Name+": "+check.Detail)
	}
	for _, remedy := range r.Remedies {
		lines = append(lines, remedy.Why, "$ "+remedy.Command)
	}
	text := strings.Join(lines, "\n")
	for _, part := range parts {
		if unwanted, negated := strings.CutPrefix(part, "not "); strings.Contains(text, unwanted) == negated {
			t.Errorf("want %s in\n%s", part, text)
		}
	}
}

func TestCompilerAdvice(t *testing.T) {
	const old, apple, recent = "Debian clang version 14.0.6", "Apple clang version 17.0.0", "clang version 19.1.7"
	for _, test := range []struct {
		kind  Kind
		tools map[string]string
		want  []string
	}{
		{Debian, map[string]string{"clang": old}, []string{"version 14.0.6, and 16", "-nvcc: not installed", "$ sudo apt install clang-19", "+The course"}},
		{Ubuntu, map[string]string{"clang": old, "clang-17": "clang version 17.0.1", "clang-19": recent}, []string{"+clang: 19.1.7", "it broke", "C++ library"}},
		{MacOS, map[string]string{"clang": apple}, []string{"Apple's own clang", "$ brew install llvm", "-Your kernels"}},
		{MacOS, map[string]string{"clang": recent}, []string{"$ xcode-select --install"}},
		{Fedora, map[string]string{"nvcc": "release 13.0, V13.0.88"}, []string{"+nvcc: 13.0.88", "-Whole programs", "--compiler clang", "$ sudo dnf"}},
		{Arch, nil, []string{"$ sudo pacman -S clang"}},
		{Windows, nil, []string{"$ wsl --install", "-Whole programs: they need WSL", "-MPI programs: they need WSL", "-Running on a GPU: it needs WSL"}},
		{"", nil, []string{"install clang 16 or newer"}},
	} {
		t.Run(string(test.kind), func(t *testing.T) {
			t.Setenv("CUDA_VISIBLE_DEVICES", "-1")
			onlyTools(t, test.tools)
			expect(t, Examine(t.Context(), System{Kind: test.kind}, ""), test.want...)
		})
	}
}

func TestCardAdvice(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds six fake drivers")
	}
	withCard := System{Kind: Ubuntu, HasCard: true, BackEnd: true}
	for _, test := range []struct {
		driver gputest.Driver
		system System
		want   []string
	}{
		{gputest.Working, withCard, []string{"+GPU", "+Driver: supports CUDA 12.4", "+Running on a GPU", "not ubuntu-drivers"}},
		{gputest.OldDriver, withCard, []string{"too old", "-Benchmarks", "$ sudo ubuntu-drivers install"}},
		{gputest.OldCard, withCard, []string{"-GPU", "not ubuntu-drivers"}},
		{gputest.NoCard, System{Kind: Ubuntu, BackEnd: true}, []string{"sees no card", "not ubuntu-drivers"}},
		{gputest.NoCard, System{Kind: Ubuntu, BackEnd: true, WSL: true}, []string{"driver in Windows", "not ubuntu-drivers"}},
		{gputest.NoCard, System{Kind: Ubuntu, HasCard: true}, []string{"no GPU back end", "$ CGO_ENABLED=1"}},
	} {
		t.Run(string(test.driver), func(t *testing.T) {
			gputest.Use(t, test.driver)
			onlyTools(t, nil)
			expect(t, Examine(t.Context(), test.system, ""), test.want...)
		})
	}
}

func TestARealCompilerWorks(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a compiler")
	}
	c, err := toolchain.Choice("").Find(t.Context())
	if err != nil {
		t.Skip(err)
	}
	expect(t, Examine(t.Context(), System{Kind: Debian}, ""), "+Your kernels and exercises: with "+c.String(), "+Whole programs", "not apt install clang")
}

func TestUbuntu2204NeedsAnotherRepository(t *testing.T) {
	onlyTools(t, nil)
	expect(t, Examine(t.Context(), System{Kind: Ubuntu, Release: "jammy"}, ""), "apt.llvm.org")
	expect(t, Examine(t.Context(), System{Kind: Ubuntu, Release: "noble"}, ""), "not apt.llvm.org")
}

func TestMPIIsTried(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs MPI")
	}
	_, noCompiler := toolchain.Choice("").Find(t.Context())
	_, noOpenMPI := exec.LookPath("mpicc.openmpi")
	_, noMPICH := exec.LookPath("mpirun.mpich")
	if err := errors.Join(noCompiler, noOpenMPI, noMPICH); err != nil {
		t.Skip(err)
	}
	for _, test := range []struct {
		mpicc, mpirun string
		want          []string
	}{
		{"mpicc.openmpi", "mpirun.openmpi", []string{"+MPI programs", "not install openmpi"}},
		{"mpicc.mpich", "mpirun.openmpi", []string{"-MPI programs", "of the same MPI"}},
		{"absent", "absent", []string{"-MPI programs: they need mpicc", "$ " + aptMPI}},
	} {
		t.Setenv("MPICC", test.mpicc)
		t.Setenv("MPIRUN", test.mpirun)
		expect(t, Examine(t.Context(), System{Kind: Debian}, ""), test.want...)
	}
}

func TestOpenMPAdvice(t *testing.T) {
	clang, nvcc := compilerProbe{compiler: &toolchain.Compiler{Family: toolchain.Clang, Version: "17.0.6"}}, compilerProbe{compiler: &toolchain.Compiler{Family: toolchain.NVCC}}
	on := func(kind Kind, tried compilerProbe) *Report {
		system := System{Kind: kind}
		return &Report{Uses: tried.uses(system), Remedies: system.remedies(cardState{}, tried)}
	}
	expect(t, on(Debian, clang), "OpenMP gets one thread", "$ sudo apt install libomp-17-dev")
	expect(t, on("", clang), "install clang's OpenMP library")
	expect(t, on(Debian, nvcc), "not OpenMP")
}

func TestOpenCLDriverThatAborts(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs OpenCL")
	}
	const pocl = "/etc/OpenCL/vendors/pocl.icd"
	if _, err := os.Stat(pocl); err != nil || !gpu.Built {
		t.Skip("it needs PoCL, and cgo")
	}
	t.Setenv("OCL_ICD_VENDORS", pocl)
	expect(t, &Report{Uses: []Check{tryOpenCL(t.Context())}}, "+OpenCL kernels: on ")
	t.Setenv("POCL_CACHE_DIR", t.TempDir())
	t.Setenv("PATH", t.TempDir()) // PoCL aborts when it finds no linker
	expect(t, &Report{Uses: []Check{tryOpenCL(t.Context())}}, "-OpenCL kernels", "driver crashed", "ld")
}
