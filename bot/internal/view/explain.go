package view

import (
	"context"
	"errors"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/hint"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
)

// Explain translates any error for a person. The detail of a fault stays in the log.
func Explain(err error) *Problem {
	if problem, ok := Refusal(err); ok {
		return problem
	}
	if _, ok := errors.AsType[*chat.Error](err); ok {
		return &Problem{Cause: "Slack did not answer my question, so nothing was changed.", Next: "Try again in a moment."}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return &Problem{Cause: "The cluster’s API server is too slow to answer, so nothing was changed.", Next: "Try again in a moment."}
	}
	return &Problem{Cause: "I cannot reach the cluster’s API server, so nothing was changed.", Next: "Try again in a moment. My log has the detail."}
}

// Refusal translates an error that is a deliberate no, and reports false for a fault.
func Refusal(err error) (*Problem, bool) {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem, true
	}
	if bad, ok := errors.AsType[*command.Error](err); ok {
		return &Problem{Cause: bad.Cause, Next: bad.Next}, true
	}
	if refusal, ok := errors.AsType[*actions.Refusal](err); ok {
		return &Problem{Cause: refusal.Cause, Next: hint.Next(refusal), Offers: refusal.Offers}, true
	}
	if refusal, ok := errors.AsType[*policy.Refusal](err); ok {
		return &Problem{Cause: refusal.Cause, Next: refusal.Next, Helpers: refusal.Helpers}, true
	}
	return nil, false
}
