package bot

import (
	"context"
	"slices"

	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/journal"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

// actor is a person in a channel, under the policy as it was when they acted.
type actor struct {
	policy.Asker
	name, email string
	policy      *policy.Policy

	// The rest is set by admit. identity is nil unless Kubernetes has the last word.
	scope    policy.Scope
	identity *policy.Identity
	sees     func(namespace string) bool
}

func (a actor) person() journal.Person { return journal.Person{ID: a.User, Name: a.name} }

// identify asks Slack who someone is. When Slack cannot say, the answer is no.
func (b *bot) identify(ctx context.Context, user, channel string) (actor, error) {
	person, err := b.chat.Person(ctx, user)
	if err != nil {
		b.log.Warn("cannot identify a user", "user", user, "error", err)
		return actor{}, &view.Problem{Cause: "Slack could not tell me who is asking, so the answer is no.", Next: "Try again in a moment."}
	}
	who := actor{
		Asker: policy.Asker{User: user, Member: person.Member, Channel: channel},
		name:  person.Name, email: person.Email, policy: b.policies.current.Load(),
	}
	for _, group := range who.policy.Groups() {
		// Grants only add, so a group that cannot be read costs its members and nobody else.
		members, err := b.chat.GroupMembers(ctx, group)
		if err != nil {
			b.log.Warn("cannot read a user group; it grants nothing", "group", group, "permanent", chat.IsPermanent(err), "error", err)
		}
		if slices.Contains(members, user) {
			who.Groups = append(who.Groups, group)
		}
	}
	return who, nil
}

// admit settles what someone may see, before any name is looked up.
func (b *bot) admit(ctx context.Context, who *actor) error {
	scope, err := who.policy.Admit(who.Asker)
	if err != nil {
		return err
	}
	identity, checked, err := who.policy.KubernetesIdentity(who.User, who.email)
	if err != nil {
		return err
	}
	sees := func(namespace string) bool {
		return (b.config.Namespaces == nil || slices.Contains(b.config.Namespaces, namespace)) && scope.Sees(namespace)
	}
	if checked {
		allowed, err := b.reviewer.visible(ctx, identity, b.namespaces(sees))
		if err != nil {
			return err
		}
		who.identity, sees = &identity, func(namespace string) bool { return slices.Contains(allowed, namespace) }
	}
	who.scope, who.sees = scope, sees
	return nil
}

// namespaces lists the bot's namespaces that pass the filter.
func (b *bot) namespaces(keep func(string) bool) []string {
	all := slices.Clone(b.config.Namespaces)
	if all == nil {
		b.catalog.List(catalog.Query{Visible: func(namespace string) bool {
			all = append(all, namespace)
			return false
		}})
	}
	return slices.DeleteFunc(all, func(namespace string) bool { return !keep(namespace) })
}
