package panels

import (
	"context"
	_ "embed" // for the lesson
	"errors"

	"golang.org/x/sync/errgroup"

	"warpstep/kernels/builtin"
	"warpstep/kernels/gpu/stream"
	"warpstep/kernels/hetero/host"
	"warpstep/kernels/hetero/hybrid"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem/gemm"
	"warpstep/kernels/program/mpi/standin"
	"warpstep/sim/card"
)

// Source is the text of the loop that each rank runs.
//
//go:embed rank.go
var Source string

// Simulated needs neither a compiler nor MPI. Each rank is a goroutine with a
// simulator of its own, and touches no block but its own and the panels that it is sent.
func Simulated(ctx context.Context, size gemm.Size, ranks int) (*Exchange, error) {
	e, steps, err := newExchange(size, ranks)
	if err != nil {
		return nil, err
	}
	problem, err := host.NewProblem[float64](ctx, size, 0, host.Pageable)
	if err != nil {
		return nil, err
	}
	w := &world{e, steps, problem.Product, standin.NewRouter(ranks), make([][]launch.Message, ranks)}
	err = problem.Verify(ctx, "the ranks", func() error {
		var group errgroup.Group
		for rank := range ranks {
			group.Go(func() error { return w.runRank(ctx, rank) })
		}
		return group.Wait()
	})
	if err != nil {
		return nil, err
	}
	return Of(size.Generic(), "simulated ranks, without MPI", w.sent)
}

type world struct {
	*Exchange
	steps []step
	whole host.Product[float64]
	post  *standin.Router
	sent  [][]launch.Message // by sender
}

func (w *world) runRank(ctx context.Context, rank int) (err error) {
	defer w.post.Leave()
	d := stream.Simulate(ctx, card.H100())
	defer d.Close()
	kernel, _ := builtin.Lookup("bank-padded") // the tiled kernel in FP64
	c := w.Grid.Block(rank, w.Size.M, w.Size.N)
	team, err := hybrid.Open(d, kernel, host.Shape[float64](gemm.Size{M: c.Rows, N: c.Columns, K: w.Size.K}), 1)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, team.Close()) }()

	return w.multiply(rank, team)
}

// broadcast gives a rank its panel of A or of B. The owner sends it to all who need it too.
func (w *world) broadcast(s step, rank, which int, matrix host.Matrix[float64]) (host.Matrix[float64], error) {
	panel := w.panels(s, rank)[which]
	envelope := standin.Envelope{From: panel.Owner, Tag: which}
	if panel.Owner != rank {
		letter, err := w.post.Receive(rank, envelope)
		if err != nil {
			return host.Matrix[float64]{}, err
		}
		return host.Dense(host.Values[float64](letter.Data), panel.Rows, panel.Columns), nil
	}
	var packed []float64
	for i := range panel.Rows {
		packed = append(packed, matrix.Row(panel.Row + i)[panel.Column:][:panel.Columns]...)
	}
	for to := range w.sent {
		if data := host.Bytes(packed); to != rank && w.panels(s, to)[which] == panel {
			w.post.Send(to, standin.Message{Envelope: envelope, Data: data})
			w.sent[rank] = append(w.sent[rank], launch.Message{From: rank, To: to, Bytes: len(data)})
		}
	}
	return host.Dense(packed, panel.Rows, panel.Columns), nil
}
