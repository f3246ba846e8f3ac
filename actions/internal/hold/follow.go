package hold

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/internal/backoff"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Flux's own objects are polled, which takes no more than the right to get them. The pause grows from the first to the longest.
const (
	firstRevisionPoll   = time.Second
	longestRevisionPoll = time.Minute
)

// Follow watches a hold until [actions.Watch.Linger]: for its switch to be turned back, and for Git to move on.
func (h Handler) Follow(ctx context.Context, hold actions.Hold, watch actions.Watch, report func(actions.Progress)) error {
	if hold.PausesKEDA() {
		return h.followKEDA(ctx, hold, watch, report)
	}
	last := watch.Last
	tell := func(progress actions.Progress) {
		if !reflect.DeepEqual(progress, last) {
			last = progress
			report(progress)
		}
	}
	if hold.Release {
		tell(h.releasedProgress(ctx, hold, watch.Plan.Change.Target))
		return nil
	}
	first, revision := watch.Receipt.Revision, watch.Last.Revision
	if tell(standingProgress(hold, revision)); !time.Now().Before(watch.Linger) {
		return nil
	}

	var running sync.WaitGroup
	defer running.Wait()
	lingering, cancel := context.WithDeadline(ctx, watch.Linger)
	defer cancel()
	resource, at := hold.Bearer(watch.Plan.Change.Target)
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", at.Name).String()}
	source := listwatch.From(h.Client.Options.Limiter, h.Client.Options.Dynamic.Resource(resource).Namespace(at.Namespace), named)
	cache, changes := notifyingCache(source)
	running.Go(func() { cache.Run(lingering) })

	polls := backoff.New(firstRevisionPoll, longestRevisionPoll)
	poll := time.NewTimer(polls.Next())
	defer poll.Stop()
	for {
		var seen string
		select {
		case <-lingering.Done():
			return ctx.Err()
		case <-changes:
		case <-poll.C:
			seen = h.revision(lingering, hold)
			poll.Reset(polls.Next())
		}
		if cache.Status().State != listwatch.Live {
			continue
		}
		bearer, _ := cache.Get(at.Namespace, at.Name)
		if ending, ended := endingProgress(hold, bearer, at); ended {
			tell(ending)
			return nil
		}
		if first == "" {
			first = seen
		}
		if seen != "" && (seen != first || revision != "") {
			revision = seen
		}
		tell(standingProgress(hold, revision))
	}
}

// releasedProgress is the report on a release. One by a timer was never shown as a plan, so this too says if the object has left Git.
func (h Handler) releasedProgress(ctx context.Context, hold actions.Hold, target actions.Target) actions.Progress {
	progress := actions.Progress{State: actions.Done, Summary: "released to " + hold.Tool().Product()}
	if hold.Tool() != owners.Kustomization {
		return progress
	}
	if owner, _, err := h.findOwner(ctx, hold, target); err == nil && owner.Orphaned {
		progress.Summary, progress.Notes = "released", []string{ownership.OrphanNote(owner, target)}
	}
	return progress
}

// notifyingCache returns a cache of whole objects, and a channel that has a value whenever the cache may have changed.
func notifyingCache(source listwatch.Source) (*listwatch.Cache[*unstructured.Unstructured], <-chan struct{}) {
	changes := make(chan struct{}, 1)
	notify := func(*unstructured.Unstructured) {
		select {
		case changes <- struct{}{}:
		default:
		}
	}
	whole := func(object *unstructured.Unstructured) *unstructured.Unstructured { return object }
	return listwatch.New(source, whole, listwatch.Options[*unstructured.Unstructured]{
		OnPut: notify, OnDelete: notify, OnStatus: func(listwatch.Status) { notify(nil) },
	}), changes
}

// standingProgress is the report on a hold that is in place. Revision is the one that Git has moved on to, if it has.
func standingProgress(hold actions.Hold, revision string) actions.Progress {
	progress := actions.Progress{State: actions.Done, Summary: hold.Stops(hold.Tool().Product()) + " is held off", Revision: revision}
	const unknown = "Deckhand cannot tell whether the new commits change this workload, or fix it."
	switch {
	case revision == "":
	case hold.Tool() == owners.Kustomization:
		progress.Notes = []string{fmt.Sprintf("Git has moved on to %s, and the hold keeps that out. %s", revision, unknown)}
	default:
		progress.Notes = []string{fmt.Sprintf("Git has moved on to %s, which the hold does not keep out. %s", revision, unknown)}
	}
	return progress
}

// endingProgress is the report on a hold that is no longer Deckhand's to release. Bearer is nil if the object is gone.
func endingProgress(hold actions.Hold, bearer *unstructured.Unstructured, at actions.Target) (actions.Progress, bool) {
	if bearer == nil || bearer.GetUID() != at.UID {
		progress := actions.Progress{State: actions.Deleted, Summary: fmt.Sprintf("the %s was deleted", at.Kind.Noun()), Overwritten: true}
		if hold.Tool() != owners.Application {
			progress.Cause = "If it is restored from a backup, the hold’s label comes back with no timer. Release it by name then."
		}
		return progress, true
	}
	control := hold.Tool().Switch()
	progress := actions.Progress{State: actions.PutBack, Summary: "the hold was taken away", Overwritten: true}
	switch position, managers := control.Position(bearer), control.Managers(bearer); {
	case position == owners.OffByDeckhand, position == owners.Unset:
		return actions.Progress{}, false
	case position == owners.OffByOthers:
		progress.State, progress.Summary = actions.Replaced, "someone else has taken the hold over"
	case len(managers) == 0:
	case managers[0].Manager == owners.HoldManager:
		progress.State, progress.Summary = actions.Replaced, "released since"
	default:
		progress.Summary += " by " + owners.DescribeManager(managers[0].Manager)
	}
	if parent := owners.ParentOf(bearer); progress.State == actions.PutBack && hold.Tool() == owners.Application && parent != "" {
		progress.Cause = fmt.Sprintf("%s declares the Application, so a hold that lasts has to be set there.", parent)
	}
	return progress, true
}
