// Package conformance holds only tests. They run PTX in the simulator, and compare
// what it computes with what an H100 was recorded computing.
package conformance
