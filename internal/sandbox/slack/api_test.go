package slack_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	slackgo "github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestTokensAndScopes(t *testing.T) {
	t.Parallel()
	r := newRig(t, slack.Options{Scopes: []string{"users:read", "channels:read"}})
	for token, code := range map[string]string{slack.BotToken: "", slack.AppToken: "not_allowed_token_type", "xoxb-wrong": "invalid_auth"} {
		r.wantError(r.post(r.APIURL()+"auth.test", token, ""), code)
	}
	r.wantError(r.call("apps.connections.open", ""), "not_allowed_token_type")
	equal(t, r.call("auth.test", "").header.Get("X-OAuth-Scopes"), "users:read,channels:read")
	refused := r.call("chat.postMessage", `"channel":%q,"text":"hi"`, slack.Ops)
	r.wantError(refused, "missing_scope")
	equal(t, refused.at("needed"), "chat:write")
	equal(t, r.call("users.info", `"user":%q`, slack.Alice).at("user.profile.email"), "")
	r.fails(r.sendCommand(), "not a valid command")
	r.wantError(r.call("chat.sing", ""), "unknown_method")
	r.breaks(slack.RuleRequest)
}

func TestDirectoryThroughSlackGo(t *testing.T) {
	t.Parallel()
	r := newRig(t, slack.Options{People: []slack.Person{{ID: "U1", Name: "dave"}}})
	api := slackgo.New(slack.BotToken, slackgo.OptionAPIURL(r.APIURL()))
	equal(t, must(api.AuthTestContext(r.ctx)).UserID, slack.BotUser)
	equal(t, must(api.GetUserInfoContext(r.ctx, slack.Alice)).Profile.Email, "alice@example.com")
	equal(t, must(api.GetUserInfoContext(r.ctx, slack.Guest)).IsRestricted, true)
	equal(t, must(api.GetUserInfoContext(r.ctx, slack.Outsider)).TeamID, slack.OtherTeamID)
	equal(t, must(api.GetUserInfoContext(r.ctx, "U1")).Name, "dave")
	r.FailUsersInfo(slack.Bob)
	r.fails(errOf(api.GetUserInfoContext(r.ctx, slack.Bob)), "internal_error")

	equal(t, must(api.GetUserGroupsContext(r.ctx))[0].Handle, "oncall")
	equal(t, must(api.GetUserGroupMembersContext(r.ctx, slack.OnCall)), []string{slack.Alice, slack.Bob})
	r.SetGroup(slack.Group{ID: slack.OnCall, Handle: "oncall", Members: []string{slack.Carol}})
	equal(t, must(api.GetUserGroupMembersContext(r.ctx, slack.OnCall)), []string{slack.Carol})

	info := func(id string) (*slackgo.Channel, error) {
		return api.GetConversationInfoContext(r.ctx, &slackgo.GetConversationInfoInput{ChannelID: id})
	}
	equal(t, must(info(slack.Shared)).IsExtShared, true)
	equal(t, must(info(slack.Public)).IsMember, false)
	r.fails(errOf(info(slack.Private)), "channel_not_found")
	r.InviteBot(slack.Private)
	equal(t, must(info(slack.Private)).IsMember, true)
	r.InviteBot(slack.DM)
	r.fails(errOf(info(slack.DM)), "channel_not_found")

	m := r.show(section("hi"))
	equal(t, must(api.GetPermalinkContext(r.ctx, &slackgo.PermalinkParameters{Channel: m.Channel, Ts: m.TS})),
		r.URL()+"/archives/"+slack.Ops+"/p1790000000000000")
}

func TestRateLimits(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		method, retryAfter string
		multiplier         float64
		burst              int
	}{
		"tier 2":     {"usergroups.list", "3", 1, 10},
		"tier 3":     {"chat.update", "2", 1, 25},
		"tier 4":     {"users.info", "1", 1, 50},
		"a channel":  {"chat.postMessage", "1", 1, 10},
		"multiplied": {"usergroups.list", "1", 3, 30},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, slack.Options{RateMultiplier: tc.multiplier})
			call := func(channel string) answer { return r.call(tc.method, `"channel":%q,"text":"hi"`, channel) }
			for range tc.burst {
				equal(t, call(slack.Ops).status, http.StatusOK)
			}
			limited := call(slack.Ops)
			equal(t, limited.status, http.StatusTooManyRequests)
			equal(t, limited.header.Get("Retry-After"), tc.retryAfter)
			r.breaks(slack.RuleRate)
			r.wantError(r.call("chat.postMessage", `"channel":%q,"text":"another budget"`, slack.Audit), "")
			r.advance(must(time.ParseDuration(tc.retryAfter + "s")))
			equal(t, call(slack.Ops).status, http.StatusOK)
		})
	}
}

func TestCallFaults(t *testing.T) {
	t.Parallel()
	r := newRig(t, slack.Options{})
	post := func(text string) answer { return r.call("chat.postMessage", `"channel":%q,"text":%q`, slack.Ops, text) }
	r.FailNext("chat.postMessage", 1, slack.Fault{Status: 429, RetryAfter: 7 * time.Second})
	r.FailNext("chat.postMessage", 1, slack.Fault{Status: 500, AfterEffect: true})
	r.FailNext("chat.postMessage", 1, slack.Fault{Error: "fatal_error"})
	equal(t, post("limited").header.Get("Retry-After"), "7")
	equal(t, post("landed").status, 500)
	r.wantError(post("lost"), "fatal_error")

	release, done := make(chan struct{}), make(chan answer)
	r.SetHook(func(call slack.Call) slack.Fault {
		if strings.HasPrefix(call.Text, "held") {
			return slack.Fault{Hold: release}
		}
		return slack.Fault{}
	})
	go func() { done <- post("held") }()
	r.ok(r.Wait(r.ctx, func() bool { return r.Calls()["chat.postMessage"] == 4 }))
	post("overtook")
	close(release)
	r.wantError(<-done, "")
	equal(t, r.alice.Screen(), "== deckhand\nlanded\n== deckhand\novertook\n== deckhand\nheld\n")
}
