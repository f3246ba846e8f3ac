package form

import (
	"cmp"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

const fieldReplicas = "replicas"

type scaleForm struct{}

func (scaleForm) probe(actions.Action) actions.Action { return actions.Scale{} }

func (scaleForm) draw(s *view.Sheet, data Data, draft *draft) (title, submit string, err error) {
	target := data.Plan.Change.Target
	scale, _ := data.Plan.Change.Action.(actions.Scale)
	s.Line(view.Code(target.Name) + " has " + view.Escape(words.Count(*scale.From, "replica")) + ".")
	scale.To = *scale.From
	if typed, _ := data.Request.Change.Action.(actions.Scale); typed.From != nil {
		scale.To = typed.To
	}
	draft.Change.Action = scale
	drawInput(s, input{id: fieldReplicas, label: "Replicas", value: fmt.Sprint(scale.To), number: true, focus: true})
	drawDurationInput(s, data.Request)
	return "Scale " + words.KindName(target.Kind), "Scale", nil
}

func (scaleForm) read(a *answers, draft *draft) {
	scale, _ := draft.Change.Action.(actions.Scale)
	to, err := command.Replicas(cmp.Or(a.text(fieldReplicas), fmt.Sprint(scale.To)))
	switch {
	case scale.From != nil && err == nil && to == *scale.From:
		a.fault(fieldReplicas, fmt.Sprintf("It is already set to %d. Enter another number.", *scale.From))
	case a.check(fieldReplicas, err):
		scale.To = to
		draft.Change.Action = scale
	}
}
