package form

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

const (
	fieldMin      = "min"
	fieldMax      = "max"
	fieldCPU      = "cpu"
	fieldManifest = "manifest"

	// maxCarriedManifest is the longest text that the ticket carries too, in case Slack submits the untouched field as empty.
	maxCarriedManifest = view.MaxMetadata / 2
)

type boundsForm struct{}

func (boundsForm) probe(actions.Action) actions.Action { return actions.Bounds{} }

func (boundsForm) draw(s *view.Sheet, data Data, draft *draft) (title, submit string, err error) {
	target := data.Plan.Change.Target
	bounds, _ := data.Plan.Change.Action.(actions.Bounds)
	offered, _ := data.Request.Change.Action.(actions.Bounds)
	seen := bounds.Seen
	bounds.Min, bounds.Max = new(ptr.Deref(offered.Min, seen.Min)), new(ptr.Deref(offered.Max, seen.Max))
	bounds.CPU = offered.CPU
	draft.Change.Action = bounds
	cpu := ""
	if percent := ptr.Deref(offered.CPU, seen.CPU); percent > 0 {
		cpu = fmt.Sprint(percent)
	}
	// Of a ScaledObject, nothing but the bounds can be set.
	boundsOnly, manifest := target.Kind == actions.KindScaledObject, view.Button{}
	if !boundsOnly {
		manifest = view.FormButton("Edit manifest", target, actions.EditAutoscaler{})
	}
	s.Line(view.Code(target.Name)+view.Escape(fmt.Sprintf(" keeps %s between %d and %d replicas.", seen.Scales, seen.Min, seen.Max)), manifest)
	view.DrawLoad(s, data.Autoscaler)
	drawInput(s, input{id: fieldMin, label: "Minimum replicas", value: fmt.Sprint(*bounds.Min), number: true})
	drawInput(s, input{id: fieldMax, label: "Maximum replicas", value: fmt.Sprint(*bounds.Max), number: true})
	if !boundsOnly {
		drawInput(s, input{
			id: fieldCPU, label: "Target CPU %", value: cpu, placeholder: "—", number: true, optional: true,
			hint: "Emptying this field changes nothing.",
		})
	}
	drawDurationInput(s, data.Request)
	return "Autoscaler bounds", "Save", nil
}

func (boundsForm) read(a *answers, draft *draft) {
	bounds, _ := draft.Change.Action.(actions.Bounds)
	seen := ptr.Deref(bounds.Seen, actions.SeenAutoscaler{})
	bound := func(id string, shown *int32, stored int32) (int32, bool) {
		value, whole := ptr.Deref(shown, stored), true
		if text := a.text(id); text != "" {
			value, whole = command.Whole(text)
		}
		// A stored minimum of 0 may stay, and KEDA takes a new one.
		mayBeZero := value == stored || id == fieldMin && draft.Change.Target.Kind == actions.KindScaledObject
		if !whole || value < 1 && !mayBeZero {
			a.fault(id, command.BoundsRule)
			return 0, false
		}
		return value, true
	}
	low, lowOK := bound(fieldMin, bounds.Min, seen.Min)
	high, highOK := bound(fieldMax, bounds.Max, seen.Max)
	if lowOK && highOK && high < low {
		a.fault(fieldMax, command.BoundsRule)
	}
	bounds.Min, bounds.Max = changed(low, seen.Min), changed(high, seen.Max)
	if text := a.text(fieldCPU); text != "" {
		percent, err := command.Percent(text)
		a.check(fieldCPU, err)
		bounds.CPU = changed(percent, seen.CPU)
	}
	draft.Change.Action = bounds
}

func changed(value, stored int32) *int32 {
	if value == stored {
		return nil
	}
	return &value
}

// manifestForm takes two submissions: the first shows the difference, and the second saves, if
// the text is still the one that was reviewed.
type manifestForm struct{}

func (manifestForm) probe(action actions.Action) actions.Action { return action }

func (manifestForm) draw(s *view.Sheet, data Data, draft *draft) (title, submit string, err error) {
	typed, _ := data.Request.Change.Action.(actions.EditAutoscaler)
	pinned, _ := data.Plan.Change.Action.(actions.EditAutoscaler)
	text := typed.YAML
	if text == "" {
		text = pinned.YAML
	}
	if words.Length(text) > view.MaxInput {
		return "", "", &problem.Problem{
			Cause: fmt.Sprintf("This spec has %d characters, and a Slack field holds %d.", words.Length(text), view.MaxInput),
			Next:  "Use Edit bounds, or kubectl edit.",
		}
	}
	pinned.YAML = ""
	if typed.YAML != "" && words.Length(text) <= maxCarriedManifest {
		pinned.YAML = text
	}
	if data.Problem != nil && data.Conflict {
		pinned.Seen = nil // the next review sets the text against the spec as it is then
	}
	draft.Change.Action = pinned

	submit = "Review"
	switch {
	case data.Problem != nil:
		s.Say(view.MarkBad+" "+data.Problem.Cause, data.Problem.Next)
	case !data.Plan.NoOp:
		if words.Length(data.Plan.Diff) > view.MaxText {
			return "", "", problem.New("The difference is too long to show whole, so I will not save it.", "Make the change in smaller steps.")
		}
		s.Line("The server accepts this change to " + view.Code(data.Plan.Change.Target.Name) + ". Nothing is saved yet.")
		s.Verbatim(data.Plan.Diff)
		view.DrawConsequences(s, data.Plan)
		submit, draft.reviewed = "Save", digest(text)
	case typed.YAML != "":
		s.Line("That is the spec that " + view.Code(data.Plan.Change.Target.Name) + " already has.")
	default:
		s.Line("The spec of " + view.Code(data.Plan.Change.Target.Name) + ". You will see the difference before it is saved.")
	}
	drawInput(s, input{id: fieldManifest, label: "Spec", value: text, multiline: true})
	return "Edit manifest", submit, nil
}

func (manifestForm) read(a *answers, draft *draft) {
	edit, _ := draft.Change.Action.(actions.EditAutoscaler)
	// Leading spaces mean something in YAML.
	edit.YAML = cmp.Or(a.raw(fieldManifest), edit.YAML)
	if strings.TrimSpace(edit.YAML) == "" {
		a.fault(fieldManifest, "Slack sent no text. Type a space at the end of the field, then try again.")
	}
	draft.Change.Action = edit
	draft.Form = digest(edit.YAML) != draft.reviewed
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(strings.TrimSpace(text)))
	return hex.EncodeToString(sum[:12])
}
