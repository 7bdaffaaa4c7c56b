package grade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"warpstep/kernels/toolchain"
	"warpstep/lessons/grading/assignment"
	"warpstep/lessons/grading/sandbox"
	"warpstep/sim/device"
)

// workerArg is the argument with which the program starts itself to judge a submission.
const workerArg = "__judge"

// job reaches the worker on its standard input, so no file holds the hidden cases.
type job struct {
	Assignment *assignment.Assignment // nil to have File only compiled
	Folder     string                 // that holds File, among the sources
	File       string
	Compiler   toolchain.Choice
	Card       *device.Properties // on which the speed items will be measured; nil for none
}

// verdict is the worker's answer: a grade that is not yet added up.
type verdict struct {
	Grade
	Kernels map[string]timedKernel `json:",omitempty"` // by the speed item's name
}

// Main returns at once, unless this process was started to judge a submission.
// main, and any TestMain that grades, must call it first.
func Main() {
	if sandbox.Main(); !slices.Equal(os.Args[1:], []string{workerArg}) {
		return
	}
	j := judge{verdict: verdict{Kernels: map[string]timedKernel{}}}
	err := errors.Join(sandbox.Shield(), json.NewDecoder(os.Stdin).Decode(&j.job))
	if err == nil {
		err = os.Chdir(filepath.Join(sourceFolder, j.Folder))
	}
	if err == nil {
		err = j.run(context.Background())
	}
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(j.verdict)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}
