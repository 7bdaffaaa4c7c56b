// Package isolate drives the GPU from a child process, for kernels that cannot be
// trusted to end or to stay within memory. CUDA can neither stop a running kernel
// nor recover from a fault, but both end with the process. Any other driver that
// may crash can be a Service too.
package isolate
