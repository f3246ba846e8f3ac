package command

import "testing"

// BenchmarkParseLine matters because every command is parsed before its ack.
func BenchmarkParseLine(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Parse("scale", "checkout 4"); err != nil {
			b.Fatal(err)
		}
	}
}
