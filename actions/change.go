package actions

import (
	"context"
	"encoding/json"
	"fmt"
)

// Action is what to do to a target, such as [Scale]. An action holds what is wanted and, in
// optional fields, what the person saw. Planning fills those in, or refuses if they no longer hold.
type Action interface {
	// name is the action's key in stored JSON. It never changes.
	name() string
	// rights lists every right that a plan of this action may ask for, the usual one first.
	rights() []Right
	plan(ctx context.Context, c *Cluster, target Target) (Plan, error)
	apply(ctx context.Context, c *Cluster, plan Plan, report func(Progress)) (Receipt, error)
	// landed reads back whether the plan's write, or any part of it, is in the cluster.
	landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error)
	follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error
}

// Change is an action on a target.
type Change struct {
	Target Target
	Action Action
}

// Right returns the right that the action usually takes. The plan has the last word.
func (c Change) Right() Right { return c.Action.rights()[0] }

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
	entry, ok := registry[stored.Action]
	if !ok {
		return fmt.Errorf("unknown action %q", stored.Action)
	}
	var err error
	c.Action, err = entry.decode(stored.Values)
	return err
}

type registration struct {
	rights []Right
	decode func(json.RawMessage) (Action, error)
}

// registry is filled while the package loads, by each action's own file, and only read afterwards.
var registry = map[string]registration{}

func register[A Action]() {
	var zero A
	registry[zero.name()] = registration{
		rights: zero.rights(),
		decode: func(values json.RawMessage) (Action, error) {
			var action A
			err := json.Unmarshal(values, &action)
			return action, err
		},
	}
}
