package command

import "github.com/deckhand-bot/deckhand/actions"

// parseExpand takes the new size, which may follow "to". Without one, the plan proposes it.
func parseExpand(w *words, r *Write) error {
	w.accept("to")
	if len(w.plain) == 0 {
		return nil
	}
	size, err := actions.ParseStorage(w.plain[0].text) // Units have a case.
	w.next()
	r.Change.Action = actions.Expand{To: &size}
	return err
}

func parseQuota(w *words, r *Read) error { return setNamespace(&r.Target, w.next()) }
