// Package mpi runs a whole program on several ranks of a real MPI. Each rank is
// a warpstep process with a device of its own, whose child is the program. The
// ranks tell a coordinator how they are doing, and it ends a run that cannot go on and
// merges their reports.
package mpi

import (
	"cmp"
	"context"
	_ "embed" // for the wrappers
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"warpstep/kernels/launch"
	"warpstep/kernels/program"
	"warpstep/kernels/run/load"
	"warpstep/kernels/scratch"
	"warpstep/kernels/toolchain"
	"warpstep/sim/card"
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

// environmentInt is the first of the variables that holds a number, or 0.
func environmentInt(names ...string) int {
	for _, name := range names {
		if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
			return n
		}
	}
	return 0
}

// Launched is how many ranks mpirun or srun started along with this process, or 0.
// Each list of variables has Open MPI's, MPICH's and Slurm's.
func Launched() int {
	return environmentInt("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
}

func launchedRank() int { return environmentInt("OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID") }

// chooseGPU assigns a host's GPUs to its ranks round-robin. It must come before a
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
	return os.Setenv(variable, cards[environmentInt("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID")%len(cards)])
}

// MaxRanks is the most that Run starts on this machine.
const MaxRanks = 64

// Job is a program, and how to run it.
type Job struct {
	Request     toolchain.ProgramRequest
	Ranks       int // for Run to start
	On          launch.On
	Card        card.Profile
	Compiler    toolchain.Choice
	IdleTimeout time.Duration // DefaultIdleTimeout when 0
}

// rankVariable holds a rank's configuration, and so marks a process as one of Run's ranks.
const rankVariable = "WARPSTEP_RANK"

type rankConfig struct {
	Job
	Args        []string
	Sample      bool
	Predict     bool
	Coordinator string
}

// Run builds the program and starts its ranks with mpirun. Of the options it takes
// the arguments, the streams, Sample and Predict. One that does not compile gives a *load.RejectedError.
func Run(ctx context.Context, job Job, options program.Options) (*launch.Report, error) {
	if job.Ranks < 1 || job.Ranks > MaxRanks {
		return nil, fmt.Errorf("the ranks must number from 1 to %d", MaxRanks)
	}
	built, err := job.build(ctx) // the ranks then find it in the cache
	if err != nil {
		return nil, err
	}
	h, err := listen(ctx, job.Ranks, true)
	if err != nil {
		return nil, err
	}
	defer h.close()
	dir, remove, err := scratch.Folder()
	if err != nil {
		return nil, err
	}
	defer remove()

	launcherCtx, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	cmd, err := mpirun(launcherCtx, rankConfig{job, options.Args, options.Sample, options.Predict, h.address}, dir)
	if err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = options.Stdin, options.Stdout, options.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	gone := make(chan struct{})
	go func() { err = cmd.Wait(); close(gone) }()
	states := h.watch(ctx, job.IdleTimeout, gone)
	h.close()
	defer time.AfterFunc(stopTimeout, end).Stop()
	switch <-gone; {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !slices.ContainsFunc(states, func(s state) bool { return s.conn != nil }):
		return nil, errors.Join(errors.New("mpirun started no rank"), err)
	}
	return merge(built, states)
}

func (job Job) build(ctx context.Context) (*load.Program, error) {
	compiler, err := job.Compiler.Find(ctx)
	if err != nil {
		return nil, err
	}
	return Build(ctx, compiler, job.Request)
}

// mpirun prepares the launcher, with only those flags that Open MPI and MPICH share.
func mpirun(ctx context.Context, o rankConfig, temporary string) (*exec.Cmd, error) {
	path, err := tool("mpirun")
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	ranks := strconv.Itoa(o.Ranks)
	cmd := exec.CommandContext(ctx, path, "-n", ranks, "--host", "localhost:"+ranks, "--bind-to", "none", self)
	// Only mpirun can end all that it started, so it is asked before it is killed.
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stopTimeout
	// The user's own settings come later, and so win.
	cmd.Env = slices.Concat(singleHostSettings(o.Ranks), os.Environ(), []string{"TMPDIR=" + temporary, rankVariable + "=" + string(encoded)})
	return cmd, nil
}

// singleHostSettings are the settings for ranks that share one, and may outnumber its cores.
func singleHostSettings(ranks int) []string {
	return []string{
		fmt.Sprint("OMP_NUM_THREADS=", max(1, runtime.GOMAXPROCS(0)/ranks)),
		"OMPI_MCA_mpi_yield_when_idle=1", "OMPI_MCA_rmaps_base_oversubscribe=1",
		"OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "UCX_TLS=self,sm", // shared memory, and no network
		"OMPI_MCA_btl_vader_single_copy_mechanism=none",                // containers forbid the others
		"OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1", // as in a container or a notebook
		"OMPI_MCA_orte_allowed_exit_without_sync=1", // our report says so instead
	}
}

// Main returns at once, unless Run started this process as a rank. main, and any
// TestMain that calls Run, must call it first, after isolate.Main.
func Main() {
	encoded, isRank := os.LookupEnv(rankVariable)
	if !isRank {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var o rankConfig
	err := errors.Join(json.Unmarshal([]byte(encoded), &o), os.Unsetenv(rankVariable))
	if err == nil {
		err = runRank(ctx, o.Coordinator, o.Job, program.Options{Args: o.Args, Sample: o.Sample, Predict: o.Predict, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, nil)
	}
	if stop(); err != nil && !errors.Is(err, ErrUnfinished) { // Run has the report, and mpirun need add nothing
		fmt.Fprintln(os.Stderr, "warpstep:", err)
		os.Exit(1)
	}
	os.Exit(0)
}
