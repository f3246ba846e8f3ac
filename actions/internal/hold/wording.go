package hold

import (
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
)

// holdEffects says what a hold stops, and what it does not.
func holdEffects(owner owners.Owner, target actions.Target, bearer bearer) []string {
	object := ownership.DescribeObject(owner)
	switch {
	case owner.Switch == owners.DenyWindow && !owners.AllowsSyncByHand(bearer):
		return []string{fmt.Sprintf("Nothing in %s is synced, not even by hand.", object)}
	case owner.Tool == owners.Application:
		return []string{fmt.Sprintf("Nothing in %s is synced, unless someone syncs it by hand.", object)}
	case owner.Switch == owners.Suspend:
		return []string{fmt.Sprintf("All of %s is suspended, so no upgrade reaches it.", object)}
	case owner.Tool == owners.HelmRelease:
		return []string{fmt.Sprintf("Flux stops correcting “%s”. An upgrade of %s still reaches it.", target.Name, object)}
	}
	return []string{"Flux leaves it alone. New commits do not reach it until the hold is released."}
}

// gitNews says what is known of the revision that Git has moved on to. Deckhand does not read Git, and goes by the owner's status.
func gitNews(hold actions.Hold, target actions.Target, revision string, matches bool) string {
	kept := "the hold keeps them out"
	if hold.Switch == "" && hold.Tool() != owners.Kustomization {
		kept = "the hold does not keep them out"
	}
	switch {
	case matches:
		return fmt.Sprintf("Git, at %s, matches what “%s” runs, so a release leaves it as it is.", revision, target.Name)
	case hold.Tool() == owners.HelmRelease:
		return fmt.Sprintf("HelmRelease “%s” has changes (%s), and %s. Deckhand cannot tell whether they fix “%s”.",
			hold.Owner.Name, revision, kept, target.Name)
	}
	return fmt.Sprintf("There are new commits, up to %s, and %s. Deckhand cannot tell whether they fix “%s”.", revision, kept, target.Name)
}

// releaseWarnings says what comes back when a hold ends.
func releaseWarnings(owner owners.Owner, target actions.Target) []string {
	what := "“" + target.Name + "”"
	if owner.Switch != "" || owner.Tool == owners.Application {
		what = "everything in " + ownership.DescribeObject(owner)
	}
	source := "Git says"
	if owner.Revision != "" {
		source += " at " + ownership.ShortRevision(owner.Revision) + " or later"
	}
	warning := fmt.Sprintf("%s returns %s to what %s, %s.", ownership.NameOf(owner), what, source, ownership.NextSync(owner))
	if owner.Matches {
		warning += fmt.Sprintf(" “%s” matches %s already.", target.Name, ownership.ShortRevision(owner.Revision))
	} else {
		warning += " Deckhand cannot tell whether that has a fix."
	}
	if owner.Tool == owners.Kustomization && owner.UID == "" {
		warning += " If Git has renamed or removed it during the hold, it stays: Flux will not prune it."
	}
	if owner.Pending == "" {
		return []string{warning}
	}
	return []string{
		fmt.Sprintf("The sync of %s, which the hold stopped, goes on first and brings that revision back. Terminate it in Argo CD first.",
			ownership.ShortRevision(owner.Pending)),
		warning,
	}
}

// activityOf is what the owner does while it is not held.
func activityOf(hold actions.Hold) string {
	if hold.StopsOnlySelfHeal() {
		return "self-healing"
	}
	return "syncing"
}

// refuseObstacle says why no hold would work.
func refuseObstacle(owner owners.Owner) *actions.Refusal {
	const revert = "Revert the change in Git."
	object := ownership.DescribeObject(owner)
	refusal := &actions.Refusal{Reason: actions.Invalid, Next: revert}
	switch {
	case owner.Obstacle == owners.SyncByHand:
		refusal.Cause, refusal.Next = "Someone is syncing "+object+" by hand, which no hold stops.", "Ask again when that has ended."
	case owner.Tool == owners.HelmRelease:
		refusal.Cause = "Only a suspension would stop " + object + ", and Git declares that it is not suspended."
	case owner.Obstacle == owners.MadeBySet:
		refusal.Cause = windowsInGit(owner) + ", and an ApplicationSet would switch automatic sync on again."
	case owner.Obstacle == owners.SyncUnderWay:
		refusal.Cause = windowsInGit(owner) + ", and nothing else stops the sync that is under way."
		refusal.Next = "Terminate that sync in Argo CD, and ask again."
	default:
		refusal.Cause = windowsInGit(owner) + ", and also that " + object + " syncs by itself."
	}
	return refusal
}

func refuseOldArgoCD(owner owners.Owner) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Invalid, Cause: windowsInGit(owner) + ", and the only other hold takes Argo CD 3.1.", Next: "Revert the change in Git.",
	}
}

func windowsInGit(owner owners.Owner) string {
	return fmt.Sprintf("Git declares the sync windows of project “%s”", owner.Project.Name)
}
