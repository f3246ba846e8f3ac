package bot

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
)

// SlackIDs returns the ID of each name, which is a #channel or a @group. It fails unless each has exactly one, and then names every
// one at fault. An empty apiURL means Slack's own.
func SlackIDs(ctx context.Context, botToken, apiURL string, names []string) (map[string]string, error) {
	client := chat.New(chat.Config{BotToken: botToken, APIURL: apiURL})
	channels := sync.OnceValues(func() (chat.Names, error) { return client.ChannelNames(ctx) })
	groups := sync.OnceValues(func() (chat.Names, error) { return client.GroupNames(ctx) })

	found := map[string]string{}
	var faults []error
	for _, name := range names {
		list, bare := groups, strings.TrimPrefix(name, "@")
		missing := "Slack has no user group %s. For one person, give the member ID from their profile"
		if channel, ok := strings.CutPrefix(name, "#"); ok {
			list, bare = channels, channel
			missing = "Slack shows the bot no channel %s. If it is private, invite the bot there first, or give its ID"
		}
		known, err := list()
		if err != nil {
			return nil, fmt.Errorf("look up %s: %w. Check the bot token, or give the ID", name, err)
		}
		switch ids := known[strings.ToLower(bare)]; len(ids) {
		case 0:
			faults = append(faults, fmt.Errorf(missing, name))
		case 1:
			found[name] = ids[0]
		default:
			faults = append(faults, fmt.Errorf("%s could be %s. Give the ID that you mean", name, strings.Join(ids, " or ")))
		}
	}
	return found, errors.Join(faults...)
}
