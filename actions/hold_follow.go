package actions

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/internal/backoff"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Flux's own objects are polled, which takes no more than the right to get them. The pause grows from the first to the longest.
const (
	firstRevisionPoll   = time.Second
	longestRevisionPoll = time.Minute
)

// follow watches a hold until [Watch.Linger]: for its switch to be turned back, and for Git to move on.
func (h Hold) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	if h.pausesKEDA() {
		return h.followKEDA(ctx, c, watch, report)
	}
	last := watch.Last
	tell := func(progress Progress) {
		if !reflect.DeepEqual(progress, last) {
			last = progress
			report(progress)
		}
	}
	if h.Release {
		tell(Progress{State: Done, Summary: "released to " + h.tool().Product()})
		return nil
	}
	first, revision := watch.Receipt.Revision, watch.Last.Revision
	if tell(h.standing(revision)); !time.Now().Before(watch.Linger) {
		return nil
	}

	var running sync.WaitGroup
	defer running.Wait()
	lingering, cancel := context.WithDeadline(ctx, watch.Linger)
	defer cancel()
	resource, at := h.bearer(watch.Plan.Change.Target)
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", at.Name).String()}
	source := listwatch.From(c.limiter, c.options.Dynamic.Resource(resource).Namespace(at.Namespace), named)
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
			seen = h.revision(lingering, c)
			poll.Reset(polls.Next())
		}
		if cache.Status().State != listwatch.Live {
			continue
		}
		bearer, _ := cache.Get(at.Namespace, at.Name)
		if ending, ended := h.ending(bearer, at); ended {
			tell(ending)
			return nil
		}
		if first == "" {
			first = seen
		}
		if seen != "" && (seen != first || revision != "") {
			revision = seen
		}
		tell(h.standing(revision))
	}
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

// standing is the report on a hold that is in place. Revision is the one that Git has moved on to, if it has.
func (h Hold) standing(revision string) Progress {
	progress := Progress{State: Done, Summary: h.tool().Product() + " is held off", Revision: revision}
	switch {
	case revision == "":
	case h.tool() == owners.Kustomization:
		progress.Notes = []string{fmt.Sprintf("Git has moved on to %s, and the hold keeps that out.", revision)}
	default:
		progress.Notes = []string{fmt.Sprintf("Git has moved on to %s, which the hold does not keep out. It may have done its job.", revision)}
	}
	return progress
}

// ending is the report on a hold that is no longer Deckhand's to release. Bearer is nil if the object is gone.
func (h Hold) ending(bearer *unstructured.Unstructured, at Target) (Progress, bool) {
	if bearer == nil || bearer.GetUID() != at.UID {
		return Progress{State: Deleted, Summary: fmt.Sprintf("the %s was deleted", at.Kind.Noun()), Overwritten: true}, true
	}
	control := h.tool().Switch()
	progress := Progress{State: PutBack, Summary: "the hold was taken away", Overwritten: true}
	switch position, holders := control.Position(bearer), control.Holders(bearer); {
	case position == owners.OffByDeckhand, position == owners.Unset:
		return Progress{}, false
	case position == owners.OffByOthers:
		progress.State, progress.Summary = Replaced, "someone else has taken the hold over"
	case len(holders) == 0:
	case holders[0].Manager == owners.HoldManager:
		progress.State, progress.Summary = Replaced, "released since"
	default:
		progress.Summary += " by " + owners.DescribeManager(holders[0].Manager)
	}
	if parent := owners.ParentOf(bearer); progress.State == PutBack && h.tool() == owners.Application && parent != "" {
		progress.Cause = fmt.Sprintf("%s declares the Application, so a hold that lasts has to be set there.", parent)
	}
	return progress, true
}
