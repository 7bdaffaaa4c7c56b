package capstone

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"warpstep/kernels/gpu/isolate"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/program/mpi"
	"warpstep/kernels/toolchain"
	"warpstep/lessons/panels"
)

func TestMain(m *testing.M) {
	isolate.Main()
	mpi.Main()
	os.Exit(m.Run())
}

var primes = gemm.Size{M: 67, N: 101, K: 53}

// It runs on the GPU if there is one.
func TestTheCapstoneIsRightAndSendsWhatSimulatedRanksDo(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs MPI and a compiler")
	}
	for _, ranks := range []int{1, 4, 6} {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) {
			got, err := Runner{}.OnMPI(t.Context(), primes.Generic(), ranks, launch.Auto)
			if errors.Is(err, mpi.ErrNoMPI) || errors.Is(err, toolchain.ErrNoCompiler) {
				t.Skip(err)
			}
			want, simulatedErr := panels.Simulated(t.Context(), primes, ranks)
			if err := errors.Join(err, simulatedErr); err != nil {
				t.Fatal(err)
			}
			if t.Log(got.Origin); !slices.Equal(got.Transfers, want.Transfers) {
				t.Errorf("MPI sent\n%v\nand the simulated ranks\n%v", got.Transfers, want.Transfers)
			}
		})
	}
}
