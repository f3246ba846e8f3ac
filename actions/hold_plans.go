package actions

import (
	"fmt"
	"slices"
)

// UnderHold returns the plan as it stands once its Hold has been applied: no longer contested, and without the owner's warning.
func (p Plan) UnderHold() Plan {
	if p.Hold == nil {
		return p
	}
	p.Owners, p.Contested = slices.Clone(p.Owners), false
	for i, owner := range p.Owners {
		if owner.Undoes || owner.Held {
			p.Warnings, p.Effects = omit(p.Warnings, owner.Note), omit(p.Effects, owner.Note)
			p.Owners[i].Undoes, p.Owners[i].Held, p.Owners[i].Note = false, true, ""
		}
	}
	return p
}

// PastHold returns the plan of a change that would outlast the hold that covers it now. Only the caller knows when a hold ends.
func (p Plan) PastHold() Plan {
	p.Owners = slices.Clone(p.Owners)
	for i, owner := range p.Owners {
		if owner.Held {
			warning := fmt.Sprintf("%[1]s is held off only for a set time. When that hold ends, %[1]s puts this back.", owner.Name)
			p.Effects, p.Warnings, p.Contested = omit(p.Effects, owner.Note), append(slices.Clip(p.Warnings), warning), true
			p.Owners[i].Undoes, p.Owners[i].Held, p.Owners[i].Note = true, false, warning
		}
	}
	return p
}

func omit(sentences []string, unwanted string) []string {
	return slices.DeleteFunc(slices.Clone(sentences), func(sentence string) bool { return sentence == unwanted })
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
