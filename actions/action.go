package actions

import "slices"

// Action is what to do to a target, such as [Scale]. It is plain data: what is wanted and, in optional fields, what the person saw.
// Planning fills those in, or refuses if the cluster has changed since. Package operate has a handler for each action.
type Action interface {
	// name is the action's key in stored JSON. It never changes.
	name() string
	// rights lists every right that a plan of this action may ask for, the usual one first.
	rights() []Right
}

// All returns the zero value of every action.
func All() []Action {
	return []Action{
		Scale{}, Bounds{}, EditAutoscaler{},
		Restart{}, Pause{}, Rollback{}, MakePermanent{}, Observe{}, Promote{}, Abort{}, Retry{},
		Resize{},
		Evict{}, DeletePod{}, Delete{}, Cordon{}, Drain{},
		Run{}, Suspend{}, StopJob{}, ClearJob{},
		Hold{},
		Silence{},
		Expand{},
	}
}

// Right names what a person must be allowed to do. Policies grant rights.
type Right string

// RightView is the right to read and follow. A plan that asks for it writes nothing.
const RightView Right = "view"

// The rights that writes ask for. Policies and stored records spell them out, so none ever changes.
const (
	RightAbort          Right = "abort"
	RightAutoscale      Right = "autoscale"
	RightClear          Right = "clear"
	RightCordon         Right = "cordon"
	RightDelete         Right = "delete"
	RightDeleteNow      Right = "delete-now"
	RightDeleteWorkload Right = "delete-workload"
	RightDrain          Right = "drain"
	RightEvict          Right = "evict"
	RightExpand         Right = "expand"
	RightHold           Right = "hold"
	RightMakePermanent  Right = "make-permanent"
	RightPause          Right = "pause"
	RightPromote        Right = "promote"
	RightResize         Right = "resize"
	RightRestart        Right = "restart"
	RightRollback       Right = "rollback"
	RightRun            Right = "run"
	RightScale          Right = "scale"
	RightSilence        Right = "silence"
	RightStop           Right = "stop"
	RightSuspend        Right = "suspend"
)

// Rights lists, in alphabetical order, every right that a plan may ask for.
func Rights() []Right {
	rights := []Right{RightView}
	for _, action := range All() {
		rights = append(rights, action.rights()...)
	}
	slices.Sort(rights)
	return slices.Compact(rights)
}
