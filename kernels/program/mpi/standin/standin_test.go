package standin

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"warpstep/kernels/launch"
	"warpstep/kernels/program"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/toolchain"
	"warpstep/sim"
	"warpstep/sim/card"
)

func TestMain(m *testing.M) {
	mpi.Main()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAgreesWithRealMPI(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds a program")
	}
	const ranks = 6
	dir := t.TempDir()
	// printed gives the lines that all ranks wrote, in order.
	printed := func(run func(program.Options)) []string {
		out := must(os.OpenFile(filepath.Join(t.TempDir(), "out"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600))
		defer out.Close()
		run(program.Options{Stdout: out})
		return slices.Sorted(strings.Lines(string(must(os.ReadFile(out.Name())))))
	}
	req := toolchain.ProgramRequest{Files: []string{"testdata/tour.cu"}}
	want := printed(func(options program.Options) {
		r, err := mpi.Run(t.Context(), mpi.Job{Request: req, Ranks: ranks, On: launch.Sim}, options)
		if errors.Is(err, mpi.ErrNoMPI) || errors.Is(err, toolchain.ErrNoCompiler) {
			t.Skip(err)
		} else if err != nil || len(r.Findings) > 0 || *r.ExitStatus != 0 {
			t.Fatal(err, r)
		}
	})
	got := printed(func(options program.Options) {
		if err := os.WriteFile(filepath.Join(dir, "mpi.h"), []byte(Header), 0o600); err != nil {
			t.Fatal(err)
		}
		req.Includes, req.Runtime = []string{dir}, Runtime()
		var all []Rank
		for range ranks {
			all = append(all, Rank{sim.New(card.H100()), options})
		}
		must(Run(t.Context(), must(program.Build(t.Context(), must(toolchain.Choice("").Find(t.Context())), req, nil)), all))
	})
	if len(want) < 10*ranks || !slices.Equal(got, want) {
		t.Errorf("the stand-in gives\n%s\nand MPI\n%s", got, want)
	}
}

func TestWaitingForARankThatLeftIsADeadlock(t *testing.T) {
	router := NewRouter(2)
	go func() {
		router.Send(0, Message{Envelope: Envelope{From: 1, Tag: 7}})
		router.Leave()
	}()
	if m, err := router.Receive(0, Envelope{From: Any, Tag: Any}); err != nil || m.Tag != 7 {
		t.Fatal(m, err)
	}
	if _, err := router.Receive(0, Envelope{From: 1}); !errors.Is(err, ErrDeadlock) {
		t.Error(err)
	}
}
