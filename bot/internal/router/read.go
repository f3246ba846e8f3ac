package router

import (
	"cmp"
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/logs"
	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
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
	command.Versions:    {draw: showVersions},
	command.Cancel:      {draw: showCancelled},
	command.List:        {draw: listWorkloads},
	command.Autoscalers: {draw: listAutoscalers},
	command.History:     {draw: listHistory},
	command.Timeline:    {draw: showTimeline, shareable: true},
	command.Handover:    {draw: showHandover, shareable: true},
	command.Active:      {draw: listActive},
	command.Schedules:   {draw: listSchedules},
	command.Show:        {draw: showWorkload},
	command.Pods:        {draw: showPods},
	command.PodList:     {draw: listPods},
	command.Top:         {draw: showTop},
	command.Quota:       {draw: showQuota},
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
	ctx, end := c.router.LargeReads.Begin(ctx)
	defer end()
	return handler.suited(asked.Read).draw(ctx, &allowed, asked)
}

func showLogs(ctx context.Context, c *call, r reading) (view.Message, error) {
	query := actions.LogQuery{Container: r.Container, Previous: r.Previous}
	log, err := logs.Read(ctx, c.site.Kube, r.Target, query)
	if err == nil && r.checkSeen(report.LogSeen(log)) != nil && !r.Seen.Until.IsZero() {
		query.Until = r.Seen.Until // The log has grown, so those lines lie further back.
		log, err = logs.Read(ctx, c.site.Kube, r.Target, query)
	}
	whole := logs.AllOf(ctx, c.site.Kube, r.Target)
	return report.Logs(c.scene(), r.Read, log, whole, r.sharedBy), cmp.Or(err, r.checkSeen(report.LogSeen(log)))
}

// suited returns the reader with the view that fits the read's target, where that is not the verb's usual one.
func (h reader) suited(read command.Read) reader {
	switch kind := read.Target.Kind; {
	case kind.Can(actions.HostsPods) && !command.IsListing(read):
		h.draw = showNode
	case kind.Can(actions.RunsToEnd) && read.Verb == command.Show:
		h.draw = showJob
	case read.Verb == command.Logs && read.Search != nil:
		h.draw = searchLogs
	}
	return h
}

// readNamespace serves a read of a whole namespace: the one that was named, or the only one that could be meant. Otherwise it asks.
func readNamespace(ctx context.Context, c *call, read command.Read) error {
	var could []actions.Target
	for _, at := range c.sites.admitted {
		namespaces := at.who.Namespaces()
		if only, ok := onlyNamespace(at, read.Target.Namespace); ok {
			namespaces = []string{only}
		}
		for _, namespace := range slices.Sorted(slices.Values(namespaces)) {
			if at.who.Sees(namespace) {
				could = append(could, actions.Target{Cluster: at.Name, Namespace: namespace})
			}
		}
	}
	return readOneOf(ctx, c, read, could)
}

// readOneOf serves a read in the one place that could be meant, which is in the channel's own cluster if any is. Otherwise it asks.
func readOneOf(ctx context.Context, c *call, read command.Read, could []actions.Target) error {
	elsewhere := func(target actions.Target) bool { return target.Cluster != c.person.DefaultCluster() }
	if usual := slices.DeleteFunc(slices.Clone(could), elsewhere); len(usual) > 0 {
		could, c.sites.silent = usual, nil
	}
	question := problem.New("That could be in several namespaces.", "Which one do you mean?")
	switch {
	case len(c.sites.silent) > 0:
		question = problem.New(view.Unavailable(c.sites.silent), "Name the cluster, or try again in a moment.")
	case len(could) == 0:
		return access.ErrHidden
	case len(could) == 1:
		read.Target = could[0]
		c.site, c.line.Request = c.sites.named(read.Target.Cluster), read
		return serveRead(ctx, c, read)
	}
	for _, target := range could {
		question.Choices = append(question.Choices, read.At(target))
	}
	return question
}
