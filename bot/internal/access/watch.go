package access

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
)

// Watch asks that the caller's channel hear of a workload or, with no name, of a namespace. It is asked when a watch is made, ended or
// muted, and again for each workload for as long as there is something to post, so it reads nothing live. A card is a diagnosis: where
// Kubernetes has the last word, it takes what "why" takes.
type Watch struct{ Target actions.Target }

func (w Watch) authorize(ctx context.Context, g *Gate, who Caller) (Decision, error) {
	if err := checkRight(ctx, who, rights.Watch, w.Target); err != nil || who.identity == nil {
		return Decision{}, err
	}
	needs := slices.Clone(reads[command.Why].permissions)
	if kind := w.Target.Kind; kind != "" {
		needs = append(needs, toList(kind))
	}
	if w.Target.Kind != "" && g.config.ToView != nil {
		more, err := g.config.ToView(ctx, w.Target.Kind)
		if err != nil {
			return Decision{}, err
		}
		needs = append(needs, more...)
	}
	for _, need := range needs {
		if verdict, err := g.reviewer.remembered(ctx, *who.identity, w.Target.Namespace, need); err != nil || verdict != allowed {
			return Decision{}, refusal(*who.identity, w.Target.Namespace, need, err)
		}
	}
	return Decision{}, nil
}
