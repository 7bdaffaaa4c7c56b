package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"warpstep/kernels/gpu/microbench"
	"warpstep/kernels/run/page"
	"warpstep/sim/card"
)

func newCalibrateCommand(env *environment) *cobra.Command {
	var out output
	cmd := &cobra.Command{
		Use:   "calibrate",
		Short: "Measure this GPU's latencies and rates, so that times can be predicted for it",
		Long: "Measure this GPU's latencies and rates, so that times can be predicted for it.\n\n" +
			"The profile is saved among your settings, and used beside this GPU from then on.\n" +
			"On a computer without one, give --card the file that --json writes.",
		Example: "  warpstep calibrate\n  warpstep calibrate --json lab.json",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return calibrate(cmd.Context(), env, &out) },
	}
	out.register(cmd)
	return cmd
}

func calibrate(ctx context.Context, env *environment, out *output) (err error) {
	m, err := env.openToMeasure("calibrate")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	e, err := m.GPU(ctx, true)
	if err != nil {
		return err
	}
	saved := card.Saved{Version: card.Version, Date: time.Now().Format(time.DateOnly), Properties: e.Properties()}
	progress := startProgress("running the microbenchmarks")
	saved.Timing, saved.Microseconds, err = microbench.Measure(ctx, e.GPU)
	if progress.stop(); err != nil {
		return err
	}
	path, notSaved := saveProfile(saved)
	return errors.Join(notSaved, out.write(saved, func(w io.Writer) (err error) {
		if notSaved == nil {
			_, err = fmt.Fprintf(w, "The profile of the %s is saved in %s.\nChoose it with --card %s.\n", page.Safe(saved.Properties.Name), page.Safe(path), card.ShortName(saved.Properties.Name))
		}
		return err
	}))
}

func saveProfile(saved card.Saved) (string, error) {
	var data bytes.Buffer
	path, err := card.SavedPath(saved.Properties.Name)
	if err == nil {
		err = errors.Join(writeJSON(&data, saved), os.MkdirAll(filepath.Dir(path), 0o755))
	}
	if err != nil {
		return "", fmt.Errorf("the profile is not saved: %w", err)
	}
	return path, writeFile(path, data.Bytes())
}
