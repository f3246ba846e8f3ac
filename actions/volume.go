package actions

import (
	"fmt"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// Volume is a claim that a pod mounts.
type Volume struct {
	Claim Target
	// Fill is nil if Prometheus does not say.
	Fill *Fill
}

// Fill is how full a mounted volume is.
type Fill struct {
	// Free of Capacity bytes can still be written.
	Capacity, Free int64
	// Inodes is the share of them, from 0 to 1, that is in use.
	Inodes float64
	// Growth is in bytes a second, over the last hour.
	Growth float64
}

const (
	// A volume needs attention from nearlyFull on, and from mostlyFull on if it will be full within soon.
	nearlyFull, mostlyFull = 0.9, 0.75
	soon                   = 24 * time.Hour
)

// Share is how much of the space, from 0 to 1, is taken.
func (f Fill) Share() float64 { return 1 - float64(f.Free)/float64(max(f.Capacity, 1)) }

// Filling reports whether the volume needs attention.
func (f Fill) Filling() bool {
	return max(f.Share(), f.Inodes) >= nearlyFull || f.Share() >= mostlyFull && f.fullSoon()
}

func (f Fill) fullSoon() bool { return f.Free > 0 && f.Growth*soon.Seconds() > float64(f.Free) }

// String is as in "93% full, with 717Mi of 10Gi free".
func (f Fill) String() string {
	// Rounding down keeps 100% for a volume that is full.
	percent := func(share float64) float64 { return math.Floor(100*share + 1e-9) }
	text := fmt.Sprintf("%.0f%% full, with %s of %s free", percent(f.Share()), sizes.Bytes(f.Free), sizes.Bytes(f.Capacity))
	if f.Inodes >= nearlyFull {
		text += fmt.Sprintf(", and %.0f%% of its inodes are taken", percent(f.Inodes))
	}
	if f.fullSoon() {
		left := max(time.Duration(float64(f.Free)/f.Growth)*time.Second, time.Minute)
		text += ". At the last hour’s pace it is full in " + duration.ShortHumanDuration(left)
	}
	return text
}

// Expand asks for more storage in a PersistentVolumeClaim. A volume cannot shrink, so it has no inverse.
type Expand struct {
	// To is the size that is wanted. Without it, planning adds half of the present size.
	To *resource.Quantity `json:"to,omitempty"`
	// From is the size that the claim was seen to ask for.
	From *resource.Quantity `json:"from,omitempty"`
}

func (Expand) name() string { return "expand" }

func (Expand) rights() []Right { return []Right{RightExpand} }

// ParseStorage reads the size of a volume as a person typed it. Its error is a [*Refusal] that suggests what was probably meant.
func ParseStorage(text string) (resource.Quantity, error) {
	amount, fault := sizes.ParseStorage(text)
	if fault == "" {
		return amount, nil
	}
	next := "Give the whole new size with a unit, as in 20Gi."
	if meant := sizes.MeantStorage(text); meant != "" {
		next = "Did you mean " + meant + "? " + next
	}
	return resource.Quantity{}, &Refusal{Reason: Invalid, Cause: fault, Next: next}
}
