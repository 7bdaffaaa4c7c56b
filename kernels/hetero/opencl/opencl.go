// Package opencl runs the first three kernels through an OpenCL library that is
// opened at run time, and times them by profiling events.
package opencl

import (
	_ "embed" // for Source
	"errors"
	"time"

	"warpstep/kernels/hetero/host"
)

// Source is the kernels' text, which the library compiles.
//
//go:embed gemm.cl
var Source string

// Kernels lists their names, slowest first.
var Kernels = []string{"naive", "coalesced", "tiled"}

// ErrNoOpenCL is wrapped when there is no library, or no device that will do.
var ErrNoOpenCL = errors.New("no OpenCL")

// Kinds says which devices will do.
type Kinds int

// The choices.
const (
	AnyDevice Kinds = iota
	OnlyGPU
)

// Device is the first GPU of any platform or, failing that, any other device.
type Device[T host.Real] interface {
	// Name is the device's and its platform's.
	Name() string
	IsGPU() bool
	// Upload copies a product's matrices to the device, in place of any earlier ones.
	Upload(host.Product[T]) error
	// Launch runs one of Kernels on them, and gives the time from its start to its end.
	Launch(kernel string) (time.Duration, error)
	// Download copies C back.
	Download() error
	Close()
}
