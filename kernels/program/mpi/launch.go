package mpi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"warpstep/kernels/launch"
	"warpstep/kernels/program"
	"warpstep/kernels/run/load"
	"warpstep/kernels/scratch"
	"warpstep/kernels/toolchain"
	"warpstep/sim/card"
)

// MaxRanks is the most that Run starts on this machine.
const MaxRanks = 64

// Job is a program, and how to run it.
type Job struct {
	Request  toolchain.ProgramRequest
	Ranks    int // for Run to start
	On       launch.On
	Card     card.Profile
	Compiler toolchain.Choice
	Patience time.Duration // DefaultPatience when 0
}

// ordersVariable holds a rank's orders, and so marks a process as one of Run's ranks.
const ordersVariable = "WARPSTEP_RANK"

type orders struct {
	Job
	Args   []string
	Sample bool
	Hub    string
}

// Run builds the program and starts its ranks with mpirun. Of the options it takes
// the arguments, the streams and Sample. One that does not compile gives a *load.RejectedError.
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

	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	cmd, err := mpirun(life, orders{job, options.Args, options.Sample, h.address}, dir)
	if err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = options.Stdin, options.Stdout, options.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	gone := make(chan struct{})
	go func() { err = cmd.Wait(); close(gone) }()
	states := h.watch(ctx, job.Patience, gone)
	h.close()
	defer time.AfterFunc(stopTime, end).Stop()
	switch <-gone; {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !slices.ContainsFunc(states, func(s state) bool { return s.link != nil }):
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
func mpirun(ctx context.Context, o orders, temporary string) (*exec.Cmd, error) {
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
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, stopTime
	// The user's own settings come later, and so win.
	cmd.Env = slices.Concat(oneMachine(o.Ranks), os.Environ(), []string{"TMPDIR=" + temporary, ordersVariable + "=" + string(encoded)})
	return cmd, nil
}

// oneMachine are the settings for ranks that share one, and may outnumber its cores.
func oneMachine(ranks int) []string {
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
	encoded, isRank := os.LookupEnv(ordersVariable)
	if !isRank {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var o orders
	err := errors.Join(json.Unmarshal([]byte(encoded), &o), os.Unsetenv(ordersVariable))
	if err == nil {
		err = runRank(ctx, o.Hub, o.Job, program.Options{Args: o.Args, Sample: o.Sample, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}, nil)
	}
	if stop(); err != nil && !errors.Is(err, ErrUnfinished) { // Run has the report, and mpirun need add nothing
		fmt.Fprintln(os.Stderr, "warpstep:", err)
		os.Exit(1)
	}
	os.Exit(0)
}
