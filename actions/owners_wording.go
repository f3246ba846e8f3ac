package actions

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// maxOwnerName is the longest name of an object. A mark may hold anything.
const maxOwnerName = 253

func ownerName(owner owners.Owner) string {
	if owner.Tool == owners.Operator {
		return ownerObject(owner)
	}
	return owner.Tool.Product()
}

// ownerObject names the object that configures an owner, as in "Kustomization “shop”".
func ownerObject(owner owners.Owner) string {
	if owner.Ref.Name == "" {
		return "its " + owner.Kind
	}
	return fmt.Sprintf("%s “%s”", phrase.Shorten(owner.Kind, maxOwnerName), phrase.Shorten(owner.Ref.Name, maxOwnerName))
}

// ownedNoun is what an owner's sentence calls the target.
func ownedNoun(target Target) string {
	if target.Kind.Can(OwnsPods) {
		return "workload"
	}
	return target.Kind.Noun()
}

// nextSync says when an owner will notice a change.
func nextSync(owner owners.Owner) string {
	switch {
	case owner.Interval == 0:
		return "at its next sync"
	case owner.Tool == owners.Application:
		return "within moments"
	}
	return "within " + duration.HumanDuration(owner.Interval)
}

// ownerWarning says what an owner that undoes changes will do to this one.
func ownerWarning(owner owners.Owner, target Target) string {
	name, noun, through := ownerName(owner), ownedNoun(target), ""
	if owner.Ref.Name != "" {
		through = ", through " + ownerObject(owner)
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
	case certain && known:
		return fmt.Sprintf("%s sets this from Git%s. It will put the change back %s.", name, through, nextSync(owner))
	case certain:
		return fmt.Sprintf("%s sets this from Git%s. It is likely to put the change back %s.", name, through, nextSync(owner)) + unread
	}
	return fmt.Sprintf("%s manages this %s%s. If Git sets what you are changing, it will be put back %s.",
		name, noun, through, nextSync(owner)) + unread
}

// ownerNote says why an owner will leave the change alone, and for how long.
func ownerNote(owner owners.Owner, target Target) string {
	name, object := ownerName(owner), ownerObject(owner)
	manages := fmt.Sprintf("%s manages this %s", name, ownedNoun(target))
	switch {
	case owner.Stance == owners.Held:
		return fmt.Sprintf("Deckhand is holding %s off, so this lasts until that hold is released.", name)
	case owner.Stance == owners.HeldByOthers:
		return fmt.Sprintf("Someone else is holding %s off, so this lasts until they release it.", name)
	case owner.Stance == owners.Suspended:
		return fmt.Sprintf("%s, but %s is suspended. This lasts until it is resumed.", manages, object)
	case owner.Stance == owners.Ignores:
		return fmt.Sprintf("%s, but %s is set not to correct this.", manages, object)
	case owner.Tool == owners.Application:
		return fmt.Sprintf("%s, but %s does not self-heal. This lasts until its next sync.", manages, object)
	case owner.Tool == owners.HelmRelease:
		return fmt.Sprintf("%s, but %s does not correct drift. This lasts until its next upgrade.", manages, object)
	}
	return fmt.Sprintf("%s, as %s. Its next upgrade sets whatever the chart says.", manages, object)
}

// holdEffects says what a hold stops, and what it does not.
func holdEffects(owner owners.Owner, target Target) []string {
	switch owner.Tool {
	case owners.Application:
		return []string{fmt.Sprintf(
			"Switches self-heal off for the whole of %s, not only for “%s”. A new commit is still synced, over any change made by hand.",
			ownerObject(owner), target.Name)}
	case owners.HelmRelease:
		return []string{fmt.Sprintf("Flux stops correcting “%s”. An upgrade of %s still reaches it.", target.Name, ownerObject(owner))}
	}
	return []string{fmt.Sprintf("Flux leaves “%s” alone. New commits do not reach it until the hold is released.", target.Name)}
}

// releaseEffect says what comes back when a hold ends.
func releaseEffect(owner owners.Owner, target Target) string {
	what := "“" + target.Name + "”"
	if owner.Tool == owners.Application {
		what = "everything in " + ownerObject(owner)
	}
	source := "Git says"
	if owner.Revision != "" {
		source += " at " + shortRevision(owner.Revision)
	}
	return fmt.Sprintf("%s returns %s to what %s, %s.", ownerName(owner), what, source, nextSync(owner))
}

// shortRevision cuts a digest as Git does: "main@sha1:0b1d7a5".
func shortRevision(revision string) string {
	const abbreviated, whole = 7, 40
	start := strings.LastIndex(revision, ":") + 1
	if len(revision)-start >= whole && !strings.Contains(revision, " ") {
		revision = revision[:start+abbreviated]
	}
	return phrase.Shorten(revision, 2*whole)
}
