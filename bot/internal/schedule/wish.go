package schedule

import (
	"encoding/json"
	"fmt"
	"strconv"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Takes reports whether an action can be scheduled.
func Takes(action actions.Action) bool {
	switch action := action.(type) {
	case actions.Scale, actions.Restart, actions.Run:
		return true
	case actions.Suspend:
		return action.Suspended
	case actions.Bounds:
		return action.From == nil
	case actions.Resize:
		return len(action.Each) == 0
	}
	return false
}

// Unpinned returns a change with what is wanted, and nothing of what was seen. It goes by name, so it outlives a redeploy.
func Unpinned(wanted actions.Change) actions.Change {
	wanted.Target = Named(wanted.Target)
	switch action := wanted.Action.(type) {
	case actions.Run:
		wanted.Action = actions.Run{}
	case actions.Resize:
		wanted.Action = actions.Resize{Container: action.Container, CPU: action.CPU, Memory: action.Memory, Pods: action.Pods}
	}
	return wanted.Again()
}

// Named returns a target that goes by its name alone.
func Named(target actions.Target) actions.Target {
	return actions.Target{Namespace: target.Namespace, Kind: target.Kind, Name: target.Name}
}

// Head returns the plan that names the schedule which a record asks for. Its edits have the values that are wanted, and none that are
// there now, since those will have changed.
func Head(record change.Record) actions.Plan {
	plan, wish := record.Plan(), record.Timing.Booking.Wish
	head := actions.Plan{Verb: plan.Verb, Right: plan.Right, Change: actions.Change{Target: Named(plan.Change.Target)}}
	head.Change.Target.Cluster = plan.Change.Target.Cluster
	if values := valuesOf(wish); values != "" {
		head.Edits = []actions.Edit{{To: values}}
	}
	return head
}

// valuesOf gives a wish's values much as they are typed.
func valuesOf(wish change.Wish) string {
	switch action := wish.Change.Action.(type) {
	case actions.Scale:
		if wish.Percent != 0 {
			return strconv.FormatFloat(float64(wish.Percent)/100, 'f', -1, 64) + "x"
		}
		return fmt.Sprint("to ", action.To)
	case actions.Bounds:
		return words.Join(" ", option("min", action.Min), option("max", action.Max), option("cpu", action.CPU))
	case actions.Resize:
		values := words.Join(" ", size("cpu", action.CPU), size("memory", action.Memory))
		if action.Container != "" {
			values += " container=" + action.Container
		}
		if action.Pods > 0 {
			values += fmt.Sprint(" pods=", action.Pods)
		}
		return values
	}
	if wish.Park != nil && wish.Park.Selector != "" {
		return "-l " + wish.Park.Selector
	}
	return ""
}

func option(key string, value *int32) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(key, "=", *value)
}

func size(key string, size actions.Size) string {
	switch {
	case size.Request != nil && size.Limit != nil:
		return key + "=" + size.Request.String() + "/" + size.Limit.String()
	case size.Request != nil:
		return key + "=" + size.Request.String()
	case size.Limit != nil:
		return key + " limit " + size.Limit.String()
	}
	return ""
}

// Twin reports whether the other schedule asks for the same at the same times. Two doublings would be a quadrupling.
func (s Schedule) Twin(other Schedule) bool {
	sum := func(s Schedule) string {
		times := s.Timetable
		if times.Repeats() {
			times.First, times.Expires = other.Timetable.First, other.Timetable.Expires
		}
		data, _ := json.Marshal([]any{s.In("").Wish, times}) // both have been stored, or are about to be
		return string(data)
	}
	return sum(s) == sum(other)
}
