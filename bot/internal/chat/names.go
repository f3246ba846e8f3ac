package chat

import (
	"context"
	"slices"
	"strings"

	"github.com/slack-go/slack"
)

// channelsPerPage is just under Slack's limit. It allows 20 pages a minute.
const channelsPerPage = 999

// Names has the IDs that have each name, in lower case. Two workspaces of one organisation can use the same name.
type Names map[string][]string

func (n Names) add(name, id string) {
	if name = strings.ToLower(name); !slices.Contains(n[name], id) {
		n[name] = append(n[name], id)
	}
}

// ChannelNames lists the public channels, and the private ones that the bot is in. It leaves out those that are archived.
func (c *Client) ChannelNames(ctx context.Context) (Names, error) {
	teams, err := c.groupTeams(ctx)
	if err != nil {
		return nil, err
	}
	names := Names{}
	for _, team := range teams {
		page := slack.GetConversationsParameters{
			TeamID: team, Types: []string{"public_channel", "private_channel"}, ExcludeArchived: true, Limit: channelsPerPage,
		}
		// A page can be short, or even empty, and yet not be the last.
		for more := true; more; more = page.Cursor != "" {
			err := c.call(ctx, lookupTries, request{
				method: "conversations.list",
				send: func(ctx context.Context, api session) error {
					channels, next, err := api.GetConversationsContext(ctx, &page)
					if err != nil {
						return err
					}
					for _, channel := range channels {
						names.add(channel.Name, channel.ID)
					}
					page.Cursor = next
					return nil
				},
			})
			if err != nil {
				return nil, err
			}
		}
	}
	return names, nil
}

// GroupNames lists the enabled user groups, by their handles.
func (c *Client) GroupNames(ctx context.Context) (Names, error) {
	groups, err := c.listGroups(ctx)
	names := Names{}
	for _, group := range groups {
		names.add(group.Handle, group.ID)
	}
	return names, err
}
