package chat

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"testing"
)

func user(fields string) http.HandlerFunc {
	return reply(`{"ok":true,"user":{"id":"U1","name":"bob","profile":{"email":"bob@example.com"},` + fields + `}}`)
}

func TestWhoIsAMember(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	p.client.timing.cache = 0
	for fields, member := range map[string]bool{
		`"team_id":"T1"`: true,
		`"team_id":"T2","enterprise_user":{"enterprise_id":"E1","teams":["T2","T1"]}`: true,
		`"team_id":"T2","enterprise_user":{"enterprise_id":"E1","teams":["T2"]}`:      false,
		`"team_id":"T2","enterprise_user":{"enterprise_id":"E2"}`:                     false,
		`"team_id":"T2"`:                            false,
		`"team_id":"T1","is_stranger":true`:         false,
		`"team_id":"T1","is_restricted":true`:       false,
		`"team_id":"T1","is_ultra_restricted":true`: false,
		`"team_id":"T1","deleted":true`:             false,
		`"team_id":"T1","is_bot":true`:              false,
		`"team_id":"T1","id":"USLACKBOT"`:           false,
	} {
		p.script("users.info", user(fields))
		want := Person{ID: "U1", GlobalID: "U1", Name: "bob"}
		if member {
			want.Member, want.Email = true, "bob@example.com"
		}
		if got, err := p.client.Person(t.Context(), "U1"); got != want || err != nil {
			t.Errorf("%s: got %+v, %v; want %+v", fields, got, err, want)
		}
	}
}

func TestLookupsAreSharedAndErrorsForgotten(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	release := make(chan struct{})
	p.script("users.info", refusal("user_not_found"), func(w http.ResponseWriter, r *http.Request) {
		<-release
		user(`"team_id":"T1"`)(w, r)
	})
	if person, err := p.client.Person(t.Context(), "U1"); err == nil || person.Member {
		t.Fatalf("got %+v, %v; want an error", person, err)
	}

	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := p.client.Person(impatient, "U1"); !errors.Is(err, context.Canceled) {
		t.Errorf("a caller that gave up got %v", err)
	}
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if person, err := p.client.Person(t.Context(), "U1"); !person.Member {
				t.Errorf("got %+v, %v", person, err)
			}
		})
	}
	close(release)
	callers.Wait()
	p.expectCalls("users.info", 2)
}

func TestOneCallServesEveryGroup(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	p.script("usergroups.list", reply(`{"ok":true,"usergroups":[{"id":"S1","users":["U1"]},{"id":"S2","users":["U2"]}]}`))
	for group, want := range map[string][]string{"S1": {"U1"}, "S2": {"U2"}, "S3": nil} {
		if got, err := p.client.GroupMembers(t.Context(), group); !slices.Equal(got, want) || IsPermanent(err) != (want == nil) {
			t.Errorf("GroupMembers(%s) = %v, %v; want %v", group, got, err, want)
		}
	}
	expectContains(t, p.expectCalls("usergroups.list", 1)[0].body, "include_users=true")
}

func TestOnlyMembershipOfAChannelIsRemembered(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	info := func(fields string) http.HandlerFunc { return reply(`{"ok":true,"channel":{"id":"C1",` + fields + `}}`) }
	p.script("conversations.info", refusal("channel_not_found"), info(`"is_member":false`),
		info(`"is_member":true`), info(`"is_member":true,"is_archived":true`))
	expect := func(wants ...bool) {
		t.Helper()
		for i, want := range wants {
			if got, err := p.client.InChannel(t.Context(), "C1"); got != want || err != nil {
				t.Fatalf("answer %d = %v, %v; want %v", i, got, err, want)
			}
		}
	}
	expect(false, false, true, true)
	p.script("chat.postMessage", refusal("is_archived"))
	if _, err := p.client.postInTurn(t.Context(), "C1", "", Message{Text: "hi"}); err == nil {
		t.Fatal("posted to an archived channel")
	}
	expect(false)
}

func TestCheckAppTokenOpensNoSocket(t *testing.T) {
	t.Parallel()
	p := newPeer(t, Config{})
	if err := p.client.CheckAppToken(t.Context()); err != nil || len(p.sockets) > 0 {
		t.Errorf("error %v, with %d sockets", err, len(p.sockets))
	}
	p.expectCalls(methodOpen, 1)
}
