package router

import (
	"cmp"
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/logs"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// searchLogs reads the logs again for each page, as no replica keeps them.
func searchLogs(ctx context.Context, c *call, r reading) (view.Message, error) {
	found, err := logs.Read(ctx, c.site.Kube, r.Target, actions.LogQuery{
		AllPods: true, Selector: r.Selector, Container: r.Container, Previous: r.Previous, AllContainers: r.Search.AllContainers,
		Grep: r.Search.Grep, Since: r.Search.Since, Until: r.Search.Until, Tail: r.Search.Tail,
	})
	return c.scene().LogMatches(r.Read, found, r.sharedBy), cmp.Or(err, r.checkSeen(view.PageSeen(r.Read, found)))
}

func showTop(ctx context.Context, c *call, r reading) (view.Message, error) {
	if r.SpansNamespace() {
		pods, err := inspect.PodsIn(ctx, c.site.Kube, r.Target, r.Selector)
		return c.scene().Top(r.Read, pods), err
	}
	pods, err := inspect.Pods(ctx, c.site.Kube, r.Target)
	return c.scene().Top(r.Read, pods), err
}

func showWorkload(ctx context.Context, c *call, r reading) (view.Message, error) {
	workload, err := inspect.Workload(ctx, c.site.Kube, r.Target)
	timers := timersOn(c.site, workload.Target)
	if workload.Autoscaler != nil {
		timers = append(timers, timersOn(c.site, *workload.Autoscaler)...)
	}
	return c.scene().Workload(workload, hiddenTrouble(ctx, c, workload), timers, r.stepping), err
}

// timersOn lists the timed changes and the holds that are in force on one object.
func timersOn(at *site, target actions.Target) []change.Owed {
	return slices.DeleteFunc(change.OwedIn(at.Journal.Open(), ""), func(owed change.Owed) bool {
		return owed.Step().Target().UID != target.UID
	})
}

func showPods(ctx context.Context, c *call, r reading) (view.Message, error) {
	pods, err := inspect.Pods(ctx, c.site.Kube, r.Target)
	return c.scene().Pods(r.Read, pods), err
}

func showPod(ctx context.Context, c *call, r reading) (view.Message, error) {
	pod, err := inspect.Pod(ctx, c.site.Kube, r.Target)
	return c.scene().Pod(pod), err
}

func showEvents(ctx context.Context, c *call, r reading) (view.Message, error) {
	events, err := inspect.Events(ctx, c.site.Kube, r.Target)
	if r.sharedBy != "" {
		events = view.OnlySeen(events, r.Seen)
	}
	return c.scene().Events(r.Read, events, r.sharedBy), cmp.Or(err, r.checkSeen(view.EventsSeen(events)))
}

func showPreview(ctx context.Context, c *call, r reading) (view.Message, error) {
	plan, err := c.site.Actions.Preview(ctx, r.Target, r.Surge, r.Unavailable)
	return c.scene().Preview(r.Target, plan), err
}

func showRevisions(ctx context.Context, c *call, r reading) (view.Message, error) {
	revisions, err := inspect.History(ctx, c.site.Kube, r.Target)
	return c.scene().Revisions(r.Read, revisions), err
}

func showJob(ctx context.Context, c *call, r reading) (view.Message, error) {
	if r.Target.Kind.Can(actions.Scheduled) {
		cronJob, err := inspect.CronJob(ctx, c.site.Kube, r.Target)
		return c.scene().CronJob(cronJob, timersOn(c.site, cronJob.Target)), err
	}
	job, err := inspect.Job(ctx, c.site.Kube, r.Target)
	return c.scene().Job(job), err
}

// showNode answers every read of one node with the same card.
func showNode(ctx context.Context, c *call, r reading) (view.Message, error) {
	node, err := inspect.Node(ctx, c.site.Kube, r.Target)
	if err != nil {
		return view.Message{}, err
	}
	load, err := inspect.NodeLoad(ctx, c.site.Kube, node.Target, c.site.Namespaces)
	seen := slices.DeleteFunc(slices.Clone(load.Pods), func(pod actions.Pod) bool { return !c.site.who.SeesPods(ctx, pod.Target.Namespace) })
	data := view.NodeData{Node: node, Load: load, Seen: seen, Timers: timersOn(c.site, node.Target)}
	return c.scene().Node(r.Read, data, r.sharedBy), cmp.Or(err, r.checkSeen(view.NodeSeen(node)))
}
