package chat

import (
	"strings"
	"testing"

	standin "github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func TestAnotherCompanyReadsNothingUntilSomeoneAgrees(t *testing.T) {
	t.Parallel()
	message := Public{Full: Message{Text: "full"}, Withheld: Message{Text: "withheld"}}
	for name, test := range map[string]struct {
		to       Place
		standing []string
		// lookup is Slack's error when it is asked about the channel.
		lookup, want string
	}{
		"our own channel":          {to: Place{Channel: standin.Ops}, want: "full"},
		"a shared one":             {to: Place{Channel: standin.Shared}, standing: []string{standin.Ops}, want: "withheld"},
		"a person has agreed":      {to: Place{Channel: standin.Shared, Agreed: true}, want: "full"},
		"the settings have agreed": {to: Place{Channel: standin.Shared}, standing: []string{standin.Shared}, want: "full"},
		"Slack will not say":       {to: Place{Channel: standin.Ops}, lookup: "access_denied", want: "withheld"},
		"Slack does not know it":   {to: Place{Channel: standin.Ops}, lookup: "channel_not_found", want: "withheld"},
		"Slack cannot say for now": {to: Place{Channel: standin.Ops}, lookup: "service_unavailable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ctx, s, cfg := workspace(t, 100)
			cfg.SharedChannels = test.standing
			c := New(cfg)
			c.timing.retry = 1
			ts, err := c.postInTurn(ctx, test.to.Channel, "", Message{Text: "old"})
			must(t, err)
			if test.lookup != "" {
				s.FailNext("conversations.info", 100, standin.Fault{Error: test.lookup})
			}
			_, editErr := c.Edit(ctx, test.to, ts, Verdict, func() Public { return message })
			_, postErr := c.Post(ctx, test.to, message)
			_, asideErr := c.PostAside(ctx, test.to, message)
			for _, err := range []error{editErr, postErr, asideErr} {
				if (err != nil) != (test.want == "") || IsPermanent(err) {
					t.Errorf("got the error %v", err)
				}
			}
			if _, err := c.Post(ctx, test.to, Public{Full: message.Full}); (err == nil) != (test.want == "full") {
				t.Errorf("a message with no withheld version: %v", err)
			}
			var got string
			for _, m := range s.Messages(test.to.Channel) {
				got += m.Text + " "
			}
			want := map[string]string{"full": strings.Repeat("full ", 4), "withheld": strings.Repeat("withheld ", 3), "": "old "}[test.want]
			if got != want {
				t.Errorf("the channel has %q, want %q", got, want)
			}
		})
	}
}
