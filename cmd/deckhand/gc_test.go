package main

import "testing"

func TestALargeHeapIsCollectedSooner(t *testing.T) {
	t.Parallel()
	for live, want := range map[uint64]int{0: 100, 8 << 20: 100, 16 << 20: 50, 1 << 30: 35} {
		if got := gcPercent(live); got != want {
			t.Errorf("with %d bytes live, the target is %d%%, want %d%%", live, got, want)
		}
	}
}
