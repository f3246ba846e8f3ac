package access

import (
	"context"
	"log/slog"
	"slices"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
)

// Directory is what Slack knows of people.
type Directory interface {
	Person(ctx context.Context, id string) (chat.Person, error)
	GroupMembers(ctx context.Context, group string) ([]string, error)
}

// People finds out who someone is. Every cluster shares it.
type People struct {
	Directory Directory
	// ChannelName returns "" for a channel that another company reads. It is called only for a grant with a pattern.
	ChannelName func(ctx context.Context, id string) (string, error)
	Policies    *Policies
	Log         *slog.Logger
}

// Person is someone in a channel, under the policy as it was when they acted.
type Person struct {
	policy.Asker
	// Unread is why Slack did not give their groups or the channel's name this time, if it did not. Grants that go by those are missing.
	Unread            error
	name, email, zone string
	// globalID is the same for both IDs that one person can have on Enterprise Grid.
	globalID string
	policy   *policy.Policy
}

// Signature names the person in a record.
func (p Person) Signature() change.Person { return change.Person{ID: p.User, Name: p.name} }

// Zone is the person's time zone in Slack, as in "Europe/Berlin", or "".
func (p Person) Zone() string { return p.zone }

// DefaultCluster is the one that the policy gives the channel, or "".
func (p Person) DefaultCluster() string { return p.policy.DefaultCluster(p.Channel) }

// Identify asks Slack who someone is. When Slack cannot say, the answer is no.
func (p People) Identify(ctx context.Context, user, channel string) (Person, error) {
	found, err := p.Directory.Person(ctx, user)
	if err != nil {
		p.Log.Warn("cannot identify a user", "user", user, "error", err)
		return Person{}, problem.New("Slack could not tell me who is asking, so the answer is no.", "Try again in a moment.")
	}
	person := Person{
		Asker: policy.Asker{User: user, Member: found.Member, Channel: channel},
		name:  found.Name, email: found.Email, zone: found.Zone, globalID: found.GlobalID, policy: p.Policies.Current(),
	}
	for _, group := range person.policy.Groups() {
		// Grants only add, so a group that cannot be read costs its members and nobody else.
		members, err := p.Directory.GroupMembers(ctx, group)
		if err != nil {
			p.Log.Warn("cannot read a user group; it grants nothing", "group", group, "permanent", chat.IsPermanent(err), "error", err)
			person.noteUnread(err)
		}
		if slices.Contains(members, user) {
			person.Groups = append(person.Groups, group)
		}
	}
	if person.Member && channel != "" && person.policy.GoesByChannelName(person.Asker) {
		if person.ChannelName, err = p.ChannelName(ctx, channel); err != nil {
			p.Log.Warn("cannot read a channel's name; no pattern matches it", "channel", channel, "error", err)
			person.noteUnread(err)
		}
	}
	return person, nil
}

func (p *Person) noteUnread(err error) {
	if !chat.IsPermanent(err) {
		p.Unread = err
	}
}

// idFor returns the person's ID as other would bear it if the two were one, so that nobody is their own second person.
func (p Person) idFor(other Person) string {
	if p.globalID != "" && p.globalID == other.globalID {
		return other.User
	}
	return p.User
}
