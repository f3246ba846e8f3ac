// Package health has the one verdict on how something is doing. Every listing, card and diagnosis draws it, so they cannot disagree.
// It does no I/O.
//
// [OfWorkload], [OfJob] and [OfCronJob] judge what runs pods. [Worst] joins that with [OfAutoscaler] and [OfSync].
package health

import (
	"cmp"
	"time"
)

// Level says how well something is. The levels are in order, from the best to the worst, and the zero value is Unknown.
type Level int8

// The levels of health.
const (
	// OK was checked, and nothing is wrong.
	OK Level = iota - 2
	// Progressing is on its way, as a sound rollout is. Nothing says that it will not arrive.
	Progressing
	// Unknown could not be checked. It is never drawn as well.
	Unknown
	// Limited still does its work, and something is wrong.
	Limited
	// Broken has pods or runs that will not come right by themselves.
	Broken
)

// Unhealthy reports whether something is known to be wrong.
func (l Level) Unhealthy() bool { return l >= Limited }

func (l Level) String() string {
	return [...]string{"ok", "progressing", "unknown", "limited", "broken"}[l-OK]
}

// Verdict is how something is doing, and why.
type Verdict struct {
	Level Level
	Code  Code
	// Since is the earliest sign of a trouble that the cluster still has, or zero.
	Since time.Time
	// Pod names the pod that shows it, if one does, and Node the node that this pod is on.
	Pod, Node string
}

// Worst returns the verdict of the highest level. Among equals it is the first.
func Worst(first Verdict, others ...Verdict) Verdict {
	for _, other := range others {
		if other.Level > first.Level {
			first = other
		}
	}
	return first
}

// WorstFirst compares two verdicts for sorting.
func WorstFirst(a, b Verdict) int { return cmp.Compare(b.Level, a.Level) }
