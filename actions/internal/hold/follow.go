package hold

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/backoff"
)

// An object of Flux's that has no switch is polled, which takes no more than the right to get it. The pause grows from the first to the
// longest.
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
		return h.followRelease(ctx, hold, watch, tell)
	}
	target := watch.Plan.Change.Target
	git := source{
		hold: hold, target: target, firstRevision: watch.Receipt.Revision, firstValues: watch.Receipt.Values,
		revision: watch.Last.Revision, matches: watch.Last.GitMatches,
	}
	if tell(git.progress()); !time.Now().Before(watch.Linger) {
		return nil
	}
	lingering, cancel := context.WithDeadline(ctx, watch.Linger)
	defer cancel()
	site, err := h.awaitSite(lingering, hold)
	if err != nil {
		return ctx.Err()
	}
	changes := make(chan struct{}, 1)
	resource, at := hold.Bearer(target)
	bearer := watchObject(lingering, site, resource, at, changes)
	owner := bearer
	if hold.Switch == owners.DenyWindow {
		owner = watchObject(lingering, site, hold.Tool().Resource(), hold.Owner, changes)
	}
	defer func() { cancel(); bearer.wait(); owner.wait() }()

	polls := backoff.New(firstRevisionPoll, longestRevisionPoll)
	var poll <-chan time.Time
	byLabel := at == target
	if byLabel {
		poll = time.After(polls.Next())
	}
	for {
		select {
		case <-lingering.Done():
			return ctx.Err()
		case <-changes:
			if config, _ := owner.get(); !byLabel {
				git.see(config)
			}
		case <-poll:
			git.see(h.getFlux(lingering, hold))
			poll = time.After(polls.Next())
		}
		object, known := bearer.get()
		if !known {
			continue
		}
		if ending, ended := endingProgress(hold, object, at); ended {
			tell(ending)
			return nil
		}
		tell(git.progress())
	}
}

// awaitSite is [Handler.siteOf] for a follower, which outlasts a cluster that is away.
func (h Handler) awaitSite(ctx context.Context, hold actions.Hold) (*kube.Client, error) {
	if hold.Tool() != owners.Application {
		return h.Client, nil
	}
	for pause := backoff.New(firstRevisionPoll, longestRevisionPoll); ; {
		if site, err := h.siteOf(ctx, hold); err == nil {
			return site, nil
		}
		if err := pause.Wait(ctx); err != nil {
			return nil, err
		}
	}
}

// source is what a follower knows of the Git that a hold keeps out.
type source struct {
	hold   actions.Hold
	target actions.Target
	// firstRevision and firstValues are as they were when the hold began.
	firstRevision, firstValues string
	// revision is what Git has moved on to, if it has.
	revision string
	matches  bool
	// movedTo is the project that the Application has moved to, if it has left the one with the window.
	movedTo string
}

// see takes in the owner's own object, which may be nil.
func (s *source) see(config *unstructured.Unstructured) {
	if config == nil {
		return
	}
	seen, values := ownership.ShortRevision(owners.Revision(config)), owners.ValuesDigest(config)
	s.firstRevision, s.firstValues = cmp.Or(s.firstRevision, seen), cmp.Or(s.firstValues, values)
	if values != s.firstValues {
		seen += " with values " + values
	}
	if seen != "" && (seen != s.firstRevision || s.revision != "") {
		s.revision = seen
	}
	s.matches, s.movedTo = s.revision != "" && owners.Matches(config, subjectOf(s.target)), ""
	if project := owners.ProjectOf(config, "").Name; s.hold.Switch == owners.DenyWindow && project != s.hold.Project.Name {
		s.movedTo = project
	}
}

// progress is the report on a hold that is in place.
func (s *source) progress() actions.Progress {
	progress := actions.Progress{
		State: actions.Done, Summary: s.hold.Stops(s.hold.Tool().Product()) + " is held off", Revision: s.revision, GitMatches: s.matches,
	}
	if s.revision != "" {
		progress.Notes = []string{gitNews(s.hold, s.target, s.revision, s.matches)}
	}
	if s.movedTo != "" {
		moved := fmt.Sprintf("The Application has moved to project “%s”, where the hold does not reach.", s.movedTo)
		progress.Notes = append(progress.Notes, moved)
	}
	return progress
}

// endingProgress is the report on a hold that is no longer Deckhand's to release. Bearer is nil if the object is gone.
func endingProgress(hold actions.Hold, bearer *unstructured.Unstructured, at actions.Target) (actions.Progress, bool) {
	if bearer == nil || bearer.GetUID() != at.UID {
		progress := actions.Progress{State: actions.Deleted, Summary: fmt.Sprintf("the %s was deleted", at.Kind.Noun()), Overwritten: true}
		if hold.Switch == "" && hold.Tool() != owners.Application {
			progress.Cause = "If it is restored from a backup, the hold’s label comes back with no timer. Release it by name then."
		}
		return progress, true
	}
	control := hold.Control()
	progress := actions.Progress{State: actions.PutBack, Summary: "the hold was taken away", Overwritten: true}
	switch position, managers := control.Position(bearer), owners.Managers(bearer, control.Path()...); {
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
		progress.Cause = fmt.Sprintf("%s declares the %s, so a hold that lasts has to be set there.", parent, at.Kind)
	}
	return progress, true
}
