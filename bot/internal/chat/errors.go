package chat

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"
)

// Error is a failed request to Slack. Its text is safe to log.
type Error struct {
	Method string
	// Code is Slack's name for the error, such as "not_in_channel". It is empty
	// when Slack gave none.
	Code string
	// Permanent means that the same request would be refused again.
	Permanent bool

	detail      string
	status      int
	retryAfter  time.Duration
	maybeLanded bool  // the request may have taken effect
	cause       error // only ever a context's error: others can quote a URL
}

func (e *Error) Error() string {
	text := "slack " + e.Method
	for _, part := range []string{e.Code, e.detail} {
		if part != "" {
			text += ": " + part
		}
	}
	return text
}

func (e *Error) Unwrap() error { return e.cause }

// IsPermanent reports whether err is a refusal that trying again will not cure.
func IsPermanent(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Permanent
}

// IsRestricted reports whether err says that the bot may not post, though it is a member: the channel is read-only,
// or takes replies alone.
func IsRestricted(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && strings.HasPrefix(e.Code, "restricted_action")
}

func hasCode(err error, codes ...string) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(codes, e.Code)
}

const (
	codeRateLimited = "ratelimited"
	// defaultRetryAfter stands in when Slack limits a call and names no delay.
	defaultRetryAfter = 5 * time.Second
)

// errEmptyReply covers {"ok":false} with no reason, which slack-go takes for success.
var errEmptyReply = errors.New("the reply lacked its result")

// describe classifies err, and drops the tokens and any other secrets from it.
func (c *Client) describe(method string, err error, secrets ...string) *Error {
	e := classify(err)
	e.Method = method
	e.Code, e.detail = c.redact(e.Code, secrets...), c.redact(e.detail, secrets...)
	return e
}

func (c *Client) redact(text string, secrets ...string) string {
	secrets = slices.Concat(c.appToken.secrets(), c.botToken.secrets(), secrets)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) }) // one may contain another
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return text
}

func classify(err error) *Error {
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return &Error{Code: codeRateLimited, retryAfter: max(limited.RetryAfter, time.Second)}
	}
	if reply, ok := errors.AsType[slack.SlackErrorResponse](err); ok {
		return classifyReply(reply)
	}
	if status, ok := errors.AsType[slack.StatusCodeError](err); ok {
		if status.Code == http.StatusTooManyRequests {
			return &Error{Code: codeRateLimited, retryAfter: defaultRetryAfter}
		}
		return &Error{
			status:    status.Code,
			detail:    fmt.Sprintf("HTTP %d %s", status.Code, http.StatusText(status.Code)),
			Permanent: status.Code < http.StatusInternalServerError && status.Code != http.StatusRequestTimeout,
		}
	}
	if errors.Is(err, slack.ErrParametersMissing) || errors.Is(err, slack.ErrBlockIDNotUnique) {
		return &Error{detail: err.Error(), Permanent: true}
	}

	if transport, ok := errors.AsType[*url.Error](err); ok {
		err = transport.Err // the wrapper quotes the URL
	}
	op, ok := errors.AsType[*net.OpError](err)
	e := &Error{detail: err.Error(), maybeLanded: !ok || op.Op != "dial"}
	for _, cause := range []error{context.Canceled, context.DeadlineExceeded} {
		if errors.Is(err, cause) {
			e.cause = cause
		}
	}
	return e
}

func classifyReply(reply slack.SlackErrorResponse) *Error {
	e := &Error{Code: reply.Err, detail: strings.Join(reply.ResponseMetadata.Messages, "; ")}
	switch reply.Err {
	case codeRateLimited, "rate_limited":
		e.Code, e.retryAfter = codeRateLimited, defaultRetryAfter
	case "fatal_error", "internal_error":
		e.maybeLanded = true
	case "service_unavailable", "request_timeout", "team_added_to_org", "update_failed", "external_channel_migrating", "org_login_required":
	case "missing_scope":
		e.Permanent = true
		e.detail = fmt.Sprintf("add the scope %q to the Slack app and reinstall it", reply.Needed)
	default:
		e.Permanent = true
	}
	return e
}

// tokenIsDead reports whether Slack will refuse every call with this token.
func (e *Error) tokenIsDead() bool {
	switch e.Code {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive":
		return true
	}
	return false
}

func botTokenError(e *Error) error {
	return fmt.Errorf("the bot token was refused (%w): "+
		"set SLACK_BOT_TOKEN to the xoxb- token on the Slack app's OAuth & Permissions page", e)
}

func appTokenError(e *Error) error {
	return fmt.Errorf("the app token was refused (%w): turn on Socket Mode, and set SLACK_APP_TOKEN to an xapp- token "+
		"with the scope connections:write, from the Slack app's Basic Information page", e)
}
