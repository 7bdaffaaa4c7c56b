package mpi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"warpstep/kernels/gpu/isolate"
	"warpstep/kernels/launch"
	"warpstep/kernels/program"
	"warpstep/kernels/toolchain"
	"warpstep/sim/finding"
)

func TestMain(m *testing.M) {
	isolate.Main()
	Main()
	os.Exit(m.Run())
}

const ring = "testdata/ring.cu"

// eachMPI runs a test on both of Debian's.
func eachMPI(t *testing.T, test func(*testing.T)) {
	t.Helper()
	for _, name := range []string{"openmpi", "mpich"} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("MPICC", "mpicc."+name)
			t.Setenv("MPIRUN", "mpirun."+name)
			test(t)
		})
	}
}

// watched is output that calls a function once every rank has printed its processes.
type watched struct {
	text    bytes.Buffer
	started func()
}

var pidLine = regexp.MustCompile(`pid (\d+)`)

func (w *watched) Write(p []byte) (int, error) {
	if w.text.Write(p); w.started != nil && len(pidLine.FindAll(w.text.Bytes(), -1)) == 6 {
		w.started()
	}
	return len(p), nil
}

// runRing uses three ranks, and requires that none of their processes is left.
func runRing(ctx context.Context, t *testing.T, out *watched, mistake string, idleTimeout time.Duration) (*launch.Report, error) {
	t.Helper()
	if testing.Short() {
		t.Skip("it builds a program")
	}
	job := Job{Request: toolchain.ProgramRequest{Files: []string{ring}}, Ranks: 3, On: launch.Sim, IdleTimeout: idleTimeout}
	r, err := Run(ctx, job, program.Options{Args: []string{mistake}, Predict: true, Stdout: out, Stderr: out})
	if errors.Is(err, ErrNoMPI) || errors.Is(err, toolchain.ErrNoCompiler) {
		t.Skip(err)
	}
	pids := pidLine.FindAllStringSubmatch(out.text.String(), -1)
	if len(pids) == 0 {
		t.Fatalf("nothing ran: %v\n%s", err, &out.text)
	}
	for _, pid := range pids {
		if command, _ := os.ReadFile("/proc/" + pid[1] + "/cmdline"); len(command) > 0 { // a dying process has none
			t.Errorf("left behind: %q", command)
		}
	}
	return r, err
}

func TestListsWhatTheRanksSent(t *testing.T) {
	eachMPI(t, func(t *testing.T) {
		t.Helper()
		var out watched
		r, err := runRing(t.Context(), t, &out, "status", 0)
		if err != nil || !strings.Contains(out.text.String(), "rank 0 got 2") {
			t.Fatal(err, &out.text)
		}
		var sent []string
		for _, m := range r.Messages {
			sent = append(sent, fmt.Sprintf("%d %s %d>%d %d", m.Order, m.Call, m.From, m.To, m.Bytes))
		}
		want := []string{
			"2 MPI_Sendrecv_replace 0>1 4", "2 MPI_Sendrecv_replace 1>2 4", "2 MPI_Sendrecv_replace 2>0 4",
			"4 MPI_Bcast 2>1 16", "4 MPI_Bcast 2>0 16",
		}
		if !slices.Equal(sent, want) || !slices.Contains(r.Links, launch.Link{From: 2, To: 0, Messages: 2, Bytes: 20}) {
			t.Errorf("sent %q, in all %v", sent, r.Links)
		}
		if len(r.Launches) != 3 || *r.Launches[2].Rank != 2 || len(r.Findings) > 0 || r.Verdict != launch.Fail || *r.ExitStatus != 5 {
			t.Errorf("%+v", r)
		}
	})
}

// Rank 0 waits at a barrier for rank 1's kernel, which takes the simulator far longer than it is predicted to.
func TestABarrierTakesThePredictedTimeOfTheLastRank(t *testing.T) {
	eachMPI(t, func(t *testing.T) {
		t.Helper()
		var out watched
		r, err := runRing(t.Context(), t, &out, "timed", 0)
		if err != nil {
			t.Fatal(err, &out.text)
		}
		slow := r.Launches[slices.IndexFunc(r.Launches, func(l launch.Launch) bool { return l.Kernel == "iterate" })]
		want := slow.Predicted.Milliseconds
		// The system may interrupt a try.
		if !slices.ContainsFunc(regexp.MustCompile(`waited (\S+) ms`).FindAllStringSubmatch(out.text.String(), -1), func(m []string) bool {
			waited, _ := strconv.ParseFloat(m[1], 64)
			return math.Abs(waited-want) < 0.05*want
		}) {
			t.Errorf("the kernel is predicted to take %v ms, but:\n%s", want, &out.text)
		}
	})
}

func TestMistakesEndTheRunWithOneFinding(t *testing.T) {
	eachMPI(t, func(t *testing.T) {
		t.Helper()
		for _, c := range []struct {
			mistake     string
			kind        finding.Kind
			ranks       []int
			says        string
			hasLine     bool // the one whose comment names the mistake
			idleTimeout time.Duration
		}{
			{"stray", finding.OutOfBounds, []int{1, 2}, "numbers", true, 0},
			{"crash", finding.Crash, []int{1}, "SIGSEGV", true, 0},
			{"early", finding.Crash, []int{1}, "SIGABRT", true, 0},
			{"abort", finding.Crash, []int{1}, "MPI_Abort with code 7", true, 0},
			{"misuse", finding.API, []int{1}, "MPI_Send failed", true, 0},
			{"exit", finding.API, []int{1}, "without calling MPI_Finalize", false, 0},
			{"killed", finding.Crash, []int{1}, "SIGKILL", false, 0},
			{"lost", finding.Crash, []int{1}, "without a report", false, 0},
			{"deadlock", finding.Limit, nil, "Deadlock", true, 3 * time.Second},
			{"spin", finding.Limit, nil, "Rank 1: in host code", false, 3 * time.Second},
		} {
			t.Run(c.mistake, func(t *testing.T) {
				var out watched
				r, err := runRing(t.Context(), t, &out, c.mistake, c.idleTimeout)
				if err != nil {
					t.Fatal(err, &out.text)
				}
				if len(r.Findings) != 1 || r.Verdict != launch.Fail {
					t.Fatalf("%s: %+v\n%s", r.Verdict, r.Findings, &out.text)
				}
				f := r.Findings[0]
				// MPICH's launcher kills every rank once one is lost.
				onRanks := slices.Equal(f.Ranks, c.ranks) || c.mistake == "lost" && slices.Contains(f.Ranks, 1)
				if f.Kind != c.kind || !onRanks || !strings.Contains(f.Message, c.says) || c.hasLine && !strings.HasSuffix(r.Target.Line(f.Position), c.mistake) {
					t.Errorf("%+v", f)
				}
			})
		}
	})
}

func TestAnInterruptLeavesNoProcess(t *testing.T) {
	eachMPI(t, func(t *testing.T) {
		t.Helper()
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		if _, err := runRing(ctx, t, &watched{started: interrupt}, "spin", 0); !errors.Is(err, context.Canceled) {
			t.Error(err)
		}
	})
}
