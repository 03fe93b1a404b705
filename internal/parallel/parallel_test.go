package parallel_test

import (
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/mixwell-go/mixwell/internal/parallel"
)

func TestForRunsEachJobOnceOnAFreeWorker(t *testing.T) {
	for _, threads := range []int{1, 2, 7} {
		for _, n := range []int{0, 1, 3, 500} {
			runs, busy := make([]int, n), make([]atomic.Bool, threads)
			parallel.For(threads, n, func(worker, i int) {
				if busy[worker].Swap(true) {
					t.Errorf("worker %d has two jobs at once", worker)
				}
				runtime.Gosched()
				runs[i]++
				busy[worker].Store(false)
			})
			if !slices.Equal(runs, slices.Repeat([]int{1}, n)) {
				t.Errorf("%d threads ran the jobs %v times", threads, runs)
			}
		}
	}
}

func TestOrderedMergesInOrderUpToTheFirstError(t *testing.T) {
	const n, never = 200, 1000
	failFrom := func(stage string, first, i int) error {
		if i >= first {
			return fmt.Errorf("%s %d", stage, i)
		}
		return nil
	}
	for _, c := range []struct {
		badJob, badMerge, merged int
		err                      string
	}{{never, never, n, "<nil>"}, {0, never, 0, "job 0"}, {40, 41, 40, "job 40"}, {41, 40, 41, "merge 40"}} {
		for _, threads := range []int{1, 2, 7} {
			var started atomic.Int64
			held, merged := make([]int, threads), 0
			err := parallel.Ordered(threads, n, func(worker, i int) error {
				started.Add(1)
				held[worker] = i
				for range i % 5 {
					runtime.Gosched()
				}
				return failFrom("job", c.badJob, i)
			}, func(worker, i int) error {
				if i != merged || held[worker] != i {
					t.Errorf("merge %d came at turn %d, on the worker of job %d", i, merged, held[worker])
				}
				merged++
				return failFrom("merge", c.badMerge, i)
			})
			if fmt.Sprint(err) != c.err || merged != c.merged || int(started.Load()) > merged+threads {
				t.Errorf("%+v on %d threads: error %v after %d jobs and %d merges", c, threads, err, started.Load(), merged)
			}
		}
	}
}
