package lookout

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/bot/internal/watch"
)

const (
	// explainTimeout is how long a card waits for its diagnosis. It is posted without one, and tries again after explainPause.
	explainTimeout = 3 * time.Second
	explainPause   = 5 * time.Second
	mostEdits      = 5
)

// explain reads what a card lacks, and stores it: what its deploy changed, and the diagnosis of its one trouble.
func (c *courier) explain(ctx context.Context, card watch.Card) (watch.Card, error) {
	if c.Clock.Now().Before(c.explainAfter) {
		return card, nil
	}
	reading, cancel := context.WithTimeout(ctx, explainTimeout)
	defer cancel()
	var release *watch.Release
	var finding *watch.Finding
	var failed bool
	if d := card.Deploy; d != nil && d.What == nil {
		release, failed = c.release(reading, d.Target, d.Revision)
	}
	if !card.Many && len(card.Troubles) == 1 && (card.Finding == nil || card.Finding.Of != card.Troubles[0].Phase()) {
		var holds bool
		finding, holds = c.find(reading, card)
		if failed = failed || finding == nil; !holds && card.Message == "" && card.Deploy == nil {
			return card, errTroubleGone
		}
	}
	if failed {
		c.explainAfter = c.Clock.Now().Add(explainPause)
	}
	if release == nil && finding == nil {
		return card, nil
	}
	return c.amend(ctx, func(card *watch.Card) error {
		if release != nil {
			card.Deploy.What = release
		}
		if finding != nil {
			card.Finding = finding
		}
		card.Edition++
		return nil
	})
}

// errTroubleGone keeps a card from being posted when its diagnosis finds nothing wrong. The catalog has then been told, and the next round
// drops the card.
var errTroubleGone = errors.New("the trouble has gone")

// find diagnoses a card's one trouble. It returns nil if it has nothing to store, and reports false if it finds the trouble gone.
func (l *Lookout) find(ctx context.Context, card watch.Card) (finding *watch.Finding, holds bool) {
	t := card.Troubles[0]
	finding = &watch.Finding{Of: t.Phase()}
	if t.Ending != "" || t.Mending {
		if card.Finding != nil {
			finding.Cause = card.Finding.Cause
		}
		if t.Ending == watch.Recovered && t.Revision != t.BrokeAt {
			finding.Fix, _ = l.release(ctx, t.Target, t.Revision)
		}
		return finding, true
	}
	diagnosis, err := l.Why.Diagnose(ctx, t.Target)
	switch {
	case err != nil:
		return nil, true
	case !diagnosis.Verdict.Level.Unhealthy():
		return nil, false
	}
	finding.Cause, finding.Evidence, finding.Offers = diagnosis.Cause, diagnosis.Evidence, diagnosis.Offers
	return finding, true
}

// release says what a workload's present revision changed, if that is still the given one.
func (l *Lookout) release(ctx context.Context, target actions.Target, revision string) (release *watch.Release, failed bool) {
	if entry, known := l.Catalog.Entry(target); !known || entry.Revision != revision {
		return new(watch.Release), false
	}
	deploys, err := inspect.Deploys(ctx, l.Kube, target)
	if err != nil || len(deploys) == 0 {
		return nil, true
	}
	last := deploys[len(deploys)-1]
	edits := slices.Concat(last.Tags, last.Edits)
	return &watch.Release{Edits: edits[:min(len(edits), mostEdits)], Restart: last.Restart, Tool: last.Tool}, false
}
