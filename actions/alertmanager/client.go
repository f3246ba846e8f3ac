package alertmanager

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

const (
	// timeout bounds a request whose caller set no earlier deadline.
	timeout = 10 * time.Second
	// maxAnswer bounds what is read of an answer, in bytes. It is some 8,000 alerts.
	maxAnswer = 8 << 20
)

// Client asks one Alertmanager about one cluster. It is safe for concurrent use.
type Client struct {
	// URL is what stands before /api/v2.
	URL       string
	Transport http.RoundTripper
	// The cluster's alerts have the value Cluster in the label ClusterLabel, unless that is empty.
	ClusterLabel, Cluster string
}

// Alert is one that fires.
type Alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations struct {
		Description string `json:"description"`
	} `json:"annotations"`
	Status struct {
		SilencedBy []string `json:"silencedBy"`
	} `json:"status"`
}

// Silence is one that Alertmanager stores. One that is read has an ID, and with it a write replaces that one.
type Silence struct {
	ID        string           `json:"id,omitempty"`
	Matchers  actions.Selector `json:"matchers"`
	StartsAt  time.Time        `json:"startsAt"`
	EndsAt    time.Time        `json:"endsAt"`
	CreatedBy string           `json:"createdBy"`
	Comment   string           `json:"comment"`
	UpdatedAt time.Time        `json:"updatedAt,omitzero"`
	Status    struct {
		State string `json:"state"`
	} `json:"status,omitzero"`
}

// Expired reports whether the silence is over, by Alertmanager's clock.
func (s Silence) Expired() bool { return s.Status.State == "expired" }

// CutShort reports whether somebody expired it. That sets its end to the time of its last update.
func (s Silence) CutShort() bool {
	return s.Expired() && s.EndsAt.Sub(s.UpdatedAt) < 100*time.Millisecond
}

// Place selects what belongs to a namespace of the client's cluster.
func (c *Client) Place(namespace string) actions.Selector {
	place := actions.Selector{{Name: "namespace", Value: namespace}}
	if c.ClusterLabel != "" {
		place = append(place, actions.Matcher{Name: c.ClusterLabel, Value: c.Cluster})
	}
	return place
}

// Alerts lists those that fire and that the selector picks, silenced or not.
func (c *Client) Alerts(ctx context.Context, selector actions.Selector) (alerts []Alert, err error) {
	err = c.call(ctx, http.MethodGet, filterOf(selector), nil, &alerts, "alerts")
	return alerts, err
}

// Silences lists those that have each of the selector's matchers, expired ones included.
func (c *Client) Silences(ctx context.Context, selector actions.Selector) (silences []Silence, err error) {
	err = c.call(ctx, http.MethodGet, filterOf(selector), nil, &silences, "silences")
	return silences, err
}

// Put sends a silence once, and returns its ID. Sending one that has no ID again would make a second.
func (c *Client) Put(ctx context.Context, silence Silence) (id string, err error) {
	silence.UpdatedAt, silence.Status.State = time.Time{}, ""
	var answer struct {
		ID string `json:"silenceID"`
	}
	err = c.call(ctx, http.MethodPost, nil, silence, &answer, "silences")
	return answer.ID, err
}

// Expire ends a silence. It can be repeated.
func (c *Client) Expire(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, nil, nil, nil, "silence", url.PathEscape(id))
}

func filterOf(selector actions.Selector) url.Values {
	query := url.Values{}
	for _, m := range selector {
		operator := "="
		if m.IsRegex {
			operator = "=~"
		}
		query.Add("filter", fmt.Sprintf("%s%s%q", m.Name, operator, m.Value))
	}
	return query
}

// StatusError is an answer other than 200.
type StatusError struct {
	Code int
	// Detail is the start of the answer, with its secrets masked.
	Detail string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("it answered %d %s", e.Code, http.StatusText(e.Code))
}

// call's errors never quote the address, which may hold a password.
func (c *Client) call(ctx context.Context, method string, query url.Values, body, answer any, path ...string) error {
	address, err := url.Parse(c.URL)
	if err != nil {
		return errors.New("its address is not a URL")
	}
	address = address.JoinPath(append([]string{"api", "v2"}, path...)...)
	address.RawQuery = query.Encode()
	var data []byte
	if body != nil {
		if data, err = json.Marshal(body); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(data))
	if err != nil {
		return errors.New("its address is not a URL")
	}
	request.Header.Set("Content-Type", "application/json")
	// A redirect would turn a write into a read that succeeds, and usually leads to a page for signing in.
	client := http.Client{Transport: c.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		detail, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // It only explains.
		return &StatusError{Code: response.StatusCode, Detail: phrase.Shorten(string(detail), phrase.MaxQuote)}
	}
	if answer == nil {
		return nil
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(answer); err != nil {
		return fmt.Errorf("its answer is too long, or not that of an Alertmanager: %w", err)
	}
	return nil
}
