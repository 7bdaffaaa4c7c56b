// Package openblas is the baseline for package cpu. It is opened at run time, if the
// dynamic linker can find it.
package openblas

import "errors"

// ErrAbsent is wrapped when there is no OpenBLAS to compare with.
var ErrAbsent = errors.New("no OpenBLAS")
