package page_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	slackgo "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

// markup would add elements to a page that took text for HTML.
const markup = `<img src="icon.svg"><b>bold</b>`

// An app is a small slack-go bot that uses every kind of block.
type app struct {
	api    *slackgo.Client
	socket *socketmode.Client
}

func startApp(t *testing.T, s *slack.Server) {
	t.Helper()
	api := slackgo.New(slack.BotToken, slackgo.OptionAppLevelToken(slack.AppToken), slackgo.OptionAPIURL(s.APIURL()))
	a := app{api: api, socket: socketmode.New(api)}
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	t.Cleanup(func() {
		stop()
		running.Wait()
	})
	running.Go(func() { _ = a.socket.RunContext(ctx) })
	running.Go(func() {
		for {
			select {
			case event := <-a.socket.Events:
				if err := a.handle(ctx, event); err != nil && ctx.Err() == nil {
					t.Errorf("the app failed on %s: %v", event.Type, err)
				}
			case <-ctx.Done():
				return
			}
		}
	})
	if err := s.WaitConnected(ctx, 1); err != nil {
		t.Fatal(err)
	}
}

func plain(text string) *slackgo.TextBlockObject {
	return slackgo.NewTextBlockObject(slackgo.PlainTextType, text, false, false)
}

func mrkdwn(text string) *slackgo.TextBlockObject {
	return &slackgo.TextBlockObject{Type: slackgo.MarkdownType, Text: text, Verbatim: true}
}

func options(labels ...string) []*slackgo.OptionBlockObject {
	all := []*slackgo.OptionBlockObject{}
	for _, label := range labels {
		all = append(all, slackgo.NewOptionBlockObject(label, plain(label), nil))
	}
	return all
}

func picker() *slackgo.SelectBlockElement {
	menu := slackgo.NewOptionsSelectBlockElement(slackgo.OptTypeExternal, plain("Find a workload"), "workload")
	menu.MinQueryLength = new(0)
	return menu
}

func card(status string) slackgo.MsgOption {
	up := slackgo.NewButtonBlockElement("up", "4", plain("+"))
	up.AccessibilityLabel = "Scale up"
	remove := slackgo.NewButtonBlockElement("delete", "web", plain("Delete")).WithStyle(slackgo.StyleDanger).
		WithConfirm(slackgo.NewConfirmationBlockObject(plain("Delete web?"), plain("It will be gone."), plain("Yes, delete"), plain("Keep")))
	logs := &slackgo.RichTextPreformatted{Type: slackgo.RTEPreformatted, Elements: []slackgo.RichTextSectionElement{
		slackgo.NewRichTextSectionTextElement(markup+"\n"+strings.Repeat("long", 30), nil),
	}}
	return slackgo.MsgOptionBlocks(
		slackgo.NewHeaderBlock(plain("✅ shop/web")),
		slackgo.NewSectionBlock(mrkdwn("<@"+slack.Alice+"> scaled `web` to *3*, _"+status+
			"_\n> <javascript://x|not a link> <https://example.com|runbook>"),
			[]*slackgo.TextBlockObject{mrkdwn("*Cluster*\nsandbox"), mrkdwn("*Ready*\n3/3")},
			slackgo.NewAccessory(slackgo.NewOverflowBlockElement("more", options("Logs", "History")...))),
		slackgo.NewRichTextBlock("logs", logs),
		slackgo.NewDividerBlock(),
		slackgo.NewActionBlock("buttons", up, slackgo.NewButtonBlockElement("set", "", plain("Set…")), remove, picker()),
		slackgo.NewContextBlock("when", mrkdwn("Reverts <!date^1790000000^{date_num} at {time}|soon>"), plain(markup)),
	)
}

func form() slackgo.ModalViewRequest {
	count := slackgo.NewPlainTextInputBlockElement(nil, "count").WithInitialValue("3")
	count.FocusOnLoad = true
	speed := slackgo.NewOptionsSelectBlockElement(slackgo.OptTypeStatic, plain("How fast"), "speed", options("Slow", "Fast")...)
	return slackgo.ModalViewRequest{
		Type: slackgo.VTModal, Title: plain("Scale Deployment"), Submit: plain("Scale"), Close: plain("Cancel"),
		Blocks: slackgo.Blocks{BlockSet: []slackgo.Block{
			slackgo.NewInputBlock("count", plain("Replicas"), plain("From 0 to 1000."), count),
			slackgo.NewInputBlock("workload", plain("Workload"), nil, picker()).WithOptional(true),
			slackgo.NewInputBlock("speed", plain("Speed"), nil, speed).WithOptional(true),
			slackgo.NewInputBlock("extras", plain("Extras"), nil,
				slackgo.NewCheckboxGroupsBlockElement("extras", options("Tell the team")...)).WithOptional(true),
		}},
	}
}

func (a app) handle(ctx context.Context, event socketmode.Event) error {
	if event.Request == nil || event.Request.EnvelopeID == "" {
		return nil
	}
	id := event.Request.EnvelopeID
	switch data := event.Data.(type) {
	case slackgo.SlashCommand:
		if data.Text != "web" {
			return a.socket.AckCtx(ctx, id, map[string]string{"text": "You said " + data.Text})
		}
		if _, _, err := a.api.PostMessageContext(ctx, data.ChannelID, card("just now")); err != nil {
			return err
		}
	case slackgo.InteractionCallback:
		answer, err := a.interact(ctx, data)
		if err != nil {
			return err
		}
		return a.socket.AckCtx(ctx, id, answer)
	}
	return a.socket.AckCtx(ctx, id, nil)
}

func (a app) interact(ctx context.Context, in slackgo.InteractionCallback) (answer any, err error) {
	switch in.Type {
	case slackgo.InteractionTypeBlockSuggestion:
		return slackgo.OptionsResponse{Options: options("shop/"+in.Value, "staging/"+in.Value)}, nil
	case slackgo.InteractionTypeViewSubmission:
		values := in.View.State.Values
		if values["count"]["count"].Value == "3" {
			return slackgo.NewErrorsViewSubmissionResponse(map[string]string{"count": "It is already at 3."}), nil
		}
		text := fmt.Sprintf("Submitted %s [%s] [%s] with %d extras", values["count"]["count"].Value,
			values["workload"]["workload"].SelectedOption.Value, values["speed"]["speed"].SelectedOption.Value,
			len(values["extras"]["extras"].SelectedOptions))
		_, _, err = a.api.PostMessageContext(ctx, slack.Ops, slackgo.MsgOptionText(text, true))
		return nil, err
	}
	switch action := in.ActionCallback.BlockActions[0]; action.ActionID {
	case "set":
		_, err = a.api.OpenViewContext(ctx, in.TriggerID, form())
	case "more":
		_, _, err = a.api.PostMessageContext(ctx, in.Channel.ID, slackgo.MsgOptionTS(in.Message.Timestamp),
			slackgo.MsgOptionText("Here are the "+action.SelectedOption.Value, true))
	default:
		_, _, _, err = a.api.UpdateMessageContext(ctx, in.Channel.ID, in.Message.Timestamp,
			card(in.User.Name+" sent "+action.ActionID+" "+action.Value+action.SelectedOption.Value))
	}
	return nil, err
}
