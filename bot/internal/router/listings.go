package router

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

func listingQuery(at *site, r reading) catalog.Query {
	query := catalog.Query{Visible: at.who.Sees, VisibleNode: at.who.SeesNode, Namespace: r.Target.Namespace, Text: r.Filter}
	if r.Target.Kind != "" {
		query.Kinds = []actions.Kind{r.Target.Kind}
	}
	return query
}

// troubledFirst moves the rows that are not well to the front, and otherwise keeps their order.
func troubledFirst[Row any](rows []Row, well func(Row) bool) []Row {
	return slices.Concat(
		slices.DeleteFunc(slices.Clone(rows), well),
		slices.DeleteFunc(rows, func(row Row) bool { return !well(row) }))
}

func listWorkloads(ctx context.Context, c *call, r reading) (view.Message, error) {
	var entries []catalog.Entry
	for _, at := range c.sites.admitted {
		entries = append(entries, at.Catalog.List(listingQuery(at, r))...)
	}
	entries = troubledFirst(visible(ctx, c.sites, entries, entryTarget), func(entry catalog.Entry) bool { return entry.Healthy })
	scene := c.scene()
	list := view.Listing{Entries: entries, Unavailable: unlistable(c.sites), Stepping: r.stepping}
	for _, at := range c.sites.admitted {
		list.Timers = append(list.Timers, change.OwedIn(at.Journal.Open(), "")...)
	}
	if inFlight := r.stepping.Change.Action != nil && !r.stepping.Done; !inFlight {
		list.Troubled = troubledRows(ctx, c.sites, scene.ListRows(r.Read, entries))
	}
	kinds := workloadKinds
	if r.Target.Kind != "" {
		kinds = []actions.Kind{r.Target.Kind}
	}
	return scene.Noting(scene.List(r.Read, list), blindSpots(ctx, c.sites, kinds...)), nil
}

func listAutoscalers(ctx context.Context, c *call, r reading) (view.Message, error) {
	var all []actions.Autoscaler
	for _, at := range c.sites.admitted {
		all = append(all, at.Catalog.ListAutoscalers(listingQuery(at, r))...)
	}
	all = visible(ctx, c.sites, all, autoscalerTarget)
	all = troubledFirst(all, func(each actions.Autoscaler) bool { return each.Limited == "" })
	scene := c.scene()
	return scene.Noting(scene.Autoscalers(r.Read, all, unlistable(c.sites)), blindSpots(ctx, c.sites, autoscalerKinds...)), nil
}

func listHistory(_ context.Context, c *call, r reading) (view.Message, error) {
	isChange := func(record change.Record) bool { return !rights.OnlyReads(record.Plan().Right) }
	list, err := records(c, r, isChange)
	if about := r.Target; err == nil && len(list.Records) == 0 && about.Namespace == "" && about.Kind == "" && about.Name != "" {
		// No object goes by that name, so it may be a namespace.
		r.Target.Namespace, r.Target.Name = about.Name, ""
		list, err = records(c, r, isChange)
		list.Request.Target = about
	}
	return c.scene().History(list), err
}

func listActive(ctx context.Context, c *call, r reading) (view.Message, error) {
	ways := recreated(ctx, c.sites)
	list, err := records(c, r, activeIn(c.sites, ways))
	list.Recreated = ways
	return c.scene().Active(list), err
}

// activeIn returns a test for the records that are in force, or wait for approval.
func activeIn(s sites, recreated map[string][]actions.Plan) func(change.Record) bool {
	idle := leftIdle(s)
	return func(record change.Record) bool {
		leftBehind := idle[record.ID] || len(recreated[record.ID]) > 0
		return record.InForce() || record.State() == change.Approving || record.MayHold() || leftBehind || record.Draining()
	}
}

// records lists what the caller may see of the journals, as far as it is about the read's target.
func records(c *call, r reading, keep func(change.Record) bool) (view.Records, error) {
	list := view.Records{Request: r.Read, Unavailable: slices.Clone(c.sites.silent), Link: func(record change.Record) string {
		return c.router.Slack.Permalink(record.Card.Channel, record.Card.Message, record.Card.Thread)
	}}
	for _, at := range c.sites.admitted {
		switch {
		case at.Journal.Ready():
			about := append(autoscalersOf(at, r.Target), r.Target)
			list.Records = append(list.Records, at.Journal.Matching(func(record change.Record) bool {
				isAbout := func(target actions.Target) bool { return concerns(record, target) }
				return keep(record) && slices.ContainsFunc(about, isAbout) && at.who.SeesRecord(record)
			})...)
		case c.sites.only() != nil:
			return list, problem.NoJournal(nil)
		default:
			list.Unavailable = append(list.Unavailable, at.Name)
		}
	}
	slices.SortStableFunc(list.Records, func(a, b change.Record) int { return b.Created.Compare(a.Created) })
	return list, nil
}

// podSuffix is what controllers add to a workload's name: an ordinal, or random letters after an optional hash. Those never hold a
// vowel, which tells web's pods from web-api's.
var podSuffix = regexp.MustCompile(`^(\d+|([b-df-hj-np-tv-xz0-9]{5,10}-)?[b-df-hj-np-tv-xz2-9]{5})$`)

// concerns reports whether a record changed what was named. A workload's name also finds its pods.
func concerns(record change.Record, about actions.Target) bool {
	is := func(target actions.Target) bool {
		suffix, hasPrefix := strings.CutPrefix(target.Name, about.Name+"-")
		named := about.Name == "" || target.Name == about.Name && (about.Kind == "" || about.Kind == target.Kind) ||
			target.Kind == actions.KindPod && hasPrefix && podSuffix.MatchString(suffix)
		return named && (about.Namespace == "" || about.Namespace == target.Namespace)
	}
	return is(record.Target()) || slices.ContainsFunc(record.Steps, func(step change.Step) bool { return is(step.Target()) })
}
