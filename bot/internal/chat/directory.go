package chat

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/slack-go/slack"
)

const (
	// lookupTries is low because a person is waiting for the answer.
	lookupTries = 3
	// slackbotID is the one bot that Slack does not mark as one.
	slackbotID = "USLACKBOT"
)

// Person is who Slack says a user is.
type Person struct {
	ID   string
	Name string // the handle
	// Email is empty when Slack hides it, and for anyone who is not a Member.
	Email string
	// Member is true for a full, live, human member of this workspace or its
	// Grid organisation: not a guest, a bot or someone from outside.
	Member bool
}

// Person looks a user up. Answers are kept for a minute; errors are not kept.
func (c *Client) Person(ctx context.Context, id string) (Person, error) {
	return c.people.get(ctx, id, c.timing.cache, func(ctx context.Context) (Person, error) {
		self, err := c.self(ctx)
		if err != nil {
			return Person{}, err
		}
		var user *slack.User
		err = c.call(ctx, lookupTries, request{
			method: "users.info",
			send: func(ctx context.Context) (err error) {
				if user, err = c.api.GetUserInfoContext(ctx, id); err != nil {
					return err
				}
				return required(user.ID, nil)
			},
		})
		if err != nil {
			return Person{}, err
		}
		person := Person{ID: id, Name: cmp.Or(user.Name, user.RealName, id), Member: isMember(user, self)}
		if person.Member {
			person.Email = user.Profile.Email
		}
		return person, nil
	})
}

func isMember(u *slack.User, self Identity) bool {
	sameOrg := self.EnterpriseID != "" && u.Enterprise.EnterpriseID == self.EnterpriseID
	sameTeam := self.TeamID != "" && u.TeamID == self.TeamID
	guest := u.IsRestricted || u.IsUltraRestricted
	robot := u.IsBot || u.IsWorkflowBot || u.IsConnectorBot || u.ID == slackbotID
	return (sameTeam || sameOrg) && !u.IsStranger && !u.Deleted && !guest && !robot
}

// GroupMembers lists the user ids in a user group; callers must not change the
// list. An unknown or disabled group gives the Code "no_such_subteam". Answers
// are kept for a minute; errors are not kept.
func (c *Client) GroupMembers(ctx context.Context, groupID string) ([]string, error) {
	// Slack allows 20 group lookups a minute, so one call fetches every group.
	// Asking for each would let a long policy, or one deleted group, lock people out.
	const method = "usergroups.list"
	groups, err := c.groups.get(ctx, "", c.timing.cache, func(ctx context.Context) (groups []slack.UserGroup, err error) {
		err = c.call(ctx, lookupTries, request{
			method: method,
			send: func(ctx context.Context) (err error) {
				groups, err = c.api.GetUserGroupsContext(ctx, slack.GetUserGroupsOptionIncludeUsers(true))
				if err == nil && groups == nil {
					return errEmptyReply
				}
				return err
			},
		})
		return groups, err
	})
	if err != nil {
		return nil, err
	}
	for i := range groups {
		if groups[i].ID == groupID {
			return groups[i].Users, nil
		}
	}
	return nil, &Error{Method: method, Code: "no_such_subteam", Permanent: true, detail: "the workspace has no enabled user group " + groupID}
}

var errNotInChannel = errors.New("the bot is not in the channel")

// InChannel reports whether the bot is in a channel, and so can post there. Only
// a yes is kept, for a minute, so an invitation works at once.
func (c *Client) InChannel(ctx context.Context, channel string) (bool, error) {
	if strings.HasPrefix(channel, "D") {
		return false, nil // a direct message, which the bot has no scope to look up
	}
	_, err := c.channels.get(ctx, channel, c.timing.cache, func(ctx context.Context) (struct{}, error) {
		return struct{}{}, c.checkMembership(ctx, channel)
	})
	if errors.Is(err, errNotInChannel) {
		return false, nil
	}
	return err == nil, err
}

func (c *Client) checkMembership(ctx context.Context, channel string) error {
	var info *slack.Channel
	err := c.call(ctx, lookupTries, request{
		method: "conversations.info",
		send: func(ctx context.Context) (err error) {
			if info, err = c.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: channel}); err != nil {
				return err
			}
			return required(info.ID, nil)
		},
	})
	if fault, ok := errors.AsType[*Error](err); ok && fault.Code == "channel_not_found" {
		return errNotInChannel // a private channel is invisible from outside
	}
	if err == nil && (!info.IsMember || info.IsArchived) {
		return errNotInChannel
	}
	return err
}
