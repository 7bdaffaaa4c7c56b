package mpi

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"warpstep/kernels/launch"
	"warpstep/kernels/program"
	"warpstep/kernels/run/load"
	"warpstep/kernels/toolchain"
	"warpstep/sim/finding"
)

// rank is this process's part in a run.
type rank struct {
	ctx         context.Context // the process's, which a rank does not outlive
	stop        context.CancelCauseFunc
	idleTimeout time.Duration
	activity    atomic.Int64

	mu    sync.Mutex // for state, and for writing to the connection
	state state
	final finalReport

	launcher    *os.File
	conn        net.Conn
	released    chan struct{} // closed once the coordinator has let go of the connection
	coordinator *coordinator  // only rank 0 of another launcher's run has one
	gathered    chan []state
}

// ErrUnfinished is from a rank that did not finish with MPI, once rank 0 has said why.
// It must exit as a failure, since a launcher may take the first status that it sees.
var ErrUnfinished = errors.New("the rank did not finish")

// RunRank is one rank of a run that mpirun or srun started. Rank 0 hands the merged
// report to conclude, and so does any rank that ends before it has met the others.
// A program that does not compile gives a *load.RejectedError.
func RunRank(ctx context.Context, job Job, options program.Options, conclude func(*launch.Report) error) error {
	return runRank(ctx, "", job, options, conclude)
}

// runRank joins the coordinator at once if it has its address, and otherwise in MPI_Init.
func runRank(ctx context.Context, address string, job Job, options program.Options, conclude func(*launch.Report) error) error {
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(program.ErrStopped) })()
	r := &rank{ctx: ctx, stop: stop, idleTimeout: job.IdleTimeout, released: make(chan struct{}), gathered: make(chan []state, 1)}
	r.state.Rank = launchedRank()
	r.activity.Add(1)               // building is work too
	r.state.Host, _ = os.Hostname() // it is only a label here
	if err := r.join(address); err != nil {
		return err
	}
	built, report, err := r.execute(running, job, options)
	if r.conn == nil && r.coordinator != nil { // it could not even reach itself
		r.coordinator.close()
		r.coordinator = nil
	}
	if r.conn == nil && err != nil {
		return err
	}
	r.finish(report, err, errors.Is(context.Cause(running), program.ErrStopped))

	states := []state{r.state}
	switch {
	case r.coordinator != nil:
		// The others wait for this, since a launcher ends all once one has gone.
		defer r.coordinator.close()
		// A rank that is lost may be frozen, and is left for the launcher to kill.
		if states = <-r.gathered; !slices.ContainsFunc(states, func(s state) bool { return s.lost }) {
			r.finalizePMI()
		}
	case r.conn != nil:
		if <-r.released; r.state.failed() {
			r.finalizePMI()
			return ErrUnfinished
		}
		return nil
	}
	all, err := merge(built, states)
	if err != nil {
		return err
	}
	return conclude(all)
}

// finalizePMI tells MPICH's launcher, in the PMI protocol, what a failed rank's MPI_Finalize
// did not. Otherwise it kills all ranks as ours ends, and may then exit with 0.
func (r *rank) finalizePMI() {
	if _, isMPICH := os.LookupEnv("MPI_LOCALRANKID"); !isMPICH || r.launcher == nil || !r.state.failed() {
		return
	}
	answered := make(chan struct{})
	go func() { // if it has gone, nobody is left to tell
		defer close(answered)
		_, _ = r.launcher.WriteString("cmd=finalize\n")
		_, _ = bufio.NewReader(r.launcher).ReadString('\n')
	}()
	select {
	case <-answered:
	case <-time.After(gracePeriod):
	}
}

func (r *rank) finish(report *launch.Report, err error, stopped bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.final.Report, r.final.Stopped = report, stopped; err != nil && !stopped {
		r.final.Error = cmp.Or(r.final.Error, err.Error())
	}
	r.state.Final = &r.final
	r.sendState()
}

// sendState needs the lock. A connection that has broken is noticed by its reader.
func (r *rank) sendState() {
	if r.conn != nil {
		r.state.Activity = r.activity.Load()
		_ = json.NewEncoder(r.conn).Encode(r.state)
	}
}

func (r *rank) join(address string) (err error) {
	hostPort, token, given := strings.Cut(address, " ")
	if !given || r.conn != nil {
		return nil
	}
	if r.conn, err = (&net.Dialer{Timeout: connectTimeout}).DialContext(r.ctx, "tcp", hostPort); err != nil {
		return fmt.Errorf("rank %d cannot reach warpstep on rank 0, to report: %w", r.state.Rank, err)
	}
	_, err = r.conn.Write([]byte(token))
	go r.heartbeat()
	go func() {
		defer close(r.released)
		defer r.conn.Close()
		for commands, err := bufio.NewReader(r.conn), error(nil); err == nil; r.stop(program.ErrStopped) {
			_, err = commands.ReadByte()
		}
	}()
	return err
}

// heartbeat keeps the coordinator up to date until the end.
func (r *rank) heartbeat() {
	for ticks, ended := time.Tick(heartbeatInterval), false; !ended; <-ticks {
		r.mu.Lock()
		if ended = r.state.Final != nil; !ended {
			r.sendState()
		}
		r.mu.Unlock()
	}
}

// extension answers the calls of runtime/profile.cpp.
func (r *rank) extension() program.Extension {
	e := program.Extension{Activity: &r.activity, Calls: map[string]func(program.Call) uint64{}}
	for name, answer := range map[string]func(program.Call) error{
		"mpiWorld": r.world, "mpiJoin": r.joined, "mpiEnter": r.enter, "mpiLeave": r.leave,
		"mpiSent": r.sent, "mpiError": r.refused, "mpiAbort": r.aborted,
	} {
		e.Calls[name] = func(c program.Call) uint64 {
			r.mu.Lock()
			defer r.mu.Unlock()
			if err := answer(c); err != nil {
				r.final.Error = err.Error()
				r.stop(program.ErrStopped)
			}
			return 0
		}
	}
	// MPICH's launcher, and Slurm's with PMI-2, speak to MPI through a descriptor.
	// Our copy stays open, or a crash would have the launcher end all ranks before they report.
	if fd := environmentInt("PMI_FD"); fd > 0 {
		r.launcher = os.NewFile(uintptr(fd), "PMI")
		e.Inherit = map[string]*os.File{"PMI_FD": r.launcher}
	}
	return e
}

func (r *rank) world(c program.Call) (err error) {
	size, onThisHost := c.Int(1), c.Int(2)
	if size != Launched() {
		return fmt.Errorf("%d ranks were started, but MPI sees %d: the launcher and mpicc must be of the same MPI, which MPIRUN and MPICC can choose", Launched(), size)
	}
	r.state.Rank, r.state.Threaded = c.Int(0), c.Int(3) != 0
	if r.conn != nil || r.state.Rank != 0 {
		return nil
	}
	if r.coordinator, err = listen(r.ctx, size, onThisHost == size); err != nil {
		return err
	}
	go func() { r.gathered <- r.coordinator.watch(r.ctx, r.idleTimeout, nil) }()
	c.Write(4, []byte(r.coordinator.address))
	return nil
}

func (r *rank) joined(c program.Call) error {
	// "Open MPI v4.1.4, package: …", or "MPICH Version:\t4.0.2\n…"
	name, _, _ := strings.Cut(strings.ReplaceAll(string(c.Read(2)), ",", "\n"), "\n")
	r.final.MPI = strings.Join(strings.Fields(strings.Replace(name, "Version:", "", 1)), " ")
	return r.join(string(c.Read(0)))
}

func (r *rank) enter(c program.Call) error {
	r.state.In = &mpiCall{Call: string(c.Read(0)), Peer: c.Int(2), Position: c.Position()}
	r.final.Calls++
	return nil
}

func (r *rank) leave(program.Call) error {
	r.final.Finalized = r.final.Finalized || r.state.In != nil && r.state.In.Call == "MPI_Finalize"
	r.state.In = nil
	return nil
}

func (r *rank) sent(c program.Call) error {
	in := cmp.Or(r.state.In, new(mpiCall)) // another thread may have left its own call
	in.Bytes += c.Int(1)
	r.final.add(launch.Message{From: r.state.Rank, To: c.Int(0), Bytes: c.Int(1), Order: r.final.Calls, Call: in.Call, Position: in.Position})
	return nil
}

func (r *rank) refused(c program.Call) error {
	call := cmp.Or(r.state.In, &mpiCall{Call: "An MPI call"}).Call
	why, _, _ := strings.Cut(string(c.Read(0)), ", error stack")
	r.final.Fatal = &finding.Finding{
		Kind: finding.API, Position: c.Position(), Message: fmt.Sprintf("%s failed: %s.", call, why),
		Fix: "Check its ranks, counts and types, and those of the call that matches it.",
	}
	return nil
}

func (r *rank) aborted(c program.Call) error {
	r.final.Fatal = &finding.Finding{Kind: finding.Crash, Position: c.Position(), Message: fmt.Sprintf("The program called MPI_Abort with code %d.", c.Int(0))}
	return nil
}

// execute builds the program for this rank's device, and runs it once.
func (r *rank) execute(ctx context.Context, job Job, options program.Options) (built *load.Program, report *launch.Report, err error) {
	if err := chooseGPU(ctx); err != nil {
		return nil, nil, err
	}
	m, err := launch.OpenIsolated(ctx, job.On, job.Card)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	job.Request.Arch = toolchain.ArchFor(m.Properties())
	if built, err = job.build(ctx); err != nil {
		return nil, nil, err
	}
	r.activity.Add(1)
	options.Extension = r.extension()
	report, err = program.RunOn(ctx, built, m, options)
	if err == nil && options.Predict && report.Device == launch.Sim && Launched() > 1 {
		report.Note("The ranks' timers leave out the time inside MPI's calls, except that MPI_Barrier waits for the predicted arrival of the last rank.")
	}
	return built, report, err
}
