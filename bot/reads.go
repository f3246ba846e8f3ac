package bot

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/audit"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// show answers a request that changes nothing.
func (c *call) show(ctx context.Context) error {
	message, err := c.read(ctx, c.request, view.Step{})
	if err == nil && c.request.Verb == command.Logs {
		c.auditLogs(ctx)
	}
	switch {
	case err != nil:
		return err
	case c.shares() != "":
		if _, err := c.chat.Post(ctx, c.place.Channel, c.place.Thread, message); err != nil {
			return err
		}
		c.redraw(ctx, c.scene().Say("Shared with the channel."))
	case c.request.Redraw:
		c.redraw(ctx, message)
	default:
		c.reply(ctx, message)
	}
	return nil
}

// auditLogs leaves a trail of the one read that can show secrets.
func (c *call) auditLogs(ctx context.Context) {
	line := audit.Line{Step: audit.Request, Outcome: "read", By: c.who.person(), Channel: c.place.Channel, Action: string(view.RightLogs), Target: c.request.Change.Target}
	if c.shares() != "" {
		line.Outcome = "shared"
	}
	c.trail.Log(ctx, line)
}

// shares names who asked to show the answer to the channel. Only logs and events can be shared.
func (c *call) shares() string {
	if c.request.Share && (c.request.Verb == command.Logs || c.request.Verb == command.Events) {
		return c.who.User
	}
	return ""
}

func (c *call) read(ctx context.Context, request command.Stored, step view.Step) (chat.Message, error) {
	scene, target := c.scene(), request.Change.Target
	if err := c.mayRead(ctx, request); err != nil {
		return chat.Message{}, err
	}
	query := catalog.Query{Visible: c.who.sees, Namespace: target.Namespace, Text: request.Filter}
	switch request.Verb {
	case command.Help:
		return scene.Help(request.Filter), nil
	case command.Whoami:
		return scene.Whoami(c.who.User, c.who.scope.Grants(), c.limits()), nil
	case command.List:
		if target.Kind != "" {
			query.Kinds = []actions.Kind{target.Kind}
		}
		return scene.List(request, c.catalog.List(query), c.catalog.Unavailable(c.who.sees), step), nil
	case command.Autoscalers:
		return scene.Autoscalers(request, c.catalog.ListAutoscalers(query), c.catalog.Unavailable(c.who.sees)), nil
	case command.History:
		records, err := c.records(ctx, target, func(r journal.Record) bool { return r.Plan.Right != actions.RightView })
		return scene.History(request, records, c.cardURL), err
	case command.Active:
		records, err := c.records(ctx, target, func(r journal.Record) bool { return r.InForce() || r.State == journal.Approving })
		return scene.Active(request, records, c.cardURL), err
	case command.Show:
		workload, err := c.cluster.Workload(ctx, target)
		return scene.Workload(workload, step), err
	case command.Pods:
		pods, err := c.cluster.Pods(ctx, target)
		return scene.Pods(request, pods), err
	case command.Pod:
		pod, err := c.cluster.Pod(ctx, target)
		return scene.Pod(pod), err
	case command.Why:
		diagnosis, err := c.cluster.Why(ctx, target)
		return scene.Why(target, diagnosis), err
	case command.Events:
		events, err := c.cluster.Events(ctx, target)
		return scene.Events(request, events, c.shares()), err
	case command.Logs:
		log, err := c.cluster.Logs(ctx, target, request.Container, request.Previous)
		return scene.Logs(request, log, c.shares()), err
	case command.Preview:
		plan, err := c.cluster.Preview(ctx, target, request.Surge, request.Unavailable)
		return scene.Preview(target, plan), err
	case command.Revisions:
		revisions, err := c.cluster.History(ctx, target)
		return scene.Revisions(request, revisions), err
	}
	return chat.Message{}, &view.Problem{Cause: "I do not know what this button asks for.", Next: "Type the command again."}
}

func (c *call) mayRead(ctx context.Context, request command.Stored) error {
	namespace := request.Change.Target.Namespace
	if spec, _ := command.Lookup(request.Verb); namespace == "" && len(spec.Kinds) == 0 {
		return nil // a listing, which leaves out what the person may not see
	}
	right, needs := actions.RightView, []actions.Permission(nil)
	switch request.Verb {
	case command.Logs:
		right, needs = view.RightLogs, []actions.Permission{{Verb: "get", Resource: "pods", Subresource: "log"}}
	case command.Pod, command.Pods:
		needs = []actions.Permission{{Verb: "list", Resource: "pods"}}
	case command.Why, command.Events:
		needs = []actions.Permission{{Verb: "list", Resource: "pods"}, {Verb: "list", Resource: "events"}}
	}
	if err := c.permit(c.who, right, namespace); err != nil {
		return err
	}
	return c.reviewer.require(ctx, c.who.identity, namespace, needs...)
}

// records lists what the caller may see of the journal. A workload's name also finds its pods.
func (c *call) records(ctx context.Context, about actions.Target, keep func(journal.Record) bool) ([]journal.Record, error) {
	if !c.journal.Ready() {
		return nil, errNoJournal
	}
	c.journal.CatchUp(ctx, 2*time.Second)
	return slices.DeleteFunc(c.journal.All(), func(record journal.Record) bool {
		target := record.Target()
		named := about.Name == "" || target.Name == about.Name && (about.Kind == "" || about.Kind == target.Kind) ||
			target.Kind == actions.KindPod && strings.HasPrefix(target.Name, about.Name+"-")
		return !named || !keep(record) || !c.who.sees(target.Namespace) || about.Namespace != "" && about.Namespace != target.Namespace
	}), nil
}

func (b *bot) cardURL(record journal.Record) string {
	return b.chat.Permalink(record.Card.Channel, record.Card.Message, record.Card.Thread)
}

// limits lists what holds for the caller whatever their grants say.
func (c *call) limits() []string {
	var limits []string
	if c.config.Namespaces != nil {
		limits = append(limits, "Namespaces you can see: "+strings.Join(c.namespaces(c.who.sees), ", "))
	}
	if home := c.who.scope.DefaultNamespace(); home != "" {
		limits = append(limits, "This channel’s namespace is "+home+".")
	}
	if c.who.identity != nil {
		limits = append(limits, "Kubernetes has the last word, and knows you as "+c.who.identity.Name+".")
	}
	if len(c.config.DisabledActions) > 0 {
		limits = append(limits, "Switched off for everyone: "+strings.Join(c.config.DisabledActions, ", "))
	}
	if c.config.ReadOnly {
		limits = append(limits, "I am in read-only mode, so I change nothing.")
	}
	return limits
}
