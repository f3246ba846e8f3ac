package silencing

import (
	"errors"
	"net/http"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/alertmanager"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

const askTheDoctor = "Try again in a moment. If it lasts, “deckhand doctor” says why."

var (
	errNoAlertmanager = &actions.Refusal{
		Reason: actions.Forbidden, Cause: "I know of no Alertmanager for this cluster.",
		Next: "Whoever runs me can name one with the chart value alertmanager.url.",
	}
	errOver = &actions.Refusal{Reason: actions.Gone, Cause: "That silence is over.", Next: "Ask for a new one if it is still needed."}
)

// refuseUnread words the failure of a read that comes before any write.
func refuseUnread(err error) error {
	if kube.IsRefusal(err) {
		return err
	}
	cause := "Alertmanager does not answer me."
	if status, ok := errors.AsType[*alertmanager.StatusError](err); ok {
		cause = phrase.WithDetail("I cannot read from Alertmanager", status.Error())
	}
	return &actions.Refusal{Reason: actions.Busy, Cause: cause, Next: askTheDoctor, Err: err}
}

// explainWrite turns a definite no into a refusal. After any other error, the write may have landed.
func explainWrite(err error) error {
	status, ok := errors.AsType[*alertmanager.StatusError](err)
	if !ok || status.Code >= http.StatusInternalServerError {
		return err
	}
	return &actions.Refusal{
		Reason: actions.Denied, Cause: phrase.WithDetail("Alertmanager refused: "+status.Error(), status.Detail), Err: err,
		Next: "Whoever runs me should check that my token may write silences.",
	}
}
