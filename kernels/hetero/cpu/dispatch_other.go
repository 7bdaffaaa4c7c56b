//go:build !amd64 || purego

package cpu

import "warpstep/kernels/hetero/host"

func assembled[T host.Real]() []microKernel[T] { return nil }
