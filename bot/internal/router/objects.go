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
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
)

// searchLogs reads the logs again for each page, as no replica keeps them.
func searchLogs(ctx context.Context, c *call, r reading) (view.Message, error) {
	found, err := logs.Read(ctx, c.site.Kube, r.Target, actions.LogQuery{
		AllPods: true, Selector: r.Selector, Container: r.Container, Previous: r.Previous, AllContainers: r.Search.AllContainers,
		Grep: r.Search.Grep, Errors: r.Search.Errors, Since: r.Search.Since, Until: r.Search.Until, Tail: r.Search.Tail,
	})
	return report.LogMatches(c.scene(), r.Read, found, r.sharedBy), cmp.Or(err, r.checkSeen(report.PageSeen(r.Read, found)))
}

func showTop(ctx context.Context, c *call, r reading) (view.Message, error) {
	if r.SpansNamespace() {
		pods, err := inspect.PodsIn(ctx, c.site.Kube, r.Target, r.Selector)
		return report.Top(c.scene(), r.Read, pods), err
	}
	pods, err := inspect.Pods(ctx, c.site.Kube, r.Target)
	return report.Top(c.scene(), r.Read, pods), err
}

func showWorkload(ctx context.Context, c *call, r reading) (view.Message, error) {
	workload, err := inspect.Workload(ctx, c.site.Kube, r.Target)
	if err != nil {
		return view.Message{}, err
	}
	timers := timersOn(c.site, workload.Target)
	if workload.Autoscaler != nil {
		timers = append(timers, timersOn(c.site, *workload.Autoscaler)...)
	}
	message := report.Workload(c.scene(), workload, standing(ctx, c, r, workload.Target), timers, r.stepping)
	return withSchedules(c, message, workload.Target), nil
}

// timersOn lists the timed changes and the holds that are in force on one object.
func timersOn(at *site, target actions.Target) []change.Owed {
	return slices.DeleteFunc(change.OwedIn(at.Journal.Open(), ""), func(owed change.Owed) bool {
		return owed.Step().Target().UID != target.UID
	})
}

func showPods(ctx context.Context, c *call, r reading) (view.Message, error) {
	pods, err := inspect.Pods(ctx, c.site.Kube, r.Target)
	return report.Pods(c.scene(), r.Read, pods), err
}

func showPod(ctx context.Context, c *call, r reading) (view.Message, error) {
	pod, err := inspect.Pod(ctx, c.site.Kube, r.Target)
	return report.Pod(c.scene(), pod), err
}

func showEvents(ctx context.Context, c *call, r reading) (view.Message, error) {
	events, err := inspect.Events(ctx, c.site.Kube, r.Target)
	if r.sharedBy != "" {
		events = report.OnlySeen(events, r.Seen)
	}
	return report.Events(c.scene(), r.Read, events, r.sharedBy), cmp.Or(err, r.checkSeen(report.EventsSeen(events)))
}

func showPreview(ctx context.Context, c *call, r reading) (view.Message, error) {
	plan, err := c.site.Actions.Preview(ctx, r.Target, r.Surge, r.Unavailable)
	return report.Preview(c.scene(), r.Target, plan), err
}

func showRevisions(ctx context.Context, c *call, r reading) (view.Message, error) {
	revisions, err := inspect.History(ctx, c.site.Kube, r.Target)
	return report.Revisions(c.scene(), r.Read, revisions), err
}

func showJob(ctx context.Context, c *call, r reading) (view.Message, error) {
	if r.Target.Kind.Can(actions.Scheduled) {
		cronJob, err := inspect.CronJob(ctx, c.site.Kube, r.Target)
		if err != nil {
			return view.Message{}, err
		}
		message := report.CronJob(c.scene(), cronJob, standing(ctx, c, r, cronJob.Target), timersOn(c.site, cronJob.Target))
		return withSchedules(c, message, cronJob.Target), nil
	}
	job, err := inspect.Job(ctx, c.site.Kube, r.Target)
	if err != nil {
		return view.Message{}, err
	}
	return report.Job(c.scene(), job, standing(ctx, c, r, job.Target)), nil
}

// showNode answers every read of one node with the same card.
func showNode(ctx context.Context, c *call, r reading) (view.Message, error) {
	node, err := inspect.Node(ctx, c.site.Kube, r.Target)
	if err != nil {
		return view.Message{}, err
	}
	load, err := inspect.NodeLoad(ctx, c.site.Kube, node.Target, c.site.Namespaces)
	seen := slices.DeleteFunc(slices.Clone(load.Pods), func(pod actions.Pod) bool { return !c.site.who.SeesPods(ctx, pod.Target.Namespace) })
	data := report.NodeData{Node: node, Load: load, Seen: seen, Timers: timersOn(c.site, node.Target)}
	return report.Node(c.scene(), r.Read, data, r.sharedBy), cmp.Or(err, r.checkSeen(report.NodeSeen(node)))
}

func showQuota(ctx context.Context, c *call, r reading) (view.Message, error) {
	limits, err := inspect.Quota(ctx, c.site.Kube, r.Target)
	return report.Quota(c.scene(), r.Read, limits), err
}
