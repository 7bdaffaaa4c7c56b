//go:build !unix

package program

import (
	"errors"
	"os"
)

var errNeedsUnix = errors.New("on Windows, whole programs run under WSL")

// Supported says why this system cannot run whole programs.
func Supported() error { return errNeedsUnix }

func writeExecutable(string, []byte) error { return errNeedsUnix }

func mapWindow(*os.File) ([]byte, func(), error) { return nil, nil, errNeedsUnix }

func signalOf(*os.ProcessState) string { return "" }
