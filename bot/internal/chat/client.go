// Package chat is the bot's connection to Slack. It keeps a Socket Mode link
// up, acknowledges every envelope in time, turns payloads into one Event type,
// and sends replies within Slack's rate limits.
//
// It knows nothing of Kubernetes or of what commands mean, and it sends text as
// given: escaping is the caller's job. No token, socket ticket or response URL
// appears in its logs or errors.
package chat

import (
	"cmp"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/slack-go/slack"
	"golang.org/x/time/rate"
)

// Config describes a Client. Only the tokens are required.
type Config struct {
	AppToken string // xapp-…, opens the socket
	BotToken string // xoxb-…, makes every other call
	APIURL   string // default: Slack's own
	// ReadAppToken and ReadBotToken, if set, return the token as it is now. The client asks every few
	// seconds while it has calls to make, and whenever Slack refuses the token that it has.
	ReadAppToken, ReadBotToken func() (string, error)

	// SharedChannels may be shown everything though another company reads them: whoever runs the bot has agreed to that.
	SharedChannels []string

	// RateMultiplier scales every per-minute budget. The default is 1.
	RateMultiplier float64
	// Replicas counts the live processes that share this Slack app. It is
	// called often, from any goroutine, and must not block. While it says
	// one, the client keeps a spare socket.
	Replicas func() int
	// OtherEditors counts the other replicas that have a card in motion, and with which the budget
	// for edits is split. It must not block. The default is all of them.
	OtherEditors func() int

	// MaxInFlight bounds the requests being worked on. The default is 1,000.
	MaxInFlight int
	// PerPersonPerMinute bounds one person's requests, type-ahead aside.
	// The default is 120 times RateMultiplier.
	PerPersonPerMinute int

	Log     *slog.Logger
	Metrics prometheus.Registerer
}

const (
	defaultMaxInFlight        = 1000
	defaultPerPersonPerMinute = 120

	// requestTimeout bounds one HTTP request; slack-go sets no limit.
	requestTimeout = 10 * time.Second
	// idleConnections lets a burst of replies reuse connections.
	idleConnections = 64
)

// timing has the waits that tests shorten.
type timing struct {
	ping     time.Duration // between our pings
	silence  time.Duration // without any frame, after which a socket is dead
	linger   time.Duration // how long a replaced socket is still read
	recount  time.Duration // before a surplus of connections is checked again
	spare    time.Duration // between looks at whether this replica is alone
	grace    time.Duration // how long work outlives Run's context
	retry    time.Duration // the first delay after a transient error
	cache    time.Duration // how long a lookup is trusted
	reread   time.Duration // how long a token is used before its source is read again
	rotation time.Duration // how long a refused token's replacement is waited for
}

// Client talks to one Slack workspace. It is safe for concurrent use.
type Client struct {
	cfg     Config
	timing  timing
	log     *slog.Logger
	metrics *metrics
	http    *http.Client

	appToken, botToken *token

	identity   atomic.Pointer[Identity]
	sockets    atomic.Int32
	badToken   chan error // tells Run that Slack no longer takes the bot token
	pauses     pauses
	postPaces  *limiters
	sparing    sync.Mutex // makes looking at a pace and taking from it one step
	edits      editQueue
	ackedViews *lru.Cache[string, ackedView] // by view id

	people   *cache[Person]
	groups   *cache[[]slack.UserGroup]
	channels *cache[channel]
}

// New returns a Client. It does no I/O.
func New(cfg Config) *Client {
	cfg.APIURL = strings.TrimSuffix(cmp.Or(cfg.APIURL, slack.APIURL), "/") + "/"
	if cfg.RateMultiplier <= 0 {
		cfg.RateMultiplier = 1
	}
	cfg.MaxInFlight = cmp.Or(cfg.MaxInFlight, defaultMaxInFlight)
	cfg.PerPersonPerMinute = cmp.Or(cfg.PerPersonPerMinute, scaled(defaultPerPersonPerMinute, cfg.RateMultiplier))

	c := &Client{
		cfg: cfg,
		timing: timing{
			ping:     5 * time.Second,
			silence:  15 * time.Second,
			linger:   15 * time.Second,
			recount:  2 * time.Minute,
			spare:    5 * time.Second,
			grace:    20 * time.Second,
			retry:    200 * time.Millisecond,
			cache:    time.Minute,
			reread:   10 * time.Second,
			rotation: 5 * time.Minute,
		},
		log:     cmp.Or(cfg.Log, slog.New(slog.DiscardHandler)),
		metrics: newMetrics(cfg.Metrics),
		http: &http.Client{
			Timeout: requestTimeout,
			Transport: &http.Transport{
				Proxy:               http.ProxyFromEnvironment,
				MaxIdleConnsPerHost: idleConnections,
				IdleConnTimeout:     time.Minute,
			},
			// A redirect would carry a token or a message to an unchecked host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		ackedViews: newLRU[ackedView](),
		badToken:   make(chan error, 1),
		postPaces:  newLimiters(postsPerMinute*cfg.RateMultiplier, scaled(postBurst, cfg.RateMultiplier)),
		people:     newCache[Person](),
		groups:     newCache[[]slack.UserGroup](),
		channels:   newCache[channel](),
	}
	c.appToken = &token{value: cfg.AppToken, read: cfg.ReadAppToken, timing: &c.timing}
	c.botToken = &token{value: cfg.BotToken, read: cfg.ReadBotToken, timing: &c.timing}
	c.edits.budget = func() (rate.Limit, int) { return c.share(editsPerMinute, editBurst, c.editors()) }
	c.edits.paused = func() time.Duration { return c.pauses.remaining(methodUpdate) }
	return c
}

// Connected reports whether a socket is open and Slack has greeted it.
func (c *Client) Connected() bool { return c.sockets.Load() > 0 }

func (c *Client) replicas() int {
	if c.cfg.Replicas == nil {
		return 1
	}
	return max(1, c.cfg.Replicas())
}

// editors counts this replica too: it is asked only on behalf of an edit.
func (c *Client) editors() int {
	if c.cfg.OtherEditors == nil {
		return c.replicas()
	}
	return min(1+max(0, c.cfg.OtherEditors()), c.replicas())
}

// scaled multiplies a count, and keeps it usable as a burst size.
func scaled(n int, by float64) int {
	return int(min(max(1, float64(n)*by), 1e9))
}
