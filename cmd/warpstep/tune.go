package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/colorprofile"
	"github.com/spf13/cobra"

	"warpstep/kernels/builtin"
	"warpstep/kernels/launch"
	"warpstep/kernels/problem"
	"warpstep/kernels/run"
	"warpstep/kernels/run/report"
	"warpstep/kernels/run/tuning"
)

// tuner is the tune command.
type tuner struct {
	*environment
	sizes                  sizeList
	embedded, list, forget bool
	out                    output
	store                  tuning.Store
	saveErr                error // the first failure to remember a winner, which ends no search
}

// tuneResults is its JSON.
type tuneResults struct {
	Version  int           `json:"version"`
	Device   string        `json:"device"`
	Date     string        `json:"date"`
	Searches []*run.Search `json:"searches"`
}

func newTuneCommand(env *environment) *cobra.Command {
	t := tuner{environment: env, store: tuning.Default()}
	cmd := &cobra.Command{
		Use:   "tune [KERNEL...]",
		Short: "Search for a kernel's fastest tile on this GPU, and remember it",
		Long: "Search for a kernel's fastest tile on this GPU, and remember it.\n\n" +
			"Each candidate is verified and timed. The winner is used from then on at that\n" +
			"size, by run, bench and the lessons. With no KERNEL, pipelined is tuned.\n" +
			"These have variants: " + strings.Join(tunableNames(), ", ") + ".",
		Example: "  warpstep tune\n  warpstep tune mma --size 128x128x65536\n  warpstep tune --list",
		RunE: func(cmd *cobra.Command, names []string) error {
			chosen, err := tunables(names)
			if err == nil {
				t.sizes, err = t.sizes.of(builtin.Problems[0])
			}
			switch {
			case err != nil:
				return err
			case t.list || t.forget:
				return t.listOrForget(chosen)
			case len(chosen) == 0:
				chosen, _ = tunables([]string{"pipelined"})
			}
			return t.tuneAll(cmd.Context(), chosen)
		},
	}
	t.sizes.register(cmd)
	t.out.register(cmd)
	cmd.Flags().BoolVar(&t.embedded, "embedded", false, "try only the embedded variants, even if there is a compiler")
	cmd.Flags().BoolVar(&t.list, "list", false, "list the remembered winners, of these kernels and sizes or of all")
	cmd.Flags().BoolVar(&t.forget, "forget", false, "forget the winners that --list would show")
	for _, other := range []string{"embedded", "json"} {
		cmd.MarkFlagsMutuallyExclusive("list", "forget", other)
	}
	return cmd
}

func tunableNames() (names []string) {
	for _, g := range builtin.GEMMs() {
		if g.Tunable() {
			names = append(names, g.Name)
		}
	}
	return names
}

func tunables(names []string) (chosen []builtin.Generation, err error) {
	for _, name := range names {
		g, _ := builtin.Find(builtin.Spelling(name))
		if !g.Tunable() {
			return nil, fmt.Errorf("%q is no built-in kernel with variants; choose among %s", name, strings.Join(tunableNames(), ", "))
		}
		chosen = append(chosen, g)
	}
	return chosen, nil
}

// listOrForget lists or forgets winners.
func (t *tuner) listOrForget(chosen []builtin.Generation) error {
	winners, err := t.store.List()
	winners = slices.DeleteFunc(winners, func(w *tuning.Winner) bool {
		named := slices.ContainsFunc(chosen, func(g builtin.Generation) bool { return g.Name == w.Kernel })
		return len(chosen) > 0 && !named || len(t.sizes) > 0 && !slices.Contains(t.sizes, w.Size)
	})
	slices.SortStableFunc(winners, func(a, b *tuning.Winner) int { return cmp.Compare(a.Card, b.Card) })
	title := "Remembered in " + t.store.Folder
	if t.forget {
		title = "Forgotten"
		for _, w := range winners {
			if failed := t.store.Forget(w); failed != nil {
				return failed
			}
		}
	}
	if len(winners) == 0 {
		title = "No such winner is remembered."
	}
	return errors.Join(err, t.out.write(nil, func(w io.Writer) error { return report.Winners(w, title, winners) }))
}

func (t *tuner) tuneAll(ctx context.Context, chosen []builtin.Generation) (err error) {
	m, err := t.openToMeasure("tune")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	all := tuneResults{Version: tuning.Version, Device: m.Properties().Name, Date: time.Now().Format(time.DateOnly)}
	for _, g := range chosen {
		sizes := t.sizes
		if len(sizes) == 0 {
			size, err := m.DefaultSize(ctx, g.Target())
			if err != nil {
				return err
			}
			sizes = sizeList{size}
		}
		for _, size := range sizes {
			search, err := t.tune(ctx, m, g, size, all.Date)
			if err != nil {
				return err
			}
			all.Searches = append(all.Searches, search)
		}
	}
	// The text came as the search went on.
	err = errors.Join(t.out.write(all, func(io.Writer) error { return nil }), t.saveErr)
	if err == nil && slices.ContainsFunc(all.Searches, func(s *run.Search) bool { return s.Winner == nil }) {
		return errFault
	}
	return err
}

func (t *tuner) tune(ctx context.Context, m *run.Machine, g builtin.Generation, size problem.Size, date string) (*run.Search, error) {
	text := report.Tuning{W: colorprofile.NewWriter(stdout, os.Environ())}
	if t.out.jsonPath == "-" {
		text.W = io.Discard
	}
	card := m.Properties().Name
	candidates, sentence := t.candidates(ctx, m, g, size)
	written := cmp.Or(ctx.Err(), text.Begin(g.Name, size, card, sentence))
	search, err := m.Tune(ctx, candidates, size, func(s launch.Speed) { written = cmp.Or(written, text.Trial(s)) })
	if err != nil {
		return nil, err
	}
	if w := search.Winner; w != nil {
		build := candidates[slices.IndexFunc(candidates, func(c tuning.Candidate) bool { return c.Variant == w.Variant })].Build
		err = t.store.Save(g, tuning.Winner{Card: card, Size: size, Variant: w.Variant, TFLOPS: w.TFLOPS, Date: date, Build: build})
		if err != nil {
			t.saveErr = cmp.Or(t.saveErr, fmt.Errorf("the winner is not remembered: %w", err))
		} else {
			search.Notes = append(search.Notes, "run, bench and the lessons now use it at this size, until 'warpstep tune --forget'.")
		}
	}
	return search, cmp.Or(written, text.End(search))
}

// candidates also says, in a sentence or two, where they come from.
func (t *tuner) candidates(ctx context.Context, m *run.Machine, g builtin.Generation, size problem.Size) ([]tuning.Candidate, string) {
	embedded := tuning.Embedded(g, size, m.Properties())
	sentence := fmt.Sprintf("Legal here: %d embedded variants", len(embedded))
	if t.embedded || len(g.OtherTiles(size, m.Properties())) == 0 {
		return embedded, sentence + "."
	}
	compiler, err := t.compiler.Find(ctx)
	if err != nil {
		return embedded, sentence + ". With a CUDA compiler there would be more."
	}
	progress := startProgress("compiling more tiles")
	defer progress.stop()
	compiled, err := tuning.Compiled(ctx, compiler, g, size, m.Properties())
	if err != nil {
		return embedded, fmt.Sprintf("%s. %v could make no more: %v.", sentence, compiler, err)
	}
	return append(embedded, compiled...), fmt.Sprintf("%s, and %d that %v has just made.", sentence, len(compiled), compiler)
}
