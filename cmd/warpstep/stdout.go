package main

import (
	"os"

	"github.com/charmbracelet/x/term"
)

// stdout is where every command prints its results.
var stdout = &checkedOutput{File: os.Stdout}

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
