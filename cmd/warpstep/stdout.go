package main

import (
	"os"

	"github.com/charmbracelet/x/term"

	"warpstep/visual/shell"
)

// stdout is where every command prints its results.
var stdout = &checkedOutput{File: os.Stdout}

// session is this process's terminal, in which every screen runs.
func session() shell.Session {
	return shell.Session{Input: os.Stdin, Output: os.Stdout, Environ: os.Environ()}
}

// checkedOutput keeps the first failure of a write for main to report, and drops all
// that follows. So a command finishes its work whatever becomes of its reader.
type checkedOutput struct {
	term.File
	err error
}

func (o *checkedOutput) Write(p []byte) (int, error) {
	if o.err == nil {
		_, o.err = o.File.Write(p)
	}
	return len(p), nil
}
