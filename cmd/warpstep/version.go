package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"warpstep/kernels/gpu"
)

// version also names the packages: the Makefile reads it from here.
const version = "0.1.0"

// describeBuild is what --version prints after the name.
func describeBuild() string {
	commit, backEnd := "", "simulator only"
	if gpu.Built {
		backEnd = "with the GPU back end"
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				commit = fmt.Sprintf("commit %.7s, ", setting.Value)
			}
		}
	}
	return fmt.Sprintf("%s (%s%s/%s, %s)", version, commit, runtime.GOOS, runtime.GOARCH, backEnd)
}
