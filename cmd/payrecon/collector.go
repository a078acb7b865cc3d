package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// leastHeapRoom is how much the heap may always grow between two collections.
	leastHeapRoom = 8 << 20
	// loadingHeapRoom is how much it may grow while records are being read.
	loadingHeapRoom = 24 << 20
	// cheapScanBytes of memory with pointers are quick to collect however often.
	cheapScanBytes = 12 << 20
)

// paceCollector sets, after each garbage collection, how far the heap may grow before the next.
//
// No fixed GOGC suits every run. A million records hold no pointers and are cheap to collect, and Go's default lets such a run
// take a sixth more memory. A low GOGC nearly doubles the processor time of a run with many cases, which do hold pointers.
func paceCollector(before heapSizes) {
	now := readHeapSizes()
	costlyScan := max(now.scanned, cheapScanBytes) - cheapScanBytes
	room := max(leastHeapRoom, now.live/25, 2*costlyScan)
	if loading(before, now) {
		room = max(room, loadingHeapRoom)
	}
	// Memory that the heap has just needed costs nothing more to use again. A process that goes on serving gives it back in steps.
	now.peak = max(before.peak-before.peak/32, now.live+leastHeapRoom)
	room = max(room, now.peak-now.live)
	debug.SetGCPercent(int(1 + 100*room/max(now.live, leastHeapRoom/2)))
	// The cleanup of an object that nothing refers to runs after the next collection.
	runtime.AddCleanup(new(*byte), paceCollector, now)
}

// loading reports whether most of what was allocated between two collections is still in use, and holds no pointers.
func loading(before, now heapSizes) bool {
	kept, allocated := now.live-before.live, now.allocated-before.allocated
	return kept > leastHeapRoom/2 && 3*kept > 2*allocated && now.scanned-before.scanned < kept/4
}

// heapSizes are in bytes. allocated counts from the start of the process, and peak is about the most that the heap has lately held.
type heapSizes struct{ live, scanned, allocated, peak int64 }

func readHeapSizes() heapSizes {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return heapSizes{live: int64(samples[0].Value.Uint64()), scanned: int64(samples[1].Value.Uint64()), allocated: int64(samples[2].Value.Uint64())}
}
