package bot

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/router"
)

// Slack's limits on a manifest: https://docs.slack.dev/reference/app-manifest.
const (
	maxAppName      = 35
	maxSlashCommand = 32 // with its slash
)

var (
	prefixShape = regexp.MustCompile(`^([a-z0-9][a-z0-9_-]*)?$`)
	notInHandle = regexp.MustCompile(`[^a-z0-9._]+`)
)

type appManifest struct {
	Display struct {
		Name        string `json:"name"`
		Description string `json:"description"`
	} `json:"display_information"`
	Features struct {
		BotUser struct {
			Name string `json:"display_name"`
		} `json:"bot_user"`
		Commands  []manifestCommand  `json:"slash_commands"`
		Shortcuts []manifestShortcut `json:"shortcuts"`
	} `json:"features"`
	OAuth struct {
		Scopes struct {
			Bot []string `json:"bot"`
		} `json:"scopes"`
	} `json:"oauth_config"`
	Settings struct {
		Events struct {
			Bot []string `json:"bot_events"`
		} `json:"event_subscriptions"`
		Interactivity struct {
			Enabled bool `json:"is_enabled"`
		} `json:"interactivity"`
		SocketMode    bool `json:"socket_mode_enabled"`
		TokenRotation bool `json:"token_rotation_enabled"`
	} `json:"settings"`
}

type manifestCommand struct {
	Command     string `json:"command"`
	Description string `json:"description"`
	UsageHint   string `json:"usage_hint"`
	Escape      bool   `json:"should_escape"`
}

type manifestShortcut struct {
	Type        string `json:"type"`
	Name        string `json:"name"`
	CallbackID  string `json:"callback_id"`
	Description string `json:"description"`
}

// Manifest returns, as YAML, the manifest of a Slack app that has the bot's scopes and its slash
// commands, each with the prefix. It fails on a name or a prefix that Slack would refuse.
func Manifest(name, prefix string) (string, error) {
	handle := strings.Trim(notInHandle.ReplaceAllString(strings.ToLower(name), "-"), "-")
	if handle == "" || utf8.RuneCountInString(name) > maxAppName {
		return "", fmt.Errorf("the name %q needs a Latin letter or a digit, and at most %d characters", name, maxAppName)
	}
	if !prefixShape.MatchString(prefix) {
		return "", fmt.Errorf("the prefix %q must start with a lower-case letter or a digit, and hold only those, - and _", prefix)
	}

	var m appManifest
	m.Display.Name = name
	m.Display.Description = "Operate Kubernetes from Slack."
	m.Features.BotUser.Name = handle
	m.Features.Commands = manifestCommands(prefix)
	m.Features.Shortcuts = []manifestShortcut{{
		Type: "message", Name: "Investigate", CallbackID: router.Investigate, Description: "Diagnose what this alert is about, in its thread.",
	}}
	m.OAuth.Scopes.Bot = botScopes()
	m.Settings.Events.Bot = []string{"app_mention"}
	m.Settings.Interactivity.Enabled = true
	m.Settings.SocketMode = true
	for _, each := range m.Features.Commands {
		if len(each.Command) > maxSlashCommand {
			return "", fmt.Errorf("the prefix makes %s longer than the %d characters that Slack allows", each.Command, maxSlashCommand)
		}
	}
	text, err := yaml.Marshal(m)
	return string(text), err
}

func manifestCommands(prefix string) []manifestCommand {
	commands := []manifestCommand{{
		Command:     "/" + prefix + command.Umbrella,
		Description: "Look at Kubernetes workloads and change them.",
		UsageHint:   "help | list | NAME | COMMAND",
	}}
	for _, spec := range command.Grammar() {
		if spec.Slash {
			commands = append(commands, manifestCommand{Command: "/" + prefix + string(spec.Verb), Description: spec.Summary, UsageHint: spec.Usage})
		}
	}
	return commands
}

func botScopes() []string {
	return []string{
		"commands", "chat:write", "app_mentions:read",
		"users:read", "users:read.email", "usergroups:read", "channels:read", "groups:read",
	}
}
