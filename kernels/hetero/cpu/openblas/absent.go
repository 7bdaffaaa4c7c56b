//go:build !(linux && cgo)

package openblas

import (
	"fmt"

	"warpstep/kernels/hetero/host"
)

// Open reports that this build cannot reach OpenBLAS.
func Open[T host.Real](int) (multiply func(host.Product[T]), config string, err error) {
	return nil, "", fmt.Errorf("%w: that needs a build with cgo, on Linux", ErrAbsent)
}
