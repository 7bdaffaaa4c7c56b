// Package mistakes has only tests. They hold the simulator's checks to small CUDA
// kernels: faulty ones that must get a certain finding first, and right ones
// that must get none.
//
// Each kernel in testdata takes (float *in, float *out, float *fresh, int n). The
// arrays hold 4096 elements: in has data, out zeros, and fresh was never written.
// n is 100. A comment "// blocks 2, threads 64" on the kernel's first line
// changes its launch from one block of 64. A comment such as
//
//	// want race: reads element \d+ of s
//
// gives the kind, the line, and a pattern for the message and the fix.
package mistakes
