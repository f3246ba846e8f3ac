package why

import (
	"errors"
	"fmt"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// notChecked is the evidence for a read that a diagnosis had to do without. It names the right or the chart value that is missing.
func notChecked(what string, err error) string {
	refusal, refused := errors.AsType[*actions.Refusal](kube.Explain(err, actions.Target{}))
	switch {
	case refused && refusal.Code == actions.CodeIntegrationOff:
		return fmt.Sprintf("Not checked: %s, as the chart value integrations.%s is off.", what, refusal.Integration)
	case refused && refusal.Reason == actions.Forbidden:
		return fmt.Sprintf("Not checked: %s. %s", what, refusal.Cause)
	}
	return fmt.Sprintf("Not checked: %s, which Deckhand could not read just now.", what)
}
