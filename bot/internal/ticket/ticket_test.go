package ticket

import (
	"os"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
)

var web = actions.Target{
	Cluster: "demo", Namespace: "shop", Kind: actions.KindDeployment, Name: "web", UID: "6f1c1d0e-3a55-4c7b-9d57-0c8f6f0f2a11",
}

// The fixture stands for buttons in old Slack messages. Add lines to it; never change one.
func formatOne(t testing.TB) []string {
	t.Helper()
	data, err := os.ReadFile("testdata/buttons-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

func TestButtonsOfFormatOneAreReadWhole(t *testing.T) {
	t.Parallel()
	for _, value := range formatOne(t) {
		ticket, err := Read(value)
		if again, _ := ticket.Encode(); err != nil || again != value {
			t.Errorf("%s\nreads as\n%s\n%v", value, again, err)
		}
	}
	step, _ := Read(formatOne(t)[0])
	write, _ := step.Request.(command.Write)
	if scale, ok := write.Change.Action.(actions.Scale); !ok || *scale.From != 3 || scale.To != 4 || write.Change.Target != web {
		t.Errorf("the step reads as %+v", step.Request)
	}
}

func TestBadTicketsAreRefused(t *testing.T) {
	t.Parallel()
	resize := func(values string) string {
		return `{"v":1,"r":{"change":{"action":"resize","values":` + values + `}}}`
	}
	for _, value := range []string{
		``, `5`, `{}`, `{"v":3,"r":{}}`, `{"v":1,"r":{"change":{"action":"exec"}}}`,
		`{"v":1,"n":"` + strings.Repeat("n", maxBytes) + `"}`,
		resize(`{"cpu":{"request":"1e-9"}}`),
		resize(`{"cpu":{"LIMIT" : 1E9}}`),
		resize(`{"cpu":{"\u006cimit":"1e9","limit":"1"}}`),
		resize(`{"each":[{"to":{"requests.cpu":" 1e9 "}}]}`),
		resize(`{"seen":{"requests":{"name":"1e9"}}}`),
	} {
		if ticket, err := Read(value); err == nil {
			t.Errorf("%.80s reads as %+v", value, ticket)
		}
	}
	if _, err := Read(`{"v":1,"r":{"filter":"limit","record":"1234567890e123456789"}}`); err != nil {
		t.Errorf("a name and an ID were taken for a quantity: %v", err)
	}
}

func FuzzReadTicket(f *testing.F) {
	for _, value := range formatOne(f) {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		ticket, err := Read(value)
		if err != nil {
			return
		}
		first, err := ticket.Encode()
		if err != nil || len(first) > maxBytes {
			return
		}
		again, err := Read(first)
		if second, _ := again.Encode(); err != nil || second != first {
			t.Errorf("%s\nreads back as\n%s\n%v", first, second, err)
		}
	})
}
