package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// tuneGC sets the collector's target after each collection, for as long as the process runs. Go's default lets a heap double, which
// wastes much of a large one. A lower fixed target collects a small one so often that it delays a burst of acks.
func tuneGC() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64()))
	// The object holds a pointer, so that it shares its slot with no other and dies at the next collection.
	runtime.AddCleanup(new(*byte), func(struct{}) { tuneGC() }, struct{}{})
}

// gcPercent aims at 8 MiB of garbage, within 35% and 100% of the live heap.
func gcPercent(liveBytes uint64) int {
	const garbage, least, most = 8 << 20, 35, 100
	return int(min(max(100*garbage/max(liveBytes, 1), least), most))
}
