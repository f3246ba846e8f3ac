// Package page is the Slack stand-in's chat page. It acts through the same
// driver as the tests, so a person in a browser meets the same rules.
package page

import (
	"context"
	"embed"
	"io/fs"
	"net"
	"net/http"
	"net/url"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

//go:embed static
var static embed.FS

// Options says what the page offers besides the chat.
type Options struct {
	// People are the IDs to switch between; by default Alice, Bob and Carol.
	People []string
	// Suggestions are commands or mentions that one click sends.
	Suggestions []string
	Scenarios   []Scenario
}

// Scenario is a button that makes something happen outside Slack.
type Scenario struct {
	Title string
	Run   func(context.Context) error
	// Next is the command to suggest once Run has succeeded.
	Next string
}

type page struct {
	slack *slack.Server
	Options
}

// Mount serves the page at the stand-in's URL.
func Mount(s *slack.Server, opts Options) {
	if opts.People == nil {
		opts.People = []string{slack.Alice, slack.Bob, slack.Carol}
	}
	p := &page{slack: s, Options: opts}
	files, _ := fs.Sub(static, "static") // It fails only for a malformed name.
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(files))
	mux.HandleFunc("GET /archives/{channel}/{message}", followPermalink)
	mux.HandleFunc("GET /page/events", p.stream)
	mux.HandleFunc("POST /page/act", p.act)
	s.Mount(guard(http.NewCrossOriginProtection().Handler(mux)))
}

// guard keeps other sites out. The page has no login, so it refuses any Host
// but loopback: a site could otherwise point its own name at this address.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if host != "localhost" && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "Open this page at localhost or 127.0.0.1.", http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

func followPermalink(w http.ResponseWriter, r *http.Request) {
	where := url.Values{"channel": {r.PathValue("channel")}, "thread": {r.URL.Query().Get("thread_ts")}}
	http.Redirect(w, r, "/?"+where.Encode(), http.StatusFound)
}
