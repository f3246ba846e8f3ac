package router

import (
	"cmp"
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// reading is a read that the gate has allowed.
type reading struct {
	command.Read
	// sharedBy is the name of whoever asked to show the answer to the channel, if anyone.
	sharedBy string
	// stepping is a stepper's write that the answer should show.
	stepping view.Stepping
}

// reader answers one verb that changes nothing.
type reader struct {
	draw func(context.Context, *call, reading) (view.Message, error)
	// shareable lets the person show the answer to the channel.
	shareable bool
}

var readers = map[command.Verb]reader{
	command.Home:        {draw: showHome},
	command.Help:        {draw: showHelp},
	command.Whoami:      {draw: showWhoami},
	command.Clusters:    {draw: listClusters},
	command.Cancel:      {draw: showCancelled},
	command.List:        {draw: listWorkloads},
	command.Autoscalers: {draw: listAutoscalers},
	command.History:     {draw: listHistory},
	command.Active:      {draw: listActive},
	command.Show:        {draw: showWorkload},
	command.Pods:        {draw: showPods},
	command.Top:         {draw: showTop},
	command.Nodes:       {draw: listNodes},
	command.Pod:         {draw: showPod},
	command.Why:         {draw: showWhy, shareable: true},
	command.Events:      {draw: showEvents, shareable: true},
	command.Logs:        {draw: showLogs, shareable: true},
	command.Preview:     {draw: showPreview},
	command.Revisions:   {draw: showRevisions},
}

var errUnknownVerb = problem.New("I do not know what this button asks for.", "Type the command again.")

// serveRead answers a request that changes nothing.
func serveRead(ctx context.Context, c *call, read command.Read) error {
	if read.Share && readers[read.Verb].shareable {
		return share(ctx, c, read)
	}
	message, err := answer(ctx, c, reading{Read: read})
	switch {
	case err != nil:
		return err
	case read.Redraw:
		c.out.redraw(ctx, message)
	default:
		c.out.reply(ctx, message)
	}
	return nil
}

// answer authorizes a read and draws it. A listing keeps the clusters that allow it, and is refused if none does.
func answer(ctx context.Context, c *call, asked reading) (view.Message, error) {
	handler, known := readers[asked.Verb]
	if !known {
		return view.Message{}, errUnknownVerb
	}
	candidates := c.sites.admitted
	if c.site != nil {
		candidates = []*site{c.site}
	}
	allowed := *c
	var refusal error
	allowed.sites.admitted = slices.DeleteFunc(slices.Clone(candidates), func(at *site) bool {
		_, err := at.Gate.Authorize(ctx, at.who, access.Read{Verb: asked.Verb, Target: asked.Target})
		refusal = cmp.Or(refusal, err)
		return err != nil
	})
	if len(allowed.sites.admitted) == 0 && refusal != nil {
		return view.Message{}, refusal
	}
	return handler.suited(asked.Read).draw(ctx, &allowed, asked)
}

func showWorkload(ctx context.Context, c *call, r reading) (view.Message, error) {
	workload, err := c.site.Actions.Workload(ctx, r.Target)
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
	pods, err := c.site.Actions.Pods(ctx, r.Target)
	return c.scene().Pods(r.Read, pods), err
}

func showPod(ctx context.Context, c *call, r reading) (view.Message, error) {
	pod, err := c.site.Actions.Pod(ctx, r.Target)
	return c.scene().Pod(pod), err
}

func showEvents(ctx context.Context, c *call, r reading) (view.Message, error) {
	events, err := c.site.Actions.Events(ctx, r.Target)
	if r.sharedBy != "" {
		events = view.OnlySeen(events, r.Seen)
	}
	return c.scene().Events(r.Read, events, r.sharedBy), cmp.Or(err, r.checkSeen(view.EventsSeen(events)))
}

func showLogs(ctx context.Context, c *call, r reading) (view.Message, error) {
	query := actions.LogQuery{Container: r.Container, Previous: r.Previous}
	log, err := c.site.Actions.Logs(ctx, r.Target, query)
	if err == nil && r.checkSeen(view.LogSeen(log)) != nil && !r.Seen.Until.IsZero() {
		query.Until = r.Seen.Until // The log has grown, so those lines lie further back.
		log, err = c.site.Actions.Logs(ctx, r.Target, query)
	}
	return c.scene().Logs(r.Read, log, r.sharedBy), cmp.Or(err, r.checkSeen(view.LogSeen(log)))
}

func showPreview(ctx context.Context, c *call, r reading) (view.Message, error) {
	plan, err := c.site.Actions.Preview(ctx, r.Target, r.Surge, r.Unavailable)
	return c.scene().Preview(r.Target, plan), err
}

func showRevisions(ctx context.Context, c *call, r reading) (view.Message, error) {
	revisions, err := c.site.Actions.History(ctx, r.Target)
	return c.scene().Revisions(r.Read, revisions), err
}
