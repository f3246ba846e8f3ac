package bot

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
)

// Doctor checks an installation and writes a tick or a fix for each part of it. It fails if any
// part needs a fix. It changes nothing, and never opens Slack's socket, which would take a share
// of the running bot's commands.
func Doctor(ctx context.Context, cfg Config, out io.Writer) error {
	c := checkup{cfg: cfg, out: out}
	rules, err := loadPolicy(cfg)
	if err != nil {
		c.fail("Policy", strings.ReplaceAll(err.Error(), "\n", "\n    "), "Correct "+cfg.PolicyFile+".")
		rules = policy.Simple(nil, nil)
	} else {
		c.pass("Policy", "valid")
	}
	c.checkSlack(ctx, rules)
	c.checkKubernetes(ctx, rules)
	if c.failed > 0 {
		return fmt.Errorf("%d of %d checks failed", c.failed, c.failed+c.passed)
	}
	return c.writeErr
}

// checkup is one run of the doctor. It prints each result as soon as it is known.
type checkup struct {
	cfg            Config
	out            io.Writer
	passed, failed int
	writeErr       error
}

func (c *checkup) pass(subject, finding string) {
	c.passed++
	c.print(fmt.Sprintf("✓ %s: %s\n", subject, finding))
}

func (c *checkup) fail(subject, finding, fix string) {
	c.failed++
	c.print(fmt.Sprintf("✗ %s: %s\n    Fix: %s\n", subject, finding, fix))
}

func (c *checkup) print(text string) {
	if c.writeErr == nil {
		_, c.writeErr = io.WriteString(c.out, text)
	}
}

// failSlack reports a failed call. Where a setting is at fault, chat's error names the fix.
func (c *checkup) failSlack(subject string, err error) {
	fix := "Check the network, any proxy and SLACK_API_URL, and try again."
	if chat.IsPermanent(err) {
		fix = "Correct that, and restart the bot."
	}
	c.fail(subject, err.Error(), fix)
}

func (c *checkup) checkSlack(ctx context.Context, rules *policy.Policy) {
	client := chat.New(chat.Config{AppToken: c.cfg.AppToken, BotToken: c.cfg.BotToken, APIURL: c.cfg.SlackURL})
	if err := client.CheckAppToken(ctx); err != nil {
		c.failSlack("App token", err)
	} else {
		c.pass("App token", "accepted for Socket Mode")
	}
	self, err := client.Identify(ctx)
	if err != nil {
		c.failSlack("Bot token", err)
		return
	}
	c.pass("Bot token", fmt.Sprintf("@%s in %s", self.User, self.Team))

	if missing := slices.DeleteFunc(botScopes(), func(scope string) bool { return slices.Contains(self.Scopes, scope) }); len(missing) > 0 {
		c.fail("Scopes", "missing "+strings.Join(missing, ", "), "Add them on the Slack app's OAuth & Permissions page, and reinstall the app.")
	} else {
		c.pass("Scopes", "all granted")
	}

	channels := rules.Channels()
	if audit := c.cfg.AuditChannel; audit != "" && !slices.Contains(channels, audit) {
		channels = append(channels, audit)
	}
	for _, channel := range channels {
		switch in, err := client.InChannel(ctx, channel); {
		case err != nil:
			c.failSlack("Channel "+channel, err)
		case in:
			c.pass("Channel "+channel, "the bot is a member")
		default:
			c.fail("Channel "+channel, "the bot is not a member, or the channel is archived or unknown",
				"Check the ID, then type /invite @"+self.User+" there.")
		}
	}
	for _, group := range rules.Groups() {
		switch members, err := client.GroupMembers(ctx, group); {
		case err != nil:
			c.failSlack("User group "+group, err)
		case len(members) == 0:
			c.fail("User group "+group, "it is empty", "Add people to it, or stop naming it.")
		default:
			c.pass("User group "+group, "found")
		}
	}
}
