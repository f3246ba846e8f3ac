package bot

import (
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestManifest(t *testing.T) {
	t.Parallel()
	const name = "Deckhand: prod #2"
	text, err := Manifest(name, "prod-")
	if err != nil {
		t.Fatal(err)
	}
	var m appManifest
	if err := yaml.UnmarshalStrict([]byte(text), &m); err != nil {
		t.Fatal(err)
	}
	if m.Display.Name != name || m.Features.BotUser.Name != "deckhand-prod-2" {
		t.Errorf("the app is %q and its user %q", m.Display.Name, m.Features.BotUser.Name)
	}
	for _, want := range []string{"kube", "scale", "restart", "hpa", "evict", "rollout", "resize"} {
		if !slices.ContainsFunc(m.Features.Commands, func(c manifestCommand) bool { return c.Command == "/prod-"+want }) {
			t.Errorf("/prod-%s is missing", want)
		}
	}
	if shortcuts := m.Features.Shortcuts; len(shortcuts) != 1 || shortcuts[0].Type != "message" ||
		shortcuts[0].CallbackID != slack.Investigate {
		t.Errorf("the shortcuts are %+v", shortcuts)
	}
	// The stand-in refuses calls beyond its scopes, so these are the ones that the bot is tested with.
	got, want := slices.Sorted(slices.Values(m.OAuth.Scopes.Bot)), slices.Sorted(slices.Values(slack.DefaultScopes()))
	if !slices.Equal(got, want) {
		t.Errorf("scopes are %v, want %v", got, want)
	}
}

func TestManifestKeepsSlacksLimits(t *testing.T) {
	t.Parallel()
	room := maxSlashCommand - len("/restart")
	for _, tt := range []struct{ name, prefix, want string }{
		{strings.Repeat("a", 35), strings.Repeat("p", room), ""},
		{"Deckhand", strings.Repeat("p", room+1), "32 characters"},
		{"Deckhand", "Prod-", "lower-case"},
		{"Deckhand", "/prod-", "lower-case"},
		{"Deckhand", "prod ", "lower-case"},
		{strings.Repeat("a", 36), "", "35 characters"},
		{" ", "", "needs a Latin letter"},
	} {
		_, err := Manifest(tt.name, tt.prefix)
		if (err == nil) != (tt.want == "") || err != nil && !strings.Contains(err.Error(), tt.want) {
			t.Errorf("Manifest(%q, %q): %v, want %q", tt.name, tt.prefix, err, tt.want)
		}
	}
}
