package hold

import (
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
)

// holdEffects says what a hold stops, and what it does not.
func holdEffects(owner owners.Owner, target actions.Target) []string {
	switch owner.Tool {
	case owners.Application:
		return []string{fmt.Sprintf(
			"Switches self-heal off for the whole of %s, not only for “%s”. %s",
			ownership.DescribeObject(owner), target.Name, ownership.SyncsDespiteHold)}
	case owners.HelmRelease:
		return []string{
			fmt.Sprintf("Flux stops correcting “%s”. An upgrade of %s still reaches it.", target.Name, ownership.DescribeObject(owner)),
		}
	}
	return []string{fmt.Sprintf("Flux leaves “%s” alone. New commits do not reach it until the hold is released.", target.Name)}
}

// releaseEffect says what comes back when a hold ends.
func releaseEffect(owner owners.Owner, target actions.Target) string {
	what := "“" + target.Name + "”"
	if owner.Tool == owners.Application {
		what = "everything in " + ownership.DescribeObject(owner)
	}
	source := "Git says"
	if owner.Revision != "" {
		source += " at " + ownership.ShortRevision(owner.Revision)
	}
	effect := fmt.Sprintf("%s returns %s to what %s, %s. Deckhand cannot tell whether that has a fix.",
		ownership.NameOf(owner), what, source, ownership.NextSync(owner))
	if owner.Tool == owners.Kustomization && owner.UID == "" {
		effect += " If Git has renamed or removed it during the hold, it stays: Flux will not prune it."
	}
	return effect
}

// activityOf is what the owner does while it is not held.
func activityOf(owner owners.Owner) string {
	if owner.Tool == owners.Application {
		return "self-healing"
	}
	return "syncing"
}
