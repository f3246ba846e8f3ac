package form

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

type resizeForm struct{}

// sizeField is one of the form's four amounts.
type sizeField struct {
	id, label string
	resource  corev1.ResourceName
	// shown is what the container has, or nil. wanted is where the answer goes.
	shown  *resource.Quantity
	wanted **resource.Quantity
}

// sizeFields names the fields after the container: Slack keeps what was typed in a field for as
// long as its ID stays the same.
func sizeFields(resize *actions.Resize) []sizeField {
	var seen corev1.ResourceRequirements
	if resize.Seen != nil {
		seen = *resize.Seen
	}
	field := func(label string, name corev1.ResourceName, list corev1.ResourceList, wanted **resource.Quantity) sizeField {
		each := sizeField{id: resize.Container + "/" + label, label: label, resource: name, wanted: wanted}
		if amount, ok := list[name]; ok {
			each.shown = &amount
		}
		return each
	}
	return []sizeField{
		field("CPU request", corev1.ResourceCPU, seen.Requests, &resize.CPU.Request),
		field("CPU limit", corev1.ResourceCPU, seen.Limits, &resize.CPU.Limit),
		field("Memory request", corev1.ResourceMemory, seen.Requests, &resize.Memory.Request),
		field("Memory limit", corev1.ResourceMemory, seen.Limits, &resize.Memory.Limit),
	}
}

func (resizeForm) probe(actions.Action) actions.Action { return actions.Resize{} }

func (resizeForm) draw(s *view.Sheet, data Data, draft *draft) (title, submit string, err error) {
	target := data.Plan.Change.Target
	asked, _ := data.Request.Change.Action.(actions.Resize)
	chosen := slices.IndexFunc(data.Containers, func(each actions.Container) bool {
		return each.Name == asked.Container || asked.Container == "" && !each.Sidecar
	})
	if chosen < 0 {
		return "", "", problem.New(target.Name+" has no container “"+asked.Container+"” that can be resized.",
			"Leave out container= to choose from those it has.")
	}
	container := data.Containers[chosen]
	resize := actions.Resize{Container: container.Name, CPU: asked.CPU, Memory: asked.Memory, Pods: asked.Pods, Seen: &container.Resources}
	draft.Change.Action = resize

	s.Line("Resize container " + view.Code(container.Name) + " of " + view.Code(target.Name) + " in place. You will see the plan first.")
	var others []view.Button
	for _, other := range data.Containers[:min(len(data.Containers), 20)] {
		if other.Name != container.Name {
			others = append(others, view.FormButton("Container "+other.Name, target, actions.Resize{Container: other.Name, Pods: asked.Pods}))
		}
	}
	s.Buttons(others...)
	for _, field := range sizeFields(&resize) {
		value := ""
		if amount := cmp.Or(*field.wanted, field.shown); amount != nil {
			value = amount.String()
		}
		drawInput(s, input{id: field.id, label: field.label, value: value, placeholder: "—", optional: true})
	}
	s.Aside("Emptying a field changes nothing: a running container cannot lose a request or a limit.")
	drawDurationInput(s, data.Request)
	return "Resize " + words.KindName(target.Kind), "Resize", nil
}

func (resizeForm) read(a *answers, draft *draft) {
	resize, _ := draft.Change.Action.(actions.Resize)
	fields := sizeFields(&resize)
	for _, field := range fields {
		text := a.text(field.id)
		if text == "" {
			continue
		}
		*field.wanted = nil
		if field.shown != nil && text == field.shown.String() {
			continue
		}
		amount, err := actions.ParseQuantity(field.resource, text)
		if a.check(field.id, err) && (field.shown == nil || amount.Cmp(*field.shown) != 0) {
			*field.wanted = &amount
		}
	}
	// Where only one of the two has changed, the other follows it.
	for pair := range slices.Chunk(fields, 2) {
		if request, limit := *pair[0].wanted, *pair[1].wanted; request != nil && limit != nil && request.Cmp(*limit) > 0 {
			a.fault(pair[1].id, fmt.Sprintf("The request, %s, is above the limit, %s.", request, limit), "Raise the limit, or lower the request.")
		}
	}
	if len(a.faults) == 0 && resize.CPU == (actions.Size{}) && resize.Memory == (actions.Size{}) {
		a.fault(fields[0].id, "These are the sizes it has. Change at least one.")
	}
	draft.Change.Action = resize
}
