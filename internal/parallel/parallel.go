// Package parallel runs numbered jobs on a bounded number of goroutines.
package parallel

import (
	"sync"
	"sync/atomic"
)

// For calls job(worker, i) for every i below n. No two calls share a worker
// number at the same time, so a worker can own scratch space.
func For(threads, n int, job func(worker, i int)) {
	var next atomic.Int64
	work := func(worker int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			job(worker, i)
		}
	}
	var group sync.WaitGroup
	for worker := 1; worker < min(threads, n); worker++ {
		group.Go(func() { work(worker) })
	}
	work(0)
	group.Wait()
}

// Ordered runs job for every i below n, and then merge, in order of i, on the
// worker that ran the job. Sums made in merge do not depend on the thread
// count. The first error, in order of i, stops the work.
func Ordered(threads, n int, job func(worker, i int) error, merge func(worker, i int) error) error {
	var (
		lock   sync.Mutex
		turn   int
		failed error
		stop   atomic.Bool
	)
	changed := sync.NewCond(&lock)
	For(threads, n, func(worker, i int) {
		var err error
		if !stop.Load() {
			err = job(worker, i)
		}
		lock.Lock()
		defer lock.Unlock()
		for turn != i {
			changed.Wait()
		}
		if failed == nil {
			if failed = err; failed == nil {
				failed = merge(worker, i)
			}
			stop.Store(failed != nil)
		}
		turn++
		changed.Broadcast()
	})
	return failed
}
