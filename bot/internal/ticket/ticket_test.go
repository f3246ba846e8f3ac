package ticket

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/internal/jsonkeys"
)

var web = actions.Target{
	Cluster: "demo", Namespace: "shop", Kind: actions.KindDeployment, Name: "web", UID: "6f1c1d0e-3a55-4c7b-9d57-0c8f6f0f2a11",
}

// The fixtures stand for buttons in old Slack messages. Add lines to them; never change one.
func fixtures(t testing.TB) (lines []string) {
	t.Helper()
	for _, file := range []string{"testdata/buttons-v1.jsonl", "testdata/buttons-v2.jsonl"} {
		data, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, strings.Split(strings.TrimSpace(string(data)), "\n")...)
	}
	return lines
}

func TestEveryStoredKeyIsInAFixture(t *testing.T) {
	t.Parallel()
	var samples []any
	for _, line := range fixtures(t) {
		var sample stored
		if err := json.Unmarshal([]byte(line), &sample); err != nil {
			t.Fatal(err)
		}
		samples = append(samples, sample)
	}
	for _, key := range jsonkeys.Unused(samples...) {
		// Package actions has the fixtures of each action's values.
		if !strings.HasPrefix(key, "actions.") {
			t.Errorf("no line in testdata has %s: add one", key)
		}
	}
}

func TestStoredButtonsAreReadWhole(t *testing.T) {
	t.Parallel()
	for _, value := range fixtures(t) {
		ticket, err := Read(value)
		if again, _ := ticket.Encode(); err != nil || again != strings.Replace(value, `{"v":1,`, `{"v":2,`, 1) {
			t.Errorf("%s\nreads as\n%s\n%v", value, again, err)
		}
	}
	step, _ := Read(fixtures(t)[0])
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
	for _, value := range fixtures(f) {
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
