// Package doctor checks an installation, and says how to fix each part of it that is wrong.
package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/fleet"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
)

// Config describes the installation.
type Config struct {
	Slack chat.Config
	// Scopes are those that the bot token needs.
	Scopes       []string
	AuditChannel string
	// Policy reads the policy, from PolicyFile if that is set.
	Policy     func() (*policy.Policy, error)
	PolicyFile string
	Clusters   []fleet.Spec
}

// Run writes a tick or a fix for each part of the installation, and fails if any part needs a fix.
func Run(ctx context.Context, config Config, out io.Writer) error {
	r := &report{out: out}
	rules, err := config.Policy()
	if err != nil {
		r.fail("Policy", strings.ReplaceAll(err.Error(), "\n", "\n    "), "Correct "+config.PolicyFile+".")
		rules = policy.Simple(nil, nil)
	} else {
		r.pass("Policy", "valid")
	}
	checkClusterNames(r, config, rules)
	checkSlack(ctx, r, config, rules)
	for i, cluster := range config.Clusters {
		if len(config.Clusters) > 1 {
			r.print("\nCluster " + cluster.Name + "\n")
		}
		(&clusterCheck{report: r, cluster: cluster, isHome: i == 0}).run(ctx, rules)
		checkPrometheus(ctx, r, cluster.Prometheus)
		checkAlertmanager(ctx, r, cluster.Alertmanager.Client())
	}
	if r.failed > 0 {
		return fmt.Errorf("%d of %d checks failed", r.failed, r.failed+r.passed)
	}
	return r.writeErr
}

// checkClusterNames finds a typo that would leave a grant without effect.
func checkClusterNames(r *report, config Config, rules *policy.Policy) {
	var names []string
	for _, cluster := range config.Clusters {
		if !cluster.ArgoCDOnly {
			names = append(names, cluster.Name)
		}
	}
	if unknown := rules.UnknownClusters(names); len(unknown) > 0 {
		r.fail("Policy", "no cluster matches "+strings.Join(unknown, ", "), "Use one of "+strings.Join(names, ", ")+", or remove it.")
	}
}

// report prints each result as soon as it is known.
type report struct {
	out            io.Writer
	passed, failed int
	writeErr       error
}

func (r *report) pass(subject, finding string) {
	r.passed++
	r.print(fmt.Sprintf("✓ %s: %s\n", subject, finding))
}

func (r *report) fail(subject, finding, fix string) {
	r.failed++
	r.print(fmt.Sprintf("✗ %s: %s\n    Fix: %s\n", subject, finding, fix))
}

// warn reports what may well be meant, and so fails nothing.
func (r *report) warn(subject, finding string) { r.print(fmt.Sprintf("! %s: %s\n", subject, finding)) }

func (r *report) print(text string) {
	if r.writeErr == nil {
		_, r.writeErr = io.WriteString(r.out, text)
	}
}

// failSlack reports a failed call. Where a setting is at fault, chat's error names the fix.
func (r *report) failSlack(subject string, err error) {
	fix := "Check the network, any proxy and SLACK_API_URL, and try again."
	if chat.IsPermanent(err) {
		fix = "Correct that, and restart the bot."
	}
	r.fail(subject, err.Error(), fix)
}

func checkSlack(ctx context.Context, r *report, config Config, rules *policy.Policy) {
	client := chat.New(config.Slack)
	if err := client.CheckAppToken(ctx); err != nil {
		r.failSlack("App token", err)
	} else {
		r.pass("App token", "accepted for Socket Mode")
	}
	self, err := client.Identify(ctx)
	if err != nil {
		r.failSlack("Bot token", err)
		return
	}
	r.pass("Bot token", fmt.Sprintf("@%s in %s", self.User, self.Team))

	missing := slices.DeleteFunc(slices.Clone(config.Scopes), func(scope string) bool { return slices.Contains(self.Scopes, scope) })
	if len(missing) > 0 {
		r.fail("Scopes", "missing "+strings.Join(missing, ", "), "Add them on the Slack app's OAuth & Permissions page, and reinstall the app.")
	} else {
		r.pass("Scopes", "all granted")
	}

	channels := rules.Channels()
	if audit := config.AuditChannel; audit != "" && !slices.Contains(channels, audit) {
		channels = append(channels, audit)
	}
	for _, channel := range channels {
		switch in, err := client.InChannel(ctx, channel); {
		case err != nil:
			r.failSlack("Channel "+channel, err)
		case in:
			r.pass("Channel "+channel, "the bot is a member")
		default:
			r.fail("Channel "+channel, "the bot is not a member, or the channel is archived or unknown",
				"Check the ID, then type /invite @"+self.User+" there.")
		}
	}
	if audit := config.AuditChannel; audit != "" {
		// A channel that cannot be looked up, or lacks the bot, has been reported above.
		if in, _ := client.InChannel(ctx, audit); in {
			if withheld, _ := client.Withholds(ctx, chat.Place{Channel: audit}); withheld {
				r.fail("Audit channel", "another company reads it, so its lines are left out",
					"Choose a channel of your own, or list this one in DECKHAND_SHARED_CHANNELS (the chart's sharedChannels).")
			}
		}
	}
	for _, group := range rules.Groups() {
		switch members, err := client.GroupMembers(ctx, group); {
		case err != nil:
			r.failSlack("User group "+group, err)
		case len(members) == 0:
			r.fail("User group "+group, "it is empty", "Add people to it, or stop naming it.")
		default:
			r.pass("User group "+group, "found")
		}
	}
}
