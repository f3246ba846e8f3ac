package actions

import "slices"

// Right names what a person must be allowed to do. Policies grant rights.
type Right string

// RightView is the right to read and follow. A plan that asks for it writes nothing.
const RightView Right = "view"

// The rights that writes ask for. Policies and stored records spell them out, so none ever changes.
const (
	rightAutoscale      Right = "autoscale"
	rightCordon         Right = "cordon"
	rightDelete         Right = "delete"
	rightDeleteNow      Right = "delete-now"
	rightDeleteWorkload Right = "delete-workload"
	rightDrain          Right = "drain"
	rightEvict          Right = "evict"
	rightHold           Right = "hold"
	rightMakePermanent  Right = "make-permanent"
	rightPause          Right = "pause"
	rightPromote        Right = "promote"
	rightResize         Right = "resize"
	rightRestart        Right = "restart"
	rightRollback       Right = "rollback"
	rightRun            Right = "run"
	rightScale          Right = "scale"
	rightSuspend        Right = "suspend"
)

// Rights lists, in alphabetical order, every right that a plan may ask for.
func Rights() []Right {
	all := []Right{RightView}
	for _, entry := range registry {
		all = append(all, entry.rights...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
