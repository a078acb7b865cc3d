// Package parallel runs work on several goroutines and waits for it.
package parallel

import (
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
