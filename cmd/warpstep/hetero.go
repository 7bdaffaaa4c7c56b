package main

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"warpstep/kernels/hetero"
)

// withHetero gives run, or bench, a subcommand for each run that goes beyond one kernel.
func withHetero(env *environment, parent *cobra.Command) *cobra.Command {
	cobra.EnableCaseInsensitive = true // as the kernels' names are
	compare := parent.Name() == "bench"
	short := func(run, baselines string) string {
		if compare {
			return run + ", " + baselines
		}
		return run
	}
	benchOnly := func(register heteroFlags) heteroFlags {
		if compare {
			return register
		}
		return func(*cobra.Command, *hetero.Options) {}
	}
	parent.AddCommand(
		newHeteroCommand(env, hetero.CPU, (*hetero.Chart).WriteText, compare, &cobra.Command{
			Use: "cpu", Short: short("Time the matrix multiply's versions on the CPU", "beside OpenBLAS and the GPU"),
		}, sizeFlags, threadsFlag, benchOnly(onFlag)),
		newHeteroCommand(env, hetero.Hybrid, (*hetero.Sharing).WriteText, compare, &cobra.Command{
			Use: "hybrid", Short: short("Share a product between the GPU and the CPU", "and sweep the share"),
		}, sizeFlags, threadsFlag, kernelFlag, onFlag),
		newHeteroCommand(env, hetero.OutOfCore, (*hetero.Streaming).WriteText, compare, &cobra.Command{
			Use: "out-of-core", Aliases: []string{"out_of_core"}, Short: short("Stream a product that is larger than the GPU", "beside cuBLASXt"),
		}, sizeFlags, budgetFlags, kernelFlag, onFlag),
		newHeteroCommand(env, hetero.NBody, (*hetero.Streaming).WriteText, compare, &cobra.Command{
			Use: "nbody", Aliases: []string{"n-body"}, Short: short("Stream an N-body step the same way", "beside the resident kernel"),
		}, bodiesFlag, budgetFlags, onFlag),
		newHeteroCommand(env, hetero.OpenCL, (*hetero.Chart).WriteText, compare, &cobra.Command{
			Use: "opencl", Short: short("Time the first three kernels in OpenCL", "beside CUDA and the CPU"),
		}, sizeFlags, benchOnly(threadsFlag), benchOnly(onFlag)),
	)
	return parent
}

func newHeteroCommand[R interface{ Wrong() bool }](env *environment, execute func(context.Context, hetero.Options) (R, error), text func(R, io.Writer) error,
	compare bool, cmd *cobra.Command, flags ...heteroFlags,
) *cobra.Command {
	options := hetero.Options{Compare: compare}
	var out output
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		progress := startProgress("")
		options.Card, options.Progress = env.card, progress.show
		result, err := execute(cmd.Context(), options)
		if progress.stop(); err != nil {
			return err
		}
		if err = out.write(result, func(w io.Writer) error { return text(result, w) }); err == nil && result.Wrong() {
			return errFault
		}
		return err
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Func("precision", "the elements' `TYPE`: fp32 or fp64 (default fp32)", parseInto(&options.Precision, hetero.ParsePrecision))
	for _, register := range flags {
		register(cmd, &options)
	}
	out.register(cmd)
	return cmd
}

// heteroFlags registers some of the flags that these runs share.
type heteroFlags func(*cobra.Command, *hetero.Options)

func onFlag(cmd *cobra.Command, o *hetero.Options) { registerOn(cmd, &o.On) }

func sizeFlags(cmd *cobra.Command, o *hetero.Options) {
	cmd.Flags().Func("size", "the problem, as `MxNxK` or one number for a cube", o.AddSize)
	cmd.Flags().IntVar(&o.Padding, "padding", 0, "make each leading dimension `N` elements longer than its row")
}

func threadsFlag(cmd *cobra.Command, o *hetero.Options) {
	cmd.Flags().IntVar(&o.Threads, "threads", 0, "use `N` threads on the CPU (default one for each core)")
}

func kernelFlag(cmd *cobra.Command, o *hetero.Options) {
	cmd.Flags().StringVar(&o.Kernel, "kernel", "", "the `NAME` of the GPU's built-in kernel (default the fastest)")
}

func bodiesFlag(cmd *cobra.Command, o *hetero.Options) {
	cmd.Flags().IntVar(&o.Bodies, "bodies", 0, "move `N` bodies")
}

func budgetFlags(cmd *cobra.Command, o *hetero.Options) {
	cmd.Flags().Func("device-memory", "use at most `BYTES` on each device, such as 1GiB (default a third of the problem)", func(text string) error {
		bytes, err := humanize.ParseBytes(text)
		if err != nil || bytes == 0 || bytes > math.MaxInt {
			return errors.New("write an amount above 0, such as 512MiB or 1GiB")
		}
		o.DeviceBytes = int(bytes)
		return nil
	})
	cmd.Flags().IntVar(&o.Devices, "devices", 0, "divide the slices among `N` GPUs or simulators (default 1)")
}
