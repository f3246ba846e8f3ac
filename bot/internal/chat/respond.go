package chat

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"
)

const (
	methodRespond   = "response_url"
	maxResponseBody = 16 << 10
)

// response is the body of a post to a response URL. slack-go's own posters
// check no host, follow redirects and quote the URL, a credential, in errors.
type response struct {
	Text   string        `json:"text,omitempty"`
	Blocks []slack.Block `json:"blocks,omitempty"`
	Type   string        `json:"response_type,omitempty"`
	// Replace is always sent: left out, it can overwrite a shared message.
	Replace bool `json:"replace_original"`
}

// Respond answers a command or a click with a message that only that person
// sees. With replace, it rewrites the clicked message instead, for everyone who
// can see it. A response URL works five times, for 30 minutes.
func (c *Client) Respond(ctx context.Context, responseURL string, m Message, replace bool) error {
	body := response{Text: m.Text, Blocks: m.Blocks, Replace: replace}
	if !replace {
		body.Type = slack.ResponseTypeEphemeral
	}
	target, ok := trustedURL(responseURL, c.cfg.APIURL)
	if !ok {
		return &Error{Method: methodRespond, Permanent: true, detail: "the address is not on Slack's hosts or that of SLACK_API_URL"}
	}
	encoded, err := json.Marshal(body)
	if err != nil {
		return &Error{Method: methodRespond, Permanent: true, detail: err.Error()}
	}
	return c.call(ctx, replyTries, request{
		method:  methodRespond,
		limit:   responseURL,
		secrets: []string{responseURL, target.RequestURI()},
		send:    func(ctx context.Context, _ session) error { return c.postResponse(ctx, responseURL, encoded) },
	})
}

// trustedURL parses raw, and reports whether it leads to Slack or to the host of apiURL.
func trustedURL(raw, apiURL string) (*url.URL, bool) {
	target, err := url.Parse(raw)
	if err != nil || target.User != nil || target.Host == "" {
		return nil, false
	}
	if api, err := url.Parse(apiURL); err == nil && target.Scheme == api.Scheme && target.Host == api.Host {
		return target, true
	}
	host := "." + strings.TrimSuffix(strings.ToLower(target.Host), ":443")
	onSlack := strings.HasSuffix(host, ".slack.com") || strings.HasSuffix(host, ".slack-gov.com")
	return target, onSlack && target.Scheme == "https"
}

var errorCode = regexp.MustCompile(`^[a-z_]{1,64}$`)

func (c *Client) postResponse(ctx context.Context, responseURL string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, responseURL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json; charset=utf-8")
	_, err = c.exchange(req)
	return err
}

// rawReply is Slack's answer to a request that does not go through slack-go.
type rawReply struct {
	slack.SlackResponse
	URL    string `json:"url"`
	Needed string `json:"needed"`
}

// exchange sends req. It reports errors in slack-go's types, so that one classifier serves both.
func (c *Client) exchange(req *http.Request) (reply rawReply, err error) {
	resp, err := c.http.Do(req)
	if err != nil {
		return reply, err
	}
	defer func() { _ = resp.Body.Close() }()
	text, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBody))
	if err != nil {
		return reply, err
	}

	// Slack answers in JSON or with one bare word, and can refuse with status 200.
	if json.Unmarshal(text, &reply) != nil {
		reply.Error = string(bytes.TrimSpace(text))
		reply.Ok = reply.Error == "ok" || reply.Error == ""
	}
	seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
	switch {
	case resp.StatusCode == http.StatusTooManyRequests && seconds > 0:
		err = &slack.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	case !reply.Ok && errorCode.MatchString(reply.Error) && resp.StatusCode < http.StatusInternalServerError:
		err = slack.SlackErrorResponse{Err: reply.Error, Needed: reply.Needed, ResponseMetadata: reply.ResponseMetadata}
	case resp.StatusCode != http.StatusOK:
		err = slack.StatusCodeError{Code: resp.StatusCode}
	case !reply.Ok:
		err = errEmptyReply
	}
	return reply, err
}
