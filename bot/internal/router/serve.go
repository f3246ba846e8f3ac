package router

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view/form"
)

const (
	// callTimeout bounds a request up to its record.
	callTimeout = 30 * time.Second
	// slowAfter is how long a person waits before they are told that they are waiting.
	slowAfter = 4 * time.Second
)

// run does all that follows the ack.
func run(ctx context.Context, c *call) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// A trigger lives for three seconds, so it is spent before anything slow.
	switch request := c.line.Request; {
	case c.unreadable != nil:
	case command.TermsOf(request).AskReason:
		askReason(ctx, c, request)
		return
	case wantsForm(request) && isNamed(c) && c.out.modal == "" && !spansClusters(c):
		c.out.openModal(ctx, form.Loading(c.scene()))
	}
	if c.out.modal == "" {
		slow := c.scene().ShortMessage("The cluster is slow to answer. I am still on it.")
		defer time.AfterFunc(slowAfter, func() { c.out.reply(ctx, slow) }).Stop()
	}
	if err := serve(ctx, c); err != nil {
		c.refuse(ctx, err)
	}
}

// isNamed reports whether the request says what it is about.
func isNamed(c *call) bool {
	_, target := c.line.Request.Subject()
	_, isClick := c.line.Request.(command.Click)
	write, _ := c.line.Request.(command.Write)
	return target.Name != "" || isClick || write.Group != nil || c.picked != ""
}

// serve works out who is asking and where, and then hands the request to its handler.
func serve(ctx context.Context, c *call) (err error) {
	c.person, err = c.router.People.Identify(ctx, c.event.User, c.out.place.Channel)
	if err != nil {
		return err
	}
	if click, ok := c.line.Request.(command.Click); ok && c.unreadable == nil && clickers[click.Verb].needsNoGrant && c.person.Member {
		return serveUngranted(ctx, c, click)
	}
	known, err := knownClusters(c)
	if err != nil {
		return err
	}
	if c.unreadable != nil {
		return c.unreadable
	}
	candidates, err := place(c, known)
	if err != nil {
		return err
	}
	if err := checkOutage(c, candidates); err != nil {
		return err
	}
	c.sites, err = enter(ctx, c.person, candidates)
	if err != nil {
		return err
	}
	if err := checkChannel(ctx, c); err != nil {
		return err
	}
	if err := cmp.Or(c.line.Request.Validate(), checkPlaces(c, known)); err != nil {
		return err
	}
	if click, ok := c.line.Request.(command.Click); ok {
		c.site = c.sites.admitted[0]
		return serveClick(ctx, c, click)
	}
	if c.event.Kind == chat.Shortcut {
		return investigate(ctx, c)
	}
	if read, ok := c.line.Request.(command.Read); ok && read.Verb == command.Why && c.event.Kind == chat.Mention && c.event.Thread != "" {
		return whyInThread(ctx, c, read)
	}
	if write, ok := c.line.Request.(command.Write); ok && spansClusters(c) {
		return serveInEach(ctx, c, write)
	}
	return dispatch(ctx, c)
}

// dispatch works out which object a read or a write is about, and serves it.
func dispatch(ctx context.Context, c *call) error {
	verb, _ := c.line.Request.Subject()
	spec, _ := command.Lookup(verb)
	if err := checkIntegration(c, spec); err != nil {
		return err
	}
	switch read, _ := c.line.Request.(command.Read); {
	case read.Verb == command.Timeline:
		return readTimeline(ctx, c, read)
	case read.Verb == command.TakeOver:
		return takeOver(ctx, c, read)
	case read.SpansNamespace():
		return readNamespace(ctx, c, read)
	}
	write, _ := c.line.Request.(command.Write)
	if write.Group != nil {
		return serveGroup(ctx, c, write)
	}
	if len(spec.Kinds) > 0 || write.Change.Action != nil {
		if !isNamed(c) {
			return offerPicker(ctx, c, spec)
		}
		site, target, err := resolve(ctx, c, spec)
		if question, ok := errors.AsType[*problem.Problem](err); ok && question.Namesakes && verb == command.Why && c.sites.only() == nil {
			c.out.reply(ctx, diagnoseEach(ctx, c, question))
			return nil
		}
		if err != nil {
			return err
		}
		c.site, c.line.Request, c.change.Target = site, c.line.Request.At(target), target
	}
	if write, ok := c.line.Request.(command.Write); ok {
		return serveWrite(ctx, c, write)
	}
	read, _ := c.line.Request.(command.Read)
	return serveRead(ctx, c, read)
}

func checkChannel(ctx context.Context, c *call) error {
	member, err := c.router.Slack.InChannel(ctx, c.out.place.Channel)
	if err != nil {
		return problem.Slack(err)
	}
	switch verb, _ := c.line.Request.Subject(); {
	case member || verb == command.Help:
		return nil
	case verb == command.Home:
		c.line.Request = command.Read{Verb: command.Help}
		return nil
	}
	name, err := c.router.Slack.Name(ctx)
	if err != nil {
		return problem.Slack(err)
	}
	return problem.New("I am not in this conversation, so I could not post what happens. Nothing was changed.",
		"In a channel, invite me with /invite @"+name+" and try again. I do not work in direct messages.")
}

// checkIntegration refuses a request that can only be about a kind which is switched off wherever it could be.
func checkIntegration(c *call, spec command.Spec) error {
	_, named := c.line.Request.Subject()
	kind := named.Kind
	if kind == "" && len(spec.Kinds) == 1 {
		kind = spec.Kinds[0]
	}
	if spec.Verb == command.Nodes {
		kind = actions.KindNode
	}
	integration := kind.Integration()
	uses := func(at *site) bool { return at.Kube.Uses(integration) }
	if integration == "" || len(c.sites.silent) > 0 || slices.ContainsFunc(c.sites.admitted, uses) {
		return nil
	}
	return problem.New("I am not set up to work with "+kind.Noun()+"s here.",
		"Whoever runs me can switch that on with the chart value integrations."+string(integration)+"=true.")
}
