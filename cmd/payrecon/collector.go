package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector sets, after each collection, how far the heap may grow before the next. A collection costs by the
// bytes that hold pointers, and records hold none. So a large run peaks close to the size of its data,
// while one with many cases is not collected to a standstill.
func paceCollector(struct{}) {
	const leastRoom, fewPointers = 8 << 20, 12 << 20
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(samples)
	live, scanned := max(samples[0].Value.Uint64(), leastRoom/2), samples[1].Value.Uint64()
	debug.SetGCPercent(int(1 + 100*max(leastRoom, live/25, 2*(max(scanned, fewPointers)-fewPointers))/live))
	runtime.AddCleanup(new(*byte), paceCollector, struct{}{})
}
