package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"github.com/deckhand-bot/deckhand/bot/internal/access"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/chat"
	"github.com/deckhand-bot/deckhand/bot/internal/intake"
	"github.com/deckhand-bot/deckhand/bot/internal/policy"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/rights"
	"github.com/deckhand-bot/deckhand/bot/internal/schedule"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
)

// directory has everyone as a member, and gives its error for every group.
type directory struct{ err error }

func (directory) Person(_ context.Context, id string) (chat.Person, error) {
	return chat.Person{ID: id, Member: true}, nil
}

func (d directory) GroupMembers(context.Context, string) ([]string, error) { return nil, d.err }

func TestARunIsTriedAgainWhereSlackCouldNotSayWhichGrantsApply(t *testing.T) {
	t.Parallel()
	rules, err := policy.Parse([]byte(`
version: 1
grants:
  - {people: S00000DEV, channels: C0000OPS1, namespaces: shop, actions: scale}
  - {people: U000ALICE, channels: "#inc-*", namespaces: shop, actions: scale}
`), rights.Names())
	if err != nil {
		t.Fatal(err)
	}
	away, now := errors.New("no answer"), time.Date(2027, time.March, 1, 20, 0, 0, 0, time.UTC)
	for name, test := range map[string]struct {
		groups, channel error
		lasting         bool
	}{
		"no grant":          {nil, nil, true},
		"a deleted group":   {&chat.Error{Code: "no_such_subteam", Permanent: true}, nil, true},
		"no list of groups": {away, nil, false},
		"no channel's name": {nil, away, false},
	} {
		keeper := Scheduler{
			Intake: &intake.Intake{Gate: access.New(access.Config{IsHome: true})}, Clock: clocktesting.NewFakeClock(now),
			InChannel: func(context.Context, string) (bool, error) { return true, nil },
			People: access.People{
				Directory: directory{test.groups}, Policies: access.FixedPolicy(rules), Log: slog.New(slog.DiscardHandler),
				ChannelName: func(context.Context, string) (string, error) { return "", test.channel },
			},
		}
		due := schedule.Schedule{Creator: change.Person{ID: "U000ALICE"}, Card: schedule.Card{Channel: "C0000OPS1"}}
		if err := keeper.submit(t.Context(), due, wallclock.Window{Start: now}); err == nil || problem.IsLasting(err) != test.lasting {
			t.Errorf("%s: got %v, want a refusal that lasts: %t", name, err, test.lasting)
		}
	}
}
