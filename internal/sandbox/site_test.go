package sandbox_test

import (
	"slices"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestLeaks(t *testing.T) {
	t.Parallel()
	site := sandbox.Site{Config: &rest.Config{BearerToken: "kube-secret"}}
	for log, want := range map[string][]string{
		`{"msg":"connected"}`:              nil,
		"Bearer " + slack.BotToken:         {"the bot token"},
		slack.AppToken + " or kube-secret": {"the app token", "the Kubernetes token"},
		`{"msg":"a request panicked"}`:     {"a panic"},
		"WARNING: DATA RACE":               {"a data race"},
	} {
		if got := site.Leaks(log); !slices.Equal(got, want) {
			t.Errorf("Leaks(%q) = %q, want %q", log, got, want)
		}
	}
}
