package hint_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/hint"
)

func TestNext(t *testing.T) {
	size := actions.Size{Request: new(resource.MustParse("1Gi")), Limit: new(resource.MustParse("2Gi"))}
	for want, refusal := range map[string]actions.Refusal{
		"Ask again.":   {Next: "Ask again."},
		"Ask someone.": {Code: "of-a-later-release", Next: "Ask someone."},
		"Say which, with container=app or container=proxy.": {
			Code: actions.CodeWhichContainer, Examples: []actions.Resize{{Container: "app"}, {Container: "proxy"}},
		},
		"Add pods=250, or change the workload’s template.": {Code: actions.CodeTooManyPods, Examples: []actions.Resize{{Pods: 250}}},
		"Raise the limit too. The request comes first, as in memory=1Gi/2Gi.": {
			Code: actions.CodeRequestAboveLimit, Examples: []actions.Resize{{Memory: size}},
		},
		"No. The chart value allowImageRollback opens image tags and sizes, and allowTemplateChanges everything.": {
			Code: actions.CodeTemplatesLocked, Next: "No.",
		},
	} {
		if got := hint.Next(&refusal); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
