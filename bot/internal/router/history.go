package router

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

func listHistory(_ context.Context, c *call, r reading) (view.Message, error) {
	isChange := func(record change.Record) bool { return !rights.OnlyReads(record.Plan().Right) }
	list, err := records(c, r, isChange)
	if about := r.Target; err == nil && len(list.Records) == 0 && about.Namespace == "" && about.Kind == "" && about.Name != "" {
		// No object goes by that name, so it may be a namespace.
		r.Target.Namespace, r.Target.Name = about.Name, ""
		list, err = records(c, r, isChange)
		list.Request.Target = about
	}
	return report.History(c.scene(), list), err
}

func listActive(ctx context.Context, c *call, r reading) (view.Message, error) {
	ways := recreated(ctx, c.sites)
	list, err := records(c, r, activeIn(c.sites, ways))
	list.Recreated = ways
	return report.WithWatches(c.scene(), withSchedules(c, report.Active(c.scene(), list), r.Target), watchesIn(c)), err
}

// activeIn returns a test for the records that are in force, or wait for approval.
func activeIn(s sites, recreated map[string][]actions.Plan) func(change.Record) bool {
	idle := leftIdle(s)
	return func(record change.Record) bool {
		leftBehind := idle[record.ID] || len(recreated[record.ID]) > 0
		return record.InForce() || record.State() == change.Approving || record.MayHold() || leftBehind || record.Draining()
	}
}

// leftIdle returns the IDs of the records that left a workload paused or at zero, where it still is.
func leftIdle(s sites) map[string]bool {
	ids := map[string]bool{}
	for _, at := range s.admitted {
		for _, left := range change.LeftIdle(at.Journal.All()) {
			if at.who.Sees(left.Step().Target().Namespace) && at.FindsIdle(left.Step()) {
				ids[left.Record.ID] = true
			}
		}
	}
	return ids
}

// recreated returns, by record, the ways back of timed changes whose object was deleted and created again with their values.
func recreated(ctx context.Context, s sites) map[string][]actions.Plan {
	ctx, cancel := context.WithTimeout(ctx, spanTimeout)
	defer cancel()
	ways := map[string][]actions.Plan{}
	for _, at := range s.admitted {
		for _, lost := range change.LostTimers(at.Journal.All()) {
			inverse := lost.Inverse()
			was := inverse.Target
			query := catalog.Query{Visible: at.who.Sees, VisibleNode: at.who.SeesNode, Namespace: was.Namespace, Text: was.Name}
			query.Kinds = []actions.Kind{was.Kind}
			for _, entry := range at.Catalog.Find(query) {
				if inverse.Target = entry.Target; entry.Target.UID == was.UID {
					continue
				}
				// An inverse is refused unless it finds the values that its change set.
				if plan, err := at.Actions.Plan(ctx, inverse); err == nil && !plan.NoOp {
					ways[lost.Record.ID] = append(ways[lost.Record.ID], plan)
				}
			}
		}
	}
	return ways
}

// records lists what the caller may see of the journals, as far as it is about the read's target.
func records(c *call, r reading, keep func(change.Record) bool) (report.Records, error) {
	list := report.Records{Request: r.Read, Unavailable: slices.Clone(c.sites.silent), Link: func(record change.Record) string {
		return c.router.Slack.Permalink(record.Card.Channel, record.Card.Message, record.Card.Thread)
	}}
	for _, at := range c.sites.admitted {
		switch {
		case at.Journal.Ready():
			about := append(autoscalersOf(at, r.Target), r.Target)
			list.Records = append(list.Records, at.Journal.Select(func(record change.Record) bool {
				isAbout := func(target actions.Target) bool { return concerns(record, target) }
				return keep(record) && slices.ContainsFunc(about, isAbout) && at.who.SeesRecord(record)
			})...)
		case c.sites.only() != nil:
			return list, problem.NoJournal(nil)
		default:
			list.Unavailable = append(list.Unavailable, at.Name)
		}
	}
	slices.SortStableFunc(list.Records, func(a, b *change.Packed) int { return b.Created.Compare(a.Created) })
	return list, nil
}

// concerns reports whether a record changed what was named. A workload's name also finds its pods.
func concerns(record change.Record, about actions.Target) bool {
	is := func(target actions.Target) bool {
		named := about.Name == "" || target.Name == about.Name && (about.Kind == "" || about.Kind == target.Kind) ||
			target.IsNamedAsPodOf(about.Name)
		return named && (about.Namespace == "" || about.Namespace == target.Namespace)
	}
	return is(record.Target()) || slices.ContainsFunc(record.Steps, func(step change.Step) bool { return is(step.Target()) })
}
