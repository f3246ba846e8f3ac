// Package rollout has the arithmetic of rolling updates, and tells how far one has come. It
// does no I/O.
package rollout

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// Limits are a rolling update's settings in whole pods, as its controller resolves them.
type Limits struct {
	// Replicas is how many pods there should be, and Spared how many of them a partition leaves as they are.
	Replicas, Spared int32
	// Surge is how many pods may be added, and Unavailable how many may be missing.
	Surge, Unavailable int32
}

// Wave starts some new pods, then stops some old ones.
type Wave struct {
	Start int32 `json:"start"`
	Stop  int32 `json:"stop"`
}

var errStandstill = errors.New("surge and unavailable cannot both be 0")

// ForDeployment rounds the surge up and the unavailable down. Nil stands for the default, 25%.
func ForDeployment(replicas int32, surge, unavailable *intstr.IntOrString) (Limits, error) {
	more, fewer, err := parseAmounts(surge, unavailable, amount{25, true}, amount{25, true})
	if err != nil {
		return Limits{}, err
	}
	return Limits{Replicas: replicas, Surge: more.roundedUp(replicas), Unavailable: fewer.roundedDown(replicas)}.workable(), nil
}

// ForDaemonSet rounds both up, of the nodes that should run the pod. Nil stands for the defaults,
// 0 and 1.
func ForDaemonSet(nodes int32, surge, unavailable *intstr.IntOrString) (Limits, error) {
	more, fewer, err := parseAmounts(surge, unavailable, amount{}, amount{value: 1})
	if err != nil {
		return Limits{}, err
	}
	if more.value > 0 && fewer.value > 0 {
		return Limits{}, errors.New("a DaemonSet needs either surge or unavailable to be 0")
	}
	return Limits{Replicas: nodes, Surge: min(more.roundedUp(nodes), nodes), Unavailable: fewer.roundedUp(nodes)}.workable(), nil
}

// ForStatefulSet rounds the unavailable down, to no less than one. Nil stands for the default, 1.
func ForStatefulSet(replicas, partition int32, unavailable *intstr.IntOrString) (Limits, error) {
	_, fewer, err := parseAmounts(nil, unavailable, amount{}, amount{value: 1})
	if errors.Is(err, errStandstill) {
		err = errors.New("a StatefulSet cannot surge, so unavailable must be at least 1")
	}
	if err != nil {
		return Limits{}, err
	}
	return Limits{Replicas: replicas, Spared: min(partition, replicas), Unavailable: fewer.roundedDown(replicas)}.workable(), nil
}

// workable does as the controllers do where rounding leaves no room to move, and drops room that
// cannot be used.
func (l Limits) workable() Limits {
	if l.Surge == 0 && l.Unavailable == 0 {
		l.Unavailable = 1
	}
	if l.Replicas == 0 {
		l.Surge = 0
	}
	l.Surge = min(l.Surge, math.MaxInt32-l.Replicas)
	l.Unavailable = min(l.Unavailable, l.Replicas-l.Spared)
	return l
}

// MostPods is never exceeded. Pods that are terminating, or about to be, are not counted.
func (l Limits) MostPods() int32 { return l.Replicas + l.Surge }

// LeastAvailable is the number of available pods below which the rollout never takes the workload.
func (l Limits) LeastAvailable() int32 { return l.Replicas - l.Unavailable }

// Waves estimates the rollout as if new pods were ready at once. Each wave starts as many as the
// surge allows, then stops as many as availability allows.
func (l Limits) Waves() iter.Seq[Wave] {
	return func(yield func(Wave) bool) {
		pods, toStart, toStop := l.Replicas, l.Replicas-l.Spared, l.Replicas-l.Spared
		for {
			var wave Wave
			wave.Start = min(toStart, l.MostPods()-pods)
			wave.Stop = min(toStop, pods+wave.Start-l.LeastAvailable())
			if wave == (Wave{}) || !yield(wave) {
				return
			}
			pods, toStart, toStop = pods+wave.Start-wave.Stop, toStart-wave.Start, toStop-wave.Stop
		}
	}
}

// amount is a number of pods, or a percentage of them.
type amount struct {
	value   int64
	percent bool
}

func parseAmounts(surge, unavailable *intstr.IntOrString, usualSurge, usualUnavailable amount) (more, fewer amount, err error) {
	if more, err = parseAmount("surge", surge, usualSurge); err != nil {
		return more, fewer, err
	}
	switch fewer, err = parseAmount("unavailable", unavailable, usualUnavailable); {
	case err != nil:
	case fewer.percent && fewer.value > 100:
		err = errors.New("unavailable cannot be more than 100%")
	case more.value == 0 && fewer.value == 0:
		err = errStandstill
	}
	return more, fewer, err
}

func parseAmount(name string, given *intstr.IntOrString, usual amount) (amount, error) {
	if given == nil {
		return usual, nil
	}
	digits, percent := strings.CutSuffix(given.String(), "%")
	value, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return amount{}, fmt.Errorf("%s must be a whole number of pods or a percentage, such as 1 or 25%%", name)
	}
	return amount{int64(value), percent}, nil
}

func (a amount) roundedDown(total int32) int32 { return a.of(total, 0) }
func (a amount) roundedUp(total int32) int32   { return a.of(total, 99) }

func (a amount) of(total int32, bias int64) int32 {
	if !a.percent {
		return int32(a.value)
	}
	return int32(min((a.value*int64(total)+bias)/100, math.MaxInt32))
}
