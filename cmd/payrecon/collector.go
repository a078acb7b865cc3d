package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// leastHeapRoom is how much the heap may always grow between two collections.
	leastHeapRoom = 8 << 20
	// cheapScanBytes of memory with pointers are quick to collect however often.
	cheapScanBytes = 12 << 20
)

// paceCollector sets, after each garbage collection, how far the heap may grow before the next.
//
// No fixed GOGC suits every run. A million records hold no pointers and are cheap to collect, and Go's default lets such a run
// take a sixth more memory. A low GOGC nearly doubles the processor time of a run with many cases, which do hold pointers.
func paceCollector(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	live := max(samples[0].Value.Uint64(), leastHeapRoom/2)
	costlyScan := max(samples[1].Value.Uint64(), cheapScanBytes) - cheapScanBytes
	room := max(leastHeapRoom, live/25, 2*costlyScan)
	debug.SetGCPercent(int(1 + 100*room/live))
	// The cleanup of an object that nothing refers to runs after the next collection.
	runtime.AddCleanup(new(*byte), paceCollector, struct{}{})
}
