package chat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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

// Identify asks Slack who the bot is. Where a setting is at fault, the error
// says how to fix it.
func (c *Client) Identify(ctx context.Context) (Identity, error) {
	var self Identity
	err := c.call(ctx, 1, request{
		method: "auth.test",
		send: func(ctx context.Context) error {
			reply, err := c.api.AuthTestContext(ctx)
			if err != nil {
				return err
			}
			self = Identity{
				Team: reply.Team, TeamID: reply.TeamID, EnterpriseID: reply.EnterpriseID,
				User: reply.User, UserID: reply.UserID, URL: reply.URL,
				Scopes: strings.Fields(strings.ReplaceAll(reply.Header.Get("X-OAuth-Scopes"), ",", " ")),
			}
			if strings.HasPrefix(c.cfg.BotToken, "xapp-") {
				// auth.test takes an app token too, though no other method does.
				return slack.SlackErrorResponse{Err: "not_allowed_token_type"}
			}
			return required(reply.UserID, nil)
		},
	})
	fault, failed := errors.AsType[*Error](err)
	switch {
	case !failed:
		c.identity.Store(&self)
		return self, nil
	case fault.Permanent && fault.Code != "":
		return Identity{}, botTokenError(fault)
	case fault.status == http.StatusNotFound:
		return Identity{}, fmt.Errorf("no Slack API was found (%w): unset SLACK_API_URL, or give it an address that ends in /api/", fault)
	}
	return Identity{}, fault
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

// socketURL returns an address that serves one connection. It holds a ticket,
// and must not be logged.
func (c *Client) socketURL(ctx context.Context) (address string, err error) {
	err = c.call(ctx, 1, request{
		method: methodOpen,
		send: func(ctx context.Context) (err error) {
			_, address, err = c.api.StartSocketModeContext(ctx)
			return required(address, err)
		},
	})
	if fault, ok := errors.AsType[*Error](err); ok && fault.Permanent && fault.Code != "" {
		return "", appTokenError(fault)
	}
	return address, err
}

// misconfigured reports whether err, met while connecting, needs a person to fix
// it. Any other HTTP status may come from a proxy having a bad moment.
func misconfigured(err error) bool {
	fault, ok := errors.AsType[*Error](err)
	return ok && fault.Permanent && (fault.Code != "" || (fault.Method == "auth.test" && fault.status == http.StatusNotFound))
}
