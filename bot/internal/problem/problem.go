// Package problem says why a request went no further, as a person should hear it: a cause and a next step, in plain text. It is the
// one place that translates errors for people.
package problem

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/hint"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
	"github.com/deckhand-bot/deckhand/internal/redact"
)

// Problem is an error that is worded for the person who asked.
type Problem struct {
	Cause, Next string
	// Fault is what broke, for the log. It is nil for an expected refusal.
	Fault error
	// Harmless marks news that is no refusal, such as a count that is already set.
	Harmless bool

	// Helpers are the users and groups who could do it instead.
	Helpers []string
	// Offers are the nearest changes that would work. Their buttons carry Terms on.
	Offers []actions.Offer
	Terms  command.Terms
	// Changed is an object that is no longer as the person saw it.
	Changed actions.Target
	// Typed is what the person put in a form, which that change made void.
	Typed actions.Change
	// Choices are requests that the person may have meant. Namesakes is set if each has exactly the name that was typed.
	Choices   []command.Request
	Namesakes bool
	// Timers are the timed changes that will undo what the person found as they wanted it.
	Timers []change.Owed
	// Lasts is for how long they wanted it, where they named an end by the clock.
	Lasts time.Duration
	// Buttons are other ways to go on.
	Buttons []Button
}

// Button is a request with a label.
type Button struct {
	Label   string
	Request command.Request
}

func (p *Problem) Error() string { return p.Cause }

// Unwrap returns the fault.
func (p *Problem) Unwrap() error { return p.Fault }

// New returns an expected refusal, which is not logged as a fault.
func New(cause, next string) *Problem { return &Problem{Cause: cause, Next: next} }

// News returns something that the person should know, and that is no refusal.
func News(cause, next string) *Problem { return &Problem{Cause: cause, Next: next, Harmless: true} }

// Slack words a failed call to Slack.
func Slack(err error) *Problem {
	return &Problem{Cause: "Slack did not answer my question, so nothing was changed.", Next: "Try again in a moment.", Fault: err}
}

// NoJournal words a failure to write to the journal or, with a nil error, a journal that has not been listed yet.
func NoJournal(err error) *Problem {
	const consequence = ", and I change nothing without a record."
	fault := &Problem{Next: "Try again in a moment. If it lasts, “deckhand doctor” says why.", Fault: err}
	switch answer, answered := errors.AsType[*apierrors.StatusError](err); {
	case err == nil, isSlow(err), isUnreachable(err), apierrors.IsTooManyRequests(err):
		fault.Cause = "I cannot reach my journal in the cluster" + consequence
	case answered && answer.Status().Code < http.StatusInternalServerError:
		// Waiting does not cure a full quota, a missing namespace or a webhook's denial.
		fault.Cause = "The cluster refuses new entries in my journal" + consequence + " It says: " + redact.Text(answer.Error())
		fault.Next = "Whoever runs me has to correct that. “deckhand doctor” says how."
	default:
		fault.Cause = "My journal failed with an error that I do not know" + consequence
	}
	return fault
}

func isSlow(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err)
}

func isUnreachable(err error) bool {
	// Every error of an HTTP client is a net.Error by its wrapping alone, a credential helper's failure among them.
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	_, isNetwork := errors.AsType[net.Error](err)
	cutOff := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
	return isNetwork || cutOff || apierrors.IsServiceUnavailable(err) || apierrors.IsUnexpectedServerError(err)
}

// From words any error. The result is the caller's to change.
func From(err error) *Problem {
	if worded, ok := errors.AsType[*Problem](err); ok {
		return new(*worded)
	}
	if bad, ok := errors.AsType[*command.Error](err); ok {
		return New(bad.Cause, bad.Next)
	}
	if bad, ok := errors.AsType[*wallclock.Error](err); ok {
		return New(bad.Cause, bad.Next)
	}
	if refusal, ok := errors.AsType[*actions.Refusal](err); ok {
		return &Problem{Cause: refusal.Cause, Next: hint.Next(refusal), Offers: refusal.Offers}
	}
	if denial, ok := errors.AsType[*policy.Denial](err); ok {
		return &Problem{Cause: denial.Cause, Next: denial.Next, Helpers: denial.Helpers}
	}
	fault := &Problem{Next: "Try again in a moment. My log has the detail.", Fault: err}
	switch {
	case isSlow(err):
		fault.Cause = "The cluster’s API server is too slow to answer, so nothing was changed."
	case apierrors.IsUnauthorized(err):
		fault.Cause, fault.Next = "The cluster does not accept my credentials, so nothing was changed.", "Whoever runs me has to renew them."
	case isUnreachable(err):
		fault.Cause = "I cannot reach the cluster’s API server, so nothing was changed."
	default:
		fault.Cause = "That failed with an error that I do not know, and nothing was changed."
	}
	return fault
}

// IsExpected reports whether the error is an expected refusal, and not a fault.
func IsExpected(err error) bool { return err != nil && From(err).Fault == nil }

// IsLasting reports whether the error is a refusal that asking again in a moment would not cure.
func IsLasting(err error) bool {
	refusal, refused := errors.AsType[*actions.Refusal](err)
	return IsExpected(err) && (!refused || refusal.Reason != actions.Busy)
}

// NothingToWrite says that a plan finds things as they were asked to be.
func NothingToWrite(plan actions.Plan) *Problem {
	return News(words.FullName(plan.Change.Target)+": "+plan.Found+". Nothing was changed.", "")
}
