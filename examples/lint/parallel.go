package main

import (
	"iter"
	"runtime"
	"sync"
)

// forEachParallel calls process for each value on GOMAXPROCS goroutines, and returns when all calls have returned.
func forEachParallel[T any](values iter.Seq[T], process func(T)) {
	var workers sync.WaitGroup
	queue := make(chan T, 64)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for value := range queue {
				process(value)
			}
		})
	}
	for value := range values {
		queue <- value
	}
	close(queue)
	workers.Wait()
}

func iterateIndexes(count int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range count {
			if !yield(i) {
				return
			}
		}
	}
}
