package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"warpstep/kernels/hetero"
	"warpstep/kernels/launch"
	"warpstep/kernels/run"
	"warpstep/visual/demo"
	"warpstep/visual/shell"
)

func newDemoCommand(env *environment) *cobra.Command {
	var options demo.Options
	var on launch.On
	var svg bool
	cmd := &cobra.Command{
		Use:   "demo [TOPIC]",
		Short: "Open the instructor's playground, for a lecture hall",
		Long: "Open the instructor's playground, for a lecture hall. Press ? for the keys.\n\n" +
			"TOPIC is one of " + strings.Join(demo.Topics(), ", ") + ".",
		Example: "  warpstep demo\n  warpstep demo banks --set padding=1\n  warpstep demo coalescing --set stride=8 --svg > stride.svg",
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Topic = strings.Join(args, " ")
			return env.runDemo(cmd, options, on, svg)
		},
	}
	registerOn(cmd, &on)
	cmd.Flags().StringArrayVar(&options.Set, "set", nil, "start with a knob turned, as `KNOB=VALUE`; may repeat")
	cmd.Flags().BoolVar(&svg, "svg", false, "print the first view as SVG, and end")
	return cmd
}

func (env *environment) runDemo(cmd *cobra.Command, options demo.Options, on launch.On, svg bool) (err error) {
	options.Recorded = run.Recorded()
	if on != launch.Sim {
		options.OpenCL = hetero.OpenCLOnGPU
	}
	if options.Folder, err = os.Getwd(); err != nil {
		return err
	}
	screen, err := demo.New(options)
	if err != nil {
		return err
	}
	if !svg && session().Check() != nil {
		return errors.New("the demo needs a terminal for its input and output; --svg prints a picture without one")
	}
	m, err := run.Open(on, env.card)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, m.Close()) }()
	screen.On(demo.Real{Machine: m})
	if !svg {
		return shell.Run(cmd.Context(), session(), screen)
	}
	picture, err := screen.SVG(cmd.Context())
	if err == nil {
		_, err = fmt.Fprint(stdout, picture)
	}
	return err
}
