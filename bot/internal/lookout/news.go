package lookout

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/watch"
)

const (
	// staleFailure is how long before a watch was made a run may have failed, and still be news.
	staleFailure = time.Hour
	// deployLag is how long before a deploy is seen the bot's own write may lie, and be that deploy.
	deployLag = 30 * time.Second
)

// gather returns what a channel's watches see now.
func (l *Lookout) gather(
	ctx context.Context, board watch.Board, watches []watch.Watch, alarms []watch.Alarm, deploys []catalog.Deploy,
) watch.News {
	news := watch.News{Now: l.Clock.Now(), Sightings: map[types.UID]watch.Sighting{}}
	viewers := l.viewersOf(watches)
	lasting := map[types.UID]health.Code{}
	var unread []types.UID
	for _, card := range board.Cards {
		for _, t := range card.Lasting() {
			lasting[t.Target.UID] = t.Code
			l.sight(ctx, &news, card, t.Target, viewers)
			// A replica that has never read the sync would take it for mended.
			if t.Code == health.SyncFailed && news.Sightings[t.Target.UID].Ending == "" && !l.Catalog.KnowsSync(t.Target) {
				unread = append(unread, t.Target.UID)
			}
		}
		if card.Deploy != nil && card.Deploy.Ending == "" {
			l.sight(ctx, &news, card, card.Deploy.Target, viewers)
		}
	}
	for _, uid := range unread {
		delete(news.Sightings, uid)
	}
	for _, alarm := range alarms {
		entry, _ := l.Catalog.Entry(alarm.Target)
		hears := func(v *viewer) bool {
			isOld := alarm.Verdict.Code == health.RunFailed && v.Created.Sub(alarm.Began) > staleFailure
			awaited := slices.ContainsFunc(board.Cards, func(card watch.Card) bool {
				return card.Awaits(v.ID) && card.Deploy.Revision == alarm.Revision && !alarm.Verdict.Code.OfNeighbor()
			})
			return (!v.Next && v.InForce(news.Now) && !isOld || awaited) && v.covers(ctx, entry) == yes
		}
		if lasting[alarm.Target.UID] == alarm.Verdict.Code || !slices.ContainsFunc(viewers, hears) {
			continue
		}
		var pending bool
		if alarm.Told, pending = l.toldByChange(board.Channel, alarm); !pending || alarm.Told {
			news.Alarms = append(news.Alarms, alarm)
		}
	}
	for _, deploy := range deploys {
		if found, wanted := l.deployFor(ctx, board, viewers, deploy); wanted {
			news.Deploys = append(news.Deploys, found)
		}
	}
	return news
}

// sight adds how a workload of a card stands, unless that cannot be told now.
func (l *Lookout) sight(ctx context.Context, news *watch.News, card watch.Card, target actions.Target, viewers []*viewer) {
	entry, known := l.Catalog.Entry(target)
	if !known {
		if l.Catalog.Has(target.Kind, target.Namespace) {
			news.Sightings[target.UID] = watch.Sighting{Ending: watch.Deleted}
		} else if !l.serves(target.Namespace) {
			news.Sightings[target.UID] = watch.Sighting{Ending: watch.Unwatched}
		}
		return
	}
	covered := no
	for _, v := range viewers {
		if !v.Next && v.InForce(news.Now) || card.Awaits(v.ID) {
			covered = max(covered, v.covers(ctx, entry))
		}
	}
	switch covered {
	case yes:
		news.Sightings[target.UID] = sightingOf(entry)
	case no:
		if _, byAnother := news.Sightings[target.UID]; !byAnother {
			news.Sightings[target.UID] = watch.Sighting{Ending: watch.Unwatched}
		}
	}
}

func (l *Lookout) serves(namespace string) bool {
	return l.Namespaces == nil || slices.Contains(l.Namespaces, namespace)
}

// deployFor reports whether the channel is to have a card for a deploy.
func (l *Lookout) deployFor(ctx context.Context, board watch.Board, viewers []*viewer, seen catalog.Deploy) (watch.Deploy, bool) {
	deploy, wanted := watch.Deploy{Target: seen.Target, Revision: seen.Revision, At: seen.At}, false
	entry, known := l.Catalog.Entry(seen.Target)
	if !known || entry.Revision != seen.Revision {
		return deploy, false
	}
	for _, v := range viewers {
		switch {
		case !v.Deploys && !v.Next, !v.InForce(l.Clock.Now()), seen.At.Before(v.Created), board.Serves(v.ID), v.covers(ctx, entry) != yes:
		case v.Next:
			deploy.Awaited = append(deploy.Awaited, watch.Awaiter{Watch: v.ID, User: v.Creator.ID})
		default:
			wanted = true
		}
	}
	return deploy, len(deploy.Awaited) > 0 || wanted && !l.deployedFrom(board.Channel, seen)
}

// stepsFrom returns the steps on a workload or its pods, of those records that have their card in the channel.
func stepsFrom(channel string, records []change.Record, workload actions.Target) (steps []change.Step) {
	for _, record := range records {
		for _, step := range record.Steps {
			if record.Card.Channel == channel && !step.Hold && isAbout(step, workload) {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func isAbout(step change.Step, workload actions.Target) bool {
	return step.Plan.Subject().HasNameOf(workload)
}

// toldByChange reports whether the card of a change in the channel has told of a trouble, or is still following and may yet.
func (l *Lookout) toldByChange(channel string, alarm watch.Alarm) (told, pending bool) {
	if alarm.Verdict.Code.OfNeighbor() {
		return false, false
	}
	justNow := func(step change.Step) bool { return alarm.Ripe.Sub(step.Receipt.At) < deployLag }
	for _, step := range stepsFrom(channel, l.recordsSince(alarm.Began.Add(-actionLife)), alarm.Target) {
		following := step.State == change.Applied && !step.Followed
		switch state := step.Progress.State; {
		case step.State == change.Applying, following && state == actions.Working:
			pending = true
		case following && state == actions.Stalled,
			step.State == change.Applied && step.Plan.Right == rights.Run && state == actions.Failed && !step.Receipt.At.After(alarm.Began),
			step.State == change.Applied && step.Plan.Right == rights.Promote && alarm.Verdict.Code == health.RolloutAborted && justNow(step):
			told = true
		}
	}
	return told, pending
}

// actionLife is how long before a trouble a change that has ended may have begun, and still be the one that told of it.
const actionLife = 10 * time.Minute

// recordsSince returns the records that are open, or were made after that time.
func (l *Lookout) recordsSince(since time.Time) []change.Record {
	return l.Journal.Matching(func(record change.Record) bool { return !record.Closed || record.Created.After(since) })
}

// deployedFrom reports whether a deploy is the bot's own change, with a card in the channel.
func (l *Lookout) deployedFrom(channel string, deploy catalog.Deploy) bool {
	return slices.ContainsFunc(stepsFrom(channel, l.recordsSince(deploy.At.Add(-actionLife)), deploy.Target), func(step change.Step) bool {
		rolls := rights.RollsOut(step.Plan.Right)
		wrote := step.State == change.Applied && deploy.At.Sub(step.Receipt.At).Abs() < deployLag
		return rolls && (step.State == change.Applying || wrote && step.Receipt.Generation == deploy.Generation)
	})
}
