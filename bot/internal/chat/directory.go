package chat

import (
	"cmp"
	"context"
	"slices"

	"github.com/slack-go/slack"
)

const (
	methodGroups = "usergroups.list"
	// lookupTries is low because a person is waiting for the answer.
	lookupTries = 3
	// slackbotID is the one bot that Slack does not mark as one.
	slackbotID = "USLACKBOT"
)

// Person is who Slack says a user is.
type Person struct {
	ID string
	// GlobalID is the same for both ids that one person can have on Enterprise Grid. Elsewhere it is ID.
	GlobalID string
	Name     string // the handle
	// Email is empty when Slack hides it, and for anyone who is not a Member.
	Email string
	// Member is true for a full, live, human member of the workspace: not a guest, a bot, or someone
	// from another company or from a sibling workspace, who can click and mention in a shared channel.
	Member bool
	// Zone is the person's time zone, as in "Europe/Berlin". It is empty if Slack names none.
	Zone string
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
			send: func(ctx context.Context, api session) (err error) {
				if user, err = api.GetUserInfoContext(ctx, id); err != nil {
					return err
				}
				return required(user.ID, nil)
			},
		})
		if err != nil {
			return Person{}, err
		}
		person := Person{ID: id, GlobalID: cmp.Or(user.Enterprise.ID, id), Name: cmp.Or(user.Name, user.RealName, id), Zone: user.TZ}
		person.Member = isMember(user, self)
		if person.Member {
			person.Email = user.Profile.Email
		}
		return person, nil
	})
}

func isMember(u *slack.User, self Identity) bool {
	sameOrg := self.EnterpriseID != "" && u.Enterprise.EnterpriseID == self.EnterpriseID
	sameTeam := self.TeamID != "" && (u.TeamID == self.TeamID || sameOrg && slices.Contains(u.Enterprise.Teams, self.TeamID))
	guest := u.IsRestricted || u.IsUltraRestricted
	robot := u.IsBot || u.IsWorkflowBot || u.IsConnectorBot || u.ID == slackbotID
	return (sameTeam || sameOrg && self.orgWide()) && !u.IsStranger && !u.Deleted && !guest && !robot
}

// GroupMembers lists the user ids in a user group; callers must not change the
// list. An unknown or disabled group gives the Code "no_such_subteam". Answers
// are kept for a minute; errors are not kept.
func (c *Client) GroupMembers(ctx context.Context, groupID string) ([]string, error) {
	// Slack allows 20 group lookups a minute, so one call fetches every group.
	// Asking for each would let a long policy, or one deleted group, lock people out.
	groups, err := c.groups.get(ctx, "", c.timing.cache, c.listGroups)
	if err != nil {
		return nil, err
	}
	for i := range groups {
		if groups[i].ID == groupID {
			return groups[i].Users, nil
		}
	}
	return nil, &Error{
		Method: methodGroups, Code: "no_such_subteam", Permanent: true, detail: "the workspace has no enabled user group " + groupID,
	}
}

func (c *Client) listGroups(ctx context.Context) (all []slack.UserGroup, err error) {
	teams, err := c.groupTeams(ctx)
	if err != nil {
		return nil, err
	}
	for _, team := range teams {
		err := c.call(ctx, lookupTries, request{
			method: methodGroups,
			send: func(ctx context.Context, api session) error {
				groups, err := api.GetUserGroupsContext(ctx, slack.GetUserGroupsOptionIncludeUsers(true), slack.GetUserGroupsOptionTeamID(team))
				if err == nil && groups == nil {
					return errEmptyReply
				}
				all = append(all, groups...)
				return err
			},
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// groupTeams returns the workspaces whose groups count. A token for a whole organisation has to name each.
func (c *Client) groupTeams(ctx context.Context) (ids []string, err error) {
	self, err := c.self(ctx)
	if err != nil || !self.orgWide() {
		return []string{self.TeamID}, err
	}
	err = c.call(ctx, lookupTries, request{
		method: "auth.teams.list",
		send: func(ctx context.Context, api session) error {
			teams, _, err := api.ListTeamsContext(ctx, slack.ListTeamsParameters{})
			for _, team := range teams {
				ids = append(ids, team.ID)
			}
			return err
		},
	})
	return ids, err
}
