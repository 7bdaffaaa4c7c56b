// Package mpi runs a whole program on several ranks of a real MPI. Each rank is
// a warpstep process with a device of its own, whose child is the program. The
// ranks tell a hub how they are doing, and it ends a run that cannot go on and
// merges their reports.
package mpi

import (
	"cmp"
	"context"
	_ "embed" // for the wrappers
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"warpstep/kernels/program"
	"warpstep/kernels/run/load"
	"warpstep/kernels/toolchain"
)

// ErrNoMPI is wrapped when mpicc or mpirun is missing.
var ErrNoMPI = errors.New("MPI is not installed")

// tool finds mpicc or mpirun, or whatever the variable of that name chooses.
func tool(name string) (string, error) {
	path, err := exec.LookPath(cmp.Or(os.Getenv(strings.ToUpper(name)), name))
	if err != nil {
		return "", fmt.Errorf("%w (%w). On Debian or Ubuntu: sudo apt install openmpi-bin libopenmpi-dev", ErrNoMPI, err)
	}
	return path, nil
}

//go:embed runtime/profile.cpp
var profileSource string

// withoutCXX leaves out MPI's C++ bindings, which the standard has dropped and which need a library of their own.
var withoutCXX = []string{"OMPI_SKIP_MPICXX", "MPICH_SKIP_MPICXX"}

// Build is program.Build, with MPI.
func Build(ctx context.Context, compiler *toolchain.Compiler, req toolchain.ProgramRequest) (*load.Program, error) {
	mpicc, err := tool("mpicc")
	if err != nil {
		return nil, err
	}
	shown, err := exec.CommandContext(ctx, mpicc, "-show").Output()
	if err != nil {
		return nil, fmt.Errorf("%s -show: %w", mpicc, err)
	}
	if req.Library = library(strings.Fields(string(shown))); len(req.Library.Files) == 0 {
		return nil, fmt.Errorf("%s -show names no shared library that can be found: %s", mpicc, shown)
	}
	req.Runtime, req.Defines = profileSource, slices.Concat(req.Defines, withoutCXX)
	return program.Build(ctx, compiler, req, nil)
}

// library reads the command that mpicc would run.
func library(words []string) (l toolchain.Library) {
	after := func(flag string) (values []string) {
		for _, word := range words {
			if value, ok := strings.CutPrefix(word, flag); ok {
				values = append(values, value)
			}
		}
		return values
	}
	extension := ".so"
	if runtime.GOOS == "darwin" {
		extension = ".dylib"
	}
	for _, name := range after("-l") {
		for _, dir := range after("-L") {
			if file, err := filepath.EvalSymlinks(filepath.Join(dir, "lib"+name+extension)); err == nil {
				l.Files = append(l.Files, file)
				break
			}
		}
	}
	l.Includes = after("-I")
	return l
}

// setting is the first of the variables that holds a number, or 0.
func setting(names ...string) int {
	for _, name := range names {
		if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
			return n
		}
	}
	return 0
}

// Launched is how many ranks mpirun or srun started along with this process, or 0.
// Each list of variables has Open MPI's, MPICH's and Slurm's.
func Launched() int { return setting("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS") }

func launchedRank() int { return setting("OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID") }

// chooseGPU deals a host's GPUs out to its ranks in turn. It must come before a
// rank opens its device.
func chooseGPU(ctx context.Context) error {
	const variable = "CUDA_VISIBLE_DEVICES"
	visible, set := os.LookupEnv(variable)
	cards := strings.Split(visible, ",")
	if !set {
		listed, _ := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader").Output()
		cards = slices.DeleteFunc(strings.Fields(string(listed)), func(word string) bool { return !strings.HasPrefix(word, "GPU-") })
	}
	if len(cards) < 2 {
		return nil
	}
	return os.Setenv(variable, cards[setting("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID")%len(cards)])
}
