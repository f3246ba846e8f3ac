package actions

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Change is an action on a target.
type Change struct {
	Target Target
	Action Action
}

// Right returns the right that the action usually takes. The plan has the last word.
func (c Change) Right() Right { return c.Action.rights()[0] }

// CanBeTimed reports whether the change has a form that goes back after a time. One that is itself a way back, such as an uncordon, has
// none. Making a resize permanent counts, as the resize for good.
func (c Change) CanBeTimed() bool {
	switch action := c.Action.(type) {
	case Pause:
		return action.Paused
	case Suspend:
		return action.Suspended
	case Cordon:
		return action.Cordoned
	case Hold:
		return !action.Release
	}
	_, setsFields := c.Action.(fieldSetter)
	return setsFields
}

type storedChange struct {
	Target Target          `json:"target"`
	Action string          `json:"action,omitempty"`
	Values json.RawMessage `json:"values,omitempty"`
}

// MarshalJSON stores the action under its name.
func (c Change) MarshalJSON() ([]byte, error) {
	stored := storedChange{Target: c.Target}
	if c.Action != nil {
		values, err := json.Marshal(c.Action)
		if err != nil {
			return nil, err
		}
		stored.Action, stored.Values = c.Action.name(), values
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON wrote, and refuses an action that it does not know.
func (c *Change) UnmarshalJSON(data []byte) error {
	var stored storedChange
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*c = Change{Target: stored.Target}
	if stored.Action == "" {
		return nil
	}
	for _, zero := range All() {
		if zero.name() == stored.Action {
			action := reflect.New(reflect.TypeOf(zero))
			err := json.Unmarshal(stored.Values, action.Interface())
			c.Action = action.Elem().Interface().(Action)
			return err
		}
	}
	return fmt.Errorf("unknown action %q", stored.Action)
}

// Pins returns what a planned change expects of its target: the values that were seen, and those that are wanted. Two plans of one
// request have equal pins unless the target has changed in a way that matters. It leaves out what every plan makes up afresh.
func (c Change) Pins() Change {
	switch action := c.Action.(type) {
	case Restart:
		action.Stamp = ""
		c.Action = action
	case Run:
		action.Job = ""
		c.Action = action
	case Evict:
		action.Next = nil
		c.Action = action
	case DeletePod:
		action.Next = nil
		c.Action = action
	}
	return c
}

// Again returns a planned change with what was wanted, and without what was seen. It is for asking again after an owner undid the
// change, which seldom leaves exactly what was there before.
func (c Change) Again() Change {
	switch action := c.Action.(type) {
	case Scale:
		action.From = nil
		c.Action = action
	case Rollback:
		action.From = ""
		c.Action = action
	case Bounds:
		action.Seen = nil
		c.Action = action
	case MakePermanent:
		action.Seen = nil
		c.Action = action
	case Restart:
		c.Action = Restart{}
	}
	return c
}
