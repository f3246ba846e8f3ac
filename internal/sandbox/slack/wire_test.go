package slack_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// shape maps each path in a JSON value to the type there. Blocks are the app's
// own, so it does not look inside them.
func shape(paths map[string]string, path string, value any) map[string]string {
	paths[path] = fmt.Sprintf("%T", value)
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			if name == "blocks" {
				child = fmt.Sprintf("%T", child)
			}
			shape(paths, path+"/"+name, child)
		}
	case []any:
		for _, child := range value {
			shape(paths, path+"/*", child)
		}
	}
	return paths
}

func sample(name string) map[string]any {
	var envelope map[string]any
	if err := json.Unmarshal(must(os.ReadFile("testdata/envelopes/"+name+".json")), &envelope); err != nil {
		panic(err)
	}
	return envelope
}

func TestEnvelopesHaveSlacksShape(t *testing.T) {
	t.Parallel()
	r := newRig(t, slack.Options{})
	matches := func(name string, f frame) {
		t.Helper()
		want := sample(name)
		equal(t, shape(map[string]string{}, name, map[string]any(f.doc)), shape(map[string]string{}, name, want))
		for _, path := range []string{
			"type", "accepts_response_payload", "payload.type", "payload.container.type", "payload.container.is_ephemeral",
		} {
			equal(t, f.at(path), doc(want).at(path))
		}
	}
	matches("hello", r.connect())
	matches("slash_command", r.command(`{"blocks":[{"type":"actions","elements":[{"type":"button","value":"6","text":`+plain("+1")+`}]}]}`))
	matches("block_actions_ephemeral_message", r.click(r.alice.Messages()[0], "+1"))
	card := r.show(button("Approve", "1"))
	matches("block_actions_channel_message", r.click(card, "Approve"))
	_, mention := r.mention("restart api.example.com", slack.InThread(card.TS))
	matches("app_mention_retry", mention)

	blocks := sample("view_submission")["payload"].(map[string]any)["view"].(map[string]any)["blocks"]
	list := must(json.Marshal(blocks))
	modal := r.open(view("Scale", string(list[1:len(list)-1])))
	const offer = `{"options":[{"text":{"type":"plain_text","text":"shop/web","emoji":true},"value":"web"}]}`
	matches("block_suggestion", must(r.deliver(offer, func() error { return r.alice.Fill(r.ctx, "Workload", "shop/web") })))
	matches("block_actions_modal", r.click(modal, "+1"))
	_, submission, err := r.submit("")
	r.ok(err)
	matches("view_submission", submission)

	r.Disconnect(1, slack.RefreshRequested)
	matches("disconnect", r.next())
}
