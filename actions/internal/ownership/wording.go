package ownership

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// maxOwnerName is the longest name of an object. A label or an annotation may contain anything.
const maxOwnerName = 253

// NameOf returns the name by which people know an owner, such as "Flux".
func NameOf(owner owners.Owner) string {
	if owner.Tool == owners.Operator {
		return DescribeObject(owner)
	}
	return owner.Tool.Product()
}

// DescribeObject names the object that configures an owner, as in "Kustomization “shop”".
func DescribeObject(owner owners.Owner) string {
	if owner.Ref.Name == "" {
		return "its " + owner.Kind
	}
	return fmt.Sprintf("%s “%s”", phrase.Shorten(owner.Kind, maxOwnerName), phrase.Shorten(owner.Ref.Name, maxOwnerName))
}

// ownedNoun is what an owner's sentence calls the target.
func ownedNoun(target actions.Target) string {
	if target.Kind.Can(actions.KeepsPods) {
		return "workload"
	}
	return target.Kind.Noun()
}

// NextSync says when an owner will notice a change.
func NextSync(owner owners.Owner) string {
	switch {
	case owner.Interval == 0:
		return "at its next sync"
	case owner.Tool == owners.Application:
		return "within moments"
	case owner.Tool == owners.ResourceSet:
		return "at its next sync, by default within an hour"
	}
	return "within " + duration.HumanDuration(owner.Interval)
}

// ownerWarning says what an owner that undoes changes will do to this one.
func ownerWarning(owner owners.Owner, target actions.Target) string {
	name, noun, through := NameOf(owner), ownedNoun(target), ""
	if owner.Ref.Name != "" {
		through = ", through " + DescribeObject(owner)
	}
	unread := ""
	if owner.Stance == owners.Unknown {
		unread = " Deckhand cannot read its settings."
	}
	switch certain, known := owner.Claim == owners.Certain, owner.Stance == owners.Corrects; {
	case owner.Tool == owners.Operator:
		return fmt.Sprintf("%s owns this %s, and its operator is likely to put the change back.", name, noun)
	case owner.Tool == owners.KEDA:
		return fmt.Sprintf("KEDA appears to manage this %s, and is likely to put the change back. A lasting change belongs there.", noun)
	case owner.Tool == owners.ResourceSet:
		return fmt.Sprintf("%s manages this %s%s. If that sets what you are changing, it will be put back %s. Deckhand has no hold for it.",
			name, noun, through, NextSync(owner))
	case owner.Stance == owners.CorrectsAtSync:
		return fmt.Sprintf("%s syncs this %s by itself%s. Even without self-heal, it may put the change back at any moment.", name, noun, through)
	case owner.Stance == owners.OverlooksUntilSync:
		return fmt.Sprintf("%s syncs this %s by itself%s. It ignores this difference, but lacks RespectIgnoreDifferences, "+
			"so its next sync sets what Git says.", name, noun, through)
	case owner.Stance == owners.Syncing && owner.Tool == owners.HelmRelease:
		return fmt.Sprintf("%s retries a failed upgrade of %s. Its next try will put the change back.", name, DescribeObject(owner))
	case owner.Stance == owners.Syncing:
		return fmt.Sprintf("%s has a sync of %s under way, or is retrying one. That will put the change back.", name, DescribeObject(owner))
	case owner.Stance == owners.WaitsForWindow:
		return fmt.Sprintf("Someone else’s sync window keeps %s off %s for now. When that ends, it will put the change back.",
			name, DescribeObject(owner))
	case owner.Stance == owners.WaitsForCommit:
		return fmt.Sprintf("%s has given up on its last sync of %s. Any new commit to that repository will put the change back.",
			name, DescribeObject(owner))
	case certain && known:
		return fmt.Sprintf("%s sets this from Git%s. It will put the change back %s.", name, through, NextSync(owner))
	case certain:
		return fmt.Sprintf("%s sets this from Git%s. It is likely to put the change back %s.", name, through, NextSync(owner)) + unread
	}
	return fmt.Sprintf("%s manages this %s%s. If Git sets what you are changing, it will be put back %s.",
		name, noun, through, NextSync(owner)) + unread
}

// ownerNote says why an owner will leave the change alone, and for how long.
func ownerNote(owner owners.Owner, target actions.Target) string {
	name, object := NameOf(owner), DescribeObject(owner)
	manages := fmt.Sprintf("%s manages this %s", name, ownedNoun(target))
	switch {
	case owner.Orphaned:
		return OrphanNote(owner, target)
	case owner.Stance == owners.Held:
		return fmt.Sprintf("Deckhand is holding %s off, so this lasts until that hold is released.", name)
	case owner.Stance == owners.HeldByOthers:
		return fmt.Sprintf("Someone else is holding %s off, so this lasts until they release it.", name)
	case owner.Stance == owners.Suspended:
		return fmt.Sprintf("%s, but %s is suspended. This lasts until it is resumed.", manages, object)
	case owner.Stance == owners.Ignores:
		return fmt.Sprintf("%s, but %s is set not to correct this.", manages, object)
	case owner.Tool == owners.Application:
		return fmt.Sprintf("%s, but %s does not sync by itself. This lasts until its next sync.", manages, object)
	case owner.Tool == owners.HelmRelease:
		return fmt.Sprintf("%s, but %s does not correct drift. This lasts until its next upgrade.", manages, object)
	}
	return fmt.Sprintf("%s, as %s. Its next upgrade sets whatever the chart says.", manages, object)
}

// OrphanNote says what becomes of an object that has left Git and was not pruned.
func OrphanNote(owner owners.Owner, target actions.Target) string {
	return fmt.Sprintf("Git no longer has “%s” in %s, and Flux will not prune it, so it stays as it is. "+
		"Delete it, unless it has moved to another Kustomization.", target.Name, DescribeObject(owner))
}

// ShortRevision cuts a digest as Git does: "main@sha1:0b1d7a5".
func ShortRevision(revision string) string {
	const abbreviated, whole = 7, 40
	start := strings.LastIndex(revision, ":") + 1
	if len(revision)-start >= whole && !strings.Contains(revision, " ") {
		revision = revision[:start+abbreviated]
	}
	return phrase.Shorten(revision, 2*whole)
}
