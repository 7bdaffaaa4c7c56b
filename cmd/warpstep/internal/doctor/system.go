package doctor

import (
	"cmp"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"warpstep/kernels/gpu"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/toolchain"
)

// Kind is a group of systems that install things alike.
type Kind string

// The kinds. Those of Linux are spelled as in os-release.
const (
	Ubuntu  Kind = "ubuntu"
	Debian  Kind = "debian"
	Fedora  Kind = "fedora"
	Arch    Kind = "arch"
	MacOS   Kind = "darwin"
	Windows Kind = "windows"
)

// System is the computer that advice is for.
type System struct {
	Name    string
	Kind    Kind   // empty if it is none that we know
	Release string // of Ubuntu, by its code name
	WSL     bool
	HasCard bool // an NVIDIA card is plugged in, with a driver or without
	BackEnd bool // this build can reach a GPU
}

var releaseField = regexp.MustCompile(`(?m)^(\w+)=["']?([^"'\r\n]*)`)

// Identify recognizes a system by Go's name for it, and the files under its root.
func Identify(goos string, root fs.FS) System {
	s := System{Name: goos, BackEnd: gpu.Built}
	if name, known := map[Kind]string{MacOS: "macOS", Windows: "Windows"}[Kind(goos)]; known {
		s.Name, s.Kind = name, Kind(goos)
		return s
	}
	read := func(name string) string {
		text, _ := fs.ReadFile(root, name) // a missing file says nothing
		return string(text)
	}
	fields := map[string]string{}
	for _, m := range releaseField.FindAllStringSubmatch(read("etc/os-release"), -1) {
		fields[m[1]] = m[2]
	}
	s.Name = cmp.Or(fields["PRETTY_NAME"], s.Name)
	s.Release = fields["UBUNTU_CODENAME"]
	for id := range strings.FieldsSeq(fields["ID"] + " " + fields["ID_LIKE"]) {
		if _, known := commands[Kind(id)]; known && s.Kind == "" {
			s.Kind = Kind(id)
		}
	}
	if s.WSL = strings.Contains(strings.ToLower(read("proc/sys/kernel/osrelease")), "microsoft"); s.WSL {
		s.Name += ", under WSL"
	}
	const nvidia, display = "0x10de", "0x03" // PCI's vendor and class
	devices, _ := fs.Glob(root, "sys/bus/pci/devices/*")
	s.HasCard = slices.ContainsFunc(devices, func(dir string) bool {
		return strings.HasPrefix(read(dir+"/vendor"), nvidia) && strings.HasPrefix(read(dir+"/class"), display)
	})
	return s
}

const (
	aptClang = "sudo apt install clang-19 libomp-19-dev g++" // Debian 12's plain clang is too old
	aptMPI   = "sudo apt install openmpi-bin libopenmpi-dev"
)

// Debian's driver and Fedora's come from repositories that must be added first.
var commands = map[Kind]struct{ clang, mpi, driver, cublas string }{
	Ubuntu: {aptClang, aptMPI, "sudo ubuntu-drivers install", "sudo apt install nvidia-cuda-dev"},
	Debian: {clang: aptClang, mpi: aptMPI},
	Fedora: {clang: "sudo dnf install clang libomp-devel gcc-c++", mpi: "sudo dnf install openmpi-devel && . /etc/profile.d/modules.sh && module load mpi"},
	Arch:   {"sudo pacman -S clang openmp gcc", "sudo pacman -S openmpi", "sudo pacman -S nvidia-open", "sudo pacman -S cuda"},
	MacOS:  {clang: "brew install llvm", mpi: "brew install open-mpi"},
}

func (s System) remedies(card cardState, t compilerProbe) []Remedy {
	if s.Kind == Windows {
		return []Remedy{{"On Windows, your own files, whole programs and the GPU need WSL. Install it, then use warpstep's Linux build inside it.", "wsl --install"}}
	}
	return slices.DeleteFunc([]Remedy{s.compilerRemedy(t), s.openMPRemedy(t), s.mpiRemedy(t), s.cardRemedy(card)}, func(r Remedy) bool { return r.Why == "" })
}

func (s System) compilerRemedy(t compilerProbe) Remedy {
	r := Remedy{"To compile your own files, install clang 16 or newer. CUDA is not needed.", commands[s.Kind].clang}
	switch {
	case t.kernelErr == nil && t.programErr == nil:
		return Remedy{}
	case t.compiler == nil:
	case t.compiler.Family == toolchain.NVCC:
		r.Why = "nvcc is installed, but does not work. clang can take its place, with --compiler clang or " + toolchain.ChoiceVariable + "=clang."
	case s.Kind == MacOS:
		return Remedy{"clang needs Apple's headers and linker.", "xcode-select --install"}
	default:
		r.Why = "clang needs the C++ library's headers, and a linker."
	}
	if s.Release == "jammy" {
		r.Why += " Ubuntu 22.04's own clang is too old, so first add the repository at apt.llvm.org."
	}
	return r
}

func (s System) openMPRemedy(t compilerProbe) Remedy {
	if !t.lacksOpenMP() {
		return Remedy{}
	}
	major, _, _ := strings.Cut(t.compiler.Version, ".")
	apt := "sudo apt install libomp-" + major + "-dev" // each clang has its own
	return Remedy{
		"To run OpenMP's loops on several threads, install clang's OpenMP library. Nothing else needs it.",
		map[Kind]string{Ubuntu: apt, Debian: apt, Fedora: "sudo dnf install libomp-devel", Arch: "sudo pacman -S openmp"}[s.Kind],
	}
}

func (s System) mpiRemedy(t compilerProbe) Remedy {
	if !errors.Is(t.mpiErr, mpi.ErrNoMPI) {
		return Remedy{}
	}
	return Remedy{"To run programs on several ranks, install Open MPI or MPICH. Nothing else needs it.", commands[s.Kind].mpi}
}

func (s System) cardRemedy(card cardState) Remedy {
	driverHelps := errors.Is(card.err, gpu.ErrOldDriver) || errors.Is(card.err, gpu.ErrNoGPU) && s.HasCard
	switch {
	case !s.BackEnd && (s.HasCard || s.WSL):
		return Remedy{"This build has no GPU back end. To use an NVIDIA card, build warpstep with cgo, in its source folder.", "CGO_ENABLED=1 go install ./cmd/warpstep"}
	case s.WSL && (driverHelps || errors.Is(card.err, gpu.ErrNoGPU)):
		return Remedy{Why: "If you have an NVIDIA card, install its newest driver in Windows, from nvidia.com/drivers. Install none inside WSL."}
	case driverHelps:
		return Remedy{"To use the NVIDIA card, install driver 550 or newer, and restart. Instructions are at docs.nvidia.com/cuda.", commands[s.Kind].driver}
	case card.err == nil && card.cublasErr != nil:
		return Remedy{"To compare kernels with cuBLAS, install it.", cmp.Or(commands[s.Kind].cublas,
			"python3 -m venv ~/cublas && . ~/cublas/bin/activate && pip install nvidia-cublas-cu12")}
	}
	return Remedy{}
}
