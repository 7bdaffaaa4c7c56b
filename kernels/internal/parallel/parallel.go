// Package parallel runs a loop on several cores.
package parallel

import "sync"

// For splits the indexes below n into one contiguous range for each worker, as
// OpenMP's static schedule does, and waits for all of them.
func For(n, workers int, do func(from, to int)) {
	workers = max(1, min(workers, n))
	var group sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		group.Go(func() { do(n*worker/workers, n*(worker+1)/workers) })
	}
	do(0, n/workers)
	group.Wait()
}
