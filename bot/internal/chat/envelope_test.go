package chat

import (
	"os"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestDecodeSampleEnvelopes(t *testing.T) {
	t.Parallel()
	const alice, channel, trigger = "U07ALICE001", "C07PLATFORM", ".7000000000001.000000000000000000000000abcdef0"
	for name, want := range map[string]Event{
		"app_home_opened": {},
		"slash_command": {
			Kind: Command, User: alice, Channel: channel, Command: "/scale", Text: "web 5",
			Delivery: "9100000000001" + trigger + "0", Trigger: "9100000000001" + trigger + "0",
			ResponseURL: "https://hooks.slack.com/commands/T07EXAMPLE1/9200000000001/EXAMPLE",
		},
		"app_mention_retry": {
			Kind: Mention, User: alice, Channel: channel, Thread: "1790000100.000200", Message: "1790000400.000500",
			Delivery: channel + "/1790000400.000500", Sent: time.Unix(1790000400, 0),
			Text: "restart <http://api.example.com|api.example.com>",
		},
		"block_actions_ephemeral_message": {
			Kind: Click, User: alice, Channel: channel, Message: "1790000200.000300", Ephemeral: true,
			Delivery: "9100000000003" + trigger + "2", Trigger: "9100000000003" + trigger + "2",
			ResponseURL: "https://hooks.slack.com/actions/T07EXAMPLE1/9200000000003/EXAMPLE",
			ActionID:    "scale.increment", BlockID: "stepper.2", Value: `{"ns":"shop","name":"web","to":6}`,
		},
		"block_suggestion": {Kind: Suggest, User: alice, View: "V07SCALE001", ActionID: "pick", BlockID: "workload", Text: "we"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile("../../../internal/sandbox/slack/testdata/envelopes/" + name + ".json")
			if err != nil {
				t.Fatal(err)
			}
			got, err := decode(parseFrame(t, data), "U07BOTUSER1")
			if diff := cmp.Diff(want, got.Event, cmpopts.IgnoreFields(Event{}, "Fields", "Metadata")); diff != "" || err != nil {
				t.Errorf("error %v (-want +got):\n%s", err, diff)
			}
		})
	}
}

func TestDecodeInteractions(t *testing.T) {
	t.Parallel()
	for frame, want := range map[string]Event{
		interactive("view_submission", `"view":{"id":"V1","callback_id":"scale","private_metadata":"m","state":{"values":{
			"text":{"a":{"value":"hi"}}, "blank":{"a":{"value":null,"selected_option":null}},
			"menu":{"a":{"selected_option":{"value":"web"}}}, "boxes":{"a":{"selected_options":[{"value":"x"},{"value":"y"}]}}}}}`): {
			Kind: Submit, User: "U1", View: "V1", ActionID: "scale", Metadata: "m",
			Fields: []Field{{"blank", ""}, {"boxes", "x,y"}, {"menu", "web"}, {"text", "hi"}},
		},
		interactive("block_actions", `"container":{"channel_id":"C1","message_ts":"2.2"},"team":null,"state":null,
			"message":{"thread_ts":"1.1","blocks":[{"type":"actions","elements":[{"type":"not_invented_yet"}]}]},
			"actions":[{"action_id":"more","selected_option":{"value":"logs"}}]`): {
			Kind: Click, User: "U1", Channel: "C1", Thread: "1.1", Message: "2.2", ActionID: "more", Value: "logs",
		},
	} {
		got, err := decode(parseFrame(t, []byte(frame)), "UBOT")
		if diff := cmp.Diff(want, got.Event); diff != "" || err != nil {
			t.Errorf("error %v (-want +got):\n%s", err, diff)
		}
	}
}

func TestWithoutMention(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"<@UBOT>\u00a0list":       "list",
		"<@UBOT|deckhand> list":   "list",
		"list <@UBOT>":            "list",
		"<@UBOT> history <@UBOB>": "history <@UBOB>",
		"<@UBOT>":                 "",
	} {
		if got, found := withoutMention(text, "UBOT"); got != want || !found {
			t.Errorf("withoutMention(%q) = %q, %v; want %q", text, got, found, want)
		}
	}
}
