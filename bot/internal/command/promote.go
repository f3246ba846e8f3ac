package command

import "github.com/deckhand-bot/deckhand/actions"

const promote Verb = "rollout promote"

func parsePromote(w *words, r *Write) error {
	r.Change.Action = actions.Promote{Full: w.isOn("full") || w.take("full", "fully")}
	return nil
}
