package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// row is one line of the result.
type row struct {
	measure, result, target string
	met                     bool
}

func (r row) String() string {
	met := "**no**"
	if r.met {
		met = "yes"
	}
	return fmt.Sprintf("| %s | %s | %s | %s |", r.measure, r.result, r.target, met)
}

type samples []time.Duration

// percentile is by nearest rank.
func (s samples) percentile(p float64) time.Duration {
	return slices.Sorted(slices.Values(s))[int(math.Ceil(p/100*float64(len(s))))-1]
}

func (s samples) median() time.Duration { return s.percentile(50) }

func medianOf[T any, V cmp.Ordered](all []T, value func(T) V) V {
	values := make([]V, len(all))
	for i, each := range all {
		values[i] = value(each)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func ratio(a, b time.Duration) float64 { return float64(a) / float64(b) }

const mebibyte = 1 << 20

func mib(bytes float64) string { return fmt.Sprintf("%.1f MiB", bytes/mebibyte) }

// within is the row of a time that may be at most so many times another.
func within(measure string, took, base time.Duration, most float64) row {
	times := ratio(took, base)
	return row{measure, fmt.Sprintf("%s against %s: %.2f×", ms(took), ms(base), times), fmt.Sprintf("at most %g×", most), times <= most}
}

// under is the row of a peak of memory, in bytes, that must stay under so many MiB.
func under(measure string, peak, mebibytes float64) row {
	return row{measure, mib(peak), fmt.Sprintf("under %g MiB", mebibytes), peak < mebibytes*mebibyte}
}
