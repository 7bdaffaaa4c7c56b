// Package hardware holds only tests. They run kernels and single instructions in
// the simulator, and compare its counts with what Nsight Compute measured on an
// H100. docs/counting.md says how to measure them again.
package hardware
