package slack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

const maxRequestBytes = 1 << 20

// Calls a minute.
const (
	tier2 = 20
	tier3 = 50
	tier4 = 100
	// Slack publishes no figure for these beyond "several hundred".
	tierSpecial = 600
)

type method struct {
	perMinute float64
	scope     string
	handle    func(*Server, request) (reply, *refusal)
}

var methods = map[string]method{
	"apps.connections.open": {tier3, "", (*Server).openConnection},
	"auth.test":             {tierSpecial, "", (*Server).authTest},
	"auth.teams.list":       {tier2, "", (*Server).listTeams},
	"chat.postMessage":      {tierSpecial, "chat:write", (*Server).postMessage},
	"chat.postEphemeral":    {tier4, "chat:write", (*Server).postEphemeral},
	"chat.update":           {tier3, "chat:write", (*Server).updateMessage},
	"chat.delete":           {tier3, "chat:write", (*Server).deleteMessage},
	"chat.getPermalink":     {tierSpecial, "", (*Server).permalink},
	"views.open":            {tier4, "", (*Server).openView},
	"views.push":            {tier4, "", (*Server).pushView},
	"views.update":          {tier4, "", (*Server).updateView},
	"users.info":            {tier4, "users:read", (*Server).userInfo},
	"usergroups.list":       {tier2, "usergroups:read", (*Server).listGroups},
	"usergroups.users.list": {tier2, "usergroups:read", (*Server).listGroupMembers},
	"conversations.info":    {tier3, "", (*Server).channelInfo},
	"conversations.list":    {tier2, "channels:read", (*Server).listChannels},
}

// A request holds a call's arguments as a form would: nested ones as JSON text.
type request struct {
	method  string
	args    map[string]string
	arrived time.Time
}

func (r request) flag(name string) bool { return r.args[name] == "true" || r.args[name] == "1" }

// reply holds the fields of every method's answer.
type reply struct {
	OK       bool           `json:"ok"`
	Error    string         `json:"error,omitempty"`
	Needed   string         `json:"needed,omitempty"`
	Provided string         `json:"provided,omitempty"`
	Metadata *replyMetadata `json:"response_metadata,omitempty"`

	URL       string `json:"url,omitempty"`
	Team      string `json:"team,omitempty"`
	TeamID    string `json:"team_id,omitempty"`
	OrgID     string `json:"enterprise_id,omitempty"`
	UserID    string `json:"user_id,omitempty"`
	BotID     string `json:"bot_id,omitempty"`
	TS        string `json:"ts,omitempty"`
	MessageTS string `json:"message_ts,omitempty"`
	Permalink string `json:"permalink,omitempty"`
	// User and Channel are a string from some methods and an object from others.
	User     json.RawMessage `json:"user,omitempty"`
	Channel  json.RawMessage `json:"channel,omitempty"`
	Message  *wireMessage    `json:"message,omitempty"`
	View     *wireView       `json:"view,omitempty"`
	Groups   []wireGroup     `json:"usergroups,omitzero"`
	Channels []wireChannel   `json:"channels,omitzero"`
	Teams    []wireRef       `json:"teams,omitzero"`
	Users    []string        `json:"users,omitzero"`

	status     int
	retryAfter time.Duration
}

type replyMetadata struct {
	Messages   []string `json:"messages,omitempty"`
	NextCursor string   `json:"next_cursor,omitempty"`
}

func (s *Server) refused(r *refusal) reply {
	answer := reply{Error: r.code, Needed: r.needed}
	if r.needed != "" {
		answer.Provided = strings.Join(s.opts.Scopes, ",")
	}
	if r.messages != nil {
		answer.Metadata = &replyMetadata{Messages: r.messages}
	}
	return answer
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	args, err := readArguments(w, r)
	req := request{method: r.PathValue("method"), args: args, arrived: s.opts.Now()}
	bearer := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.opts.Scopes, ","))
	s.answer(w, req, func() reply {
		if err != nil {
			return s.refused(s.breach(RuleRequest, "invalid_form_data", "%s: %v", req.method, err))
		}
		return s.call(req, bearer)
	})
}

// answer runs effect under the lock, subject to any injected fault.
func (s *Server) answer(w http.ResponseWriter, req request, effect func() reply) {
	fault := s.faultFor(Call{
		Method: req.method, Channel: req.args["channel"], TS: req.args["ts"], User: req.args["user"], Text: req.args["text"],
	})
	var answer reply
	run := func() {
		defer s.edit()()
		answer = effect()
	}
	if fault.AfterEffect {
		run()
	}
	if fault.Hold != nil {
		select {
		case <-fault.Hold:
		case <-s.closed:
			return
		}
	}
	switch {
	case fault.Status == http.StatusTooManyRequests:
		answer = rateLimited(fault.RetryAfter)
	case fault.Status != 0 || fault.Error != "":
		answer = reply{status: fault.Status, Error: cmp.Or(fault.Error, "internal_error")}
	case !fault.AfterEffect:
		run()
	}
	answer.OK = answer.Error == ""
	if answer.status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", strconv.Itoa(max(1, int(math.Ceil(answer.retryAfter.Seconds())))))
	}
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(cmp.Or(answer.status, http.StatusOK))
	_, _ = w.Write(encode(answer)) // The app may have given up.
}

func rateLimited(wait time.Duration) reply {
	return reply{status: http.StatusTooManyRequests, retryAfter: wait, Error: "ratelimited"}
}

func (s *Server) call(req request, bearer string) reply {
	m, known := methods[req.method]
	if !known {
		return s.refused(s.breach(RuleRequest, "unknown_method", "%s", req.method))
	}
	if refused := s.authenticate(req, bearer); refused != nil {
		return s.refused(refused)
	}
	if refused := s.needScope(m.scope); refused != nil {
		return s.refused(refused)
	}
	// Slack does not publish its room for bursts. Here it is half a minute's
	// worth for a method, and ten messages for a channel.
	wait := s.throttle(req.method, m.perMinute, m.perMinute/2)
	if wait == 0 && req.method == "chat.postMessage" {
		wait = s.throttle(req.method+" in "+req.args["channel"], 60, 10)
	}
	if wait > 0 {
		return rateLimited(wait)
	}
	answer, refused := m.handle(s, req)
	if refused != nil {
		return s.refused(refused)
	}
	return answer
}

func (s *Server) authenticate(req request, bearer string) *refusal {
	token, want := cmp.Or(bearer, req.args["token"]), s.faults.botToken
	if req.method == "apps.connections.open" {
		token, want = bearer, s.faults.appToken
	}
	switch {
	case token == "":
		return refuse("not_authed")
	case token != s.faults.appToken && token != s.faults.botToken:
		return refuse("invalid_auth")
	case s.faults.revoked:
		return refuse("token_revoked")
	case token != want:
		return refuse("not_allowed_token_type")
	}
	return nil
}

func (s *Server) needScope(scope string) *refusal {
	if scope == "" || s.hasScope(scope) {
		return nil
	}
	return &refusal{code: "missing_scope", needed: scope}
}

// throttle spends one call of a budget, or returns how long to wait for one.
func (s *Server) throttle(budget string, perMinute, burst float64) time.Duration {
	limiter := s.limiters[budget]
	if limiter == nil {
		limiter = rate.NewLimiter(rate.Limit(perMinute*s.opts.RateMultiplier/60), max(1, int(burst*s.opts.RateMultiplier)))
		s.limiters[budget] = limiter
	}
	now := s.opts.Now()
	reservation := limiter.ReserveN(now, 1)
	wait := reservation.DelayFrom(now)
	if wait > 0 {
		reservation.CancelAt(now)
		s.violate(RuleRate, "%s: over %g calls a minute", budget, perMinute*s.opts.RateMultiplier)
	}
	return wait
}

// readArguments accepts a query, a form or a JSON body.
func readArguments(w http.ResponseWriter, r *http.Request) (map[string]string, error) {
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		body, err := io.ReadAll(r.Body)
		if err != nil || len(body) == 0 {
			return nil, err
		}
		return jsonArguments(body)
	}
	err := r.ParseForm()
	args := map[string]string{}
	for name := range r.Form {
		args[name] = r.Form.Get(name)
	}
	return args, err
}

func jsonArguments(body []byte) (map[string]string, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return nil, fmt.Errorf("not a JSON object: %w", err)
	}
	args := map[string]string{}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		args[name] = text
	}
	return args, nil
}
