package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/slack-go/slack"
)

// Identity is what Slack says about the bot token.
type Identity struct {
	Team, TeamID string
	EnterpriseID string // set on Enterprise Grid
	User, UserID string // the bot's own
	URL          string // the workspace's address
	Scopes       []string
}

// orgWide reports whether the app is installed for a whole Grid organisation, and so in no one workspace.
func (i Identity) orgWide() bool { return i.EnterpriseID != "" && i.TeamID == i.EnterpriseID }

// Identify asks Slack who the bot is. Where a setting is wrong, the error
// says how to fix it.
func (c *Client) Identify(ctx context.Context) (Identity, error) {
	var self Identity
	err := c.call(ctx, 1, request{
		method: "auth.test",
		send: func(ctx context.Context, api session) error {
			reply, err := api.AuthTestContext(ctx)
			if err != nil {
				return err
			}
			self = Identity{
				Team: reply.Team, TeamID: reply.TeamID, EnterpriseID: reply.EnterpriseID,
				User: reply.User, UserID: reply.UserID, URL: reply.URL,
				Scopes: strings.Fields(strings.ReplaceAll(reply.Header.Get("X-OAuth-Scopes"), ",", " ")),
			}
			if strings.HasPrefix(api.token, "xapp-") {
				// auth.test takes an app token too, though no other method does.
				return slack.SlackErrorResponse{Err: "not_allowed_token_type"}
			}
			return required(reply.UserID, nil)
		},
	})
	refusal, failed := errors.AsType[*Error](err)
	switch {
	case !failed:
		c.identity.Store(&self)
		return self, nil
	case refusal.Permanent && refusal.Code != "":
		return Identity{}, botTokenError(refusal)
	case refusal.status == http.StatusNotFound:
		return Identity{}, fmt.Errorf("no Slack API was found (%w): unset SLACK_API_URL, or give it an address that ends in /api/", refusal)
	}
	return Identity{}, refusal
}

// Name is the bot's user name. Each installation in a workspace has its own.
func (c *Client) Name(ctx context.Context) (string, error) {
	self, err := c.self(ctx)
	return self.User, err
}

// self is Identify, remembered.
func (c *Client) self(ctx context.Context) (Identity, error) {
	if self := c.identity.Load(); self != nil {
		return *self, nil
	}
	return c.Identify(ctx)
}

// CheckAppToken asks Slack for a socket address and leaves it unused: a
// connection would take a share of the running bot's commands.
func (c *Client) CheckAppToken(ctx context.Context) error {
	_, err := c.socketURL(ctx)
	return err
}

// socketURL returns an address that serves one connection. It has a ticket,
// and must not be logged.
func (c *Client) socketURL(ctx context.Context) (address string, err error) {
	err = c.call(ctx, 1, request{
		method: methodOpen,
		send: func(ctx context.Context, api session) (err error) {
			address, err = c.openConnection(ctx, api.token)
			return required(address, err)
		},
	})
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Permanent && refusal.Code != "" {
		return "", appTokenError(refusal)
	}
	return address, err
}

var errSocketModeOff = errors.New("the Slack app has Socket Mode turned off: turn it on, on the app's Socket Mode page")

// openConnection calls apps.connections.open. With Socket Mode off, Slack hands out an address that is sent
// nothing, and says so only in a warning that has no code. slack-go drops that warning.
func (c *Client) openConnection(ctx context.Context, token string) (address string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.cfg.APIURL+methodOpen, nil)
	if err != nil {
		return "", err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	reply, err := c.exchange(req)
	if slices.ContainsFunc(reply.ResponseMetadata.Messages, func(text string) bool { return strings.Contains(text, "Socket Mode") }) {
		return "", cmp.Or(err, errSocketModeOff)
	}
	return reply.URL, err
}

// misconfigured reports whether err, met while connecting, needs a person to fix
// it. Any other HTTP status may come from a proxy having a bad moment.
func misconfigured(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Permanent && (refusal.Code != "" || (refusal.Method == "auth.test" && refusal.status == http.StatusNotFound))
}
