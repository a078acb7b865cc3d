// Package parallel runs work on several goroutines and waits for it.
package parallel

import (
	"iter"
	"runtime"
	"sync"
	"sync/atomic"
)

// Ranges shares the indexes below n between the processors, a step at a time.
func Ranges(n, step int, work func(from, to int)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+step-1)/step) {
		workers.Go(func() {
			for {
				from := int(taken.Add(int64(step))) - step
				if from >= n {
					return
				}
				work(from, min(from+step, n))
			}
		})
	}
	workers.Wait()
}

// Each gives every item a goroutine, for work that waits on the network.
func Each[T any](items []T, work func(i int, item T)) {
	var workers sync.WaitGroup
	for i, item := range items {
		workers.Go(func() { work(i, item) })
	}
	workers.Wait()
}

// InOrder yields what produce returns for each index below n, while the next few are being produced.
// produce is given a value that was yielded earlier, or the zero value, so that it can reuse its memory.
func InOrder[T any](n int, produce func(i int, spare T) T) iter.Seq[T] {
	return func(yield func(T) bool) {
		var producers sync.WaitGroup
		defer producers.Wait()
		results := make([]chan T, min(n, 4*runtime.GOMAXPROCS(0)))
		begin := func(i int, spare T) {
			producers.Go(func() { results[i%len(results)] <- produce(i, spare) })
		}
		for i := range results {
			var none T
			results[i] = make(chan T, 1)
			begin(i, none)
		}
		for i := range n {
			result := <-results[i%len(results)]
			if !yield(result) {
				return
			}
			if next := i + len(results); next < n {
				begin(next, result)
			}
		}
	}
}
