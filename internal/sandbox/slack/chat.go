package slack

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

const (
	// Slack's real cap on a message's blocks is undocumented, and a little higher.
	maxBlockCharacters = 10000
	// chat.update refuses a longer text. Posts are held to it too, so that any can be edited.
	maxTextCharacters = 4000
)

// content checks what the app wants a message to say.
func (s *Server) content(req request) (Content, *refusal) {
	var blocks []blockkit.Block
	if raw := req.args["blocks"]; raw != "" {
		var report blockkit.Report
		blocks, report = blockkit.ParseBlocks(json.RawMessage(raw), s.names)
		if refused := s.judge(req.method, "invalid_blocks", report); refused != nil {
			return Content{}, refused
		}
		if report.Characters > maxBlockCharacters {
			return Content{}, s.breach(RuleMessageSize, "msg_blocks_too_long",
				"%s: %d characters, over %d", req.method, report.Characters, maxBlockCharacters)
		}
	}
	text := req.args["text"]
	if n := blockkit.Length(text); n > maxTextCharacters {
		return Content{}, s.breach(RuleMessageSize, "msg_too_long", "%s: text of %d characters, over %d", req.method, n, maxTextCharacters)
	}
	if text == "" && len(blocks) == 0 {
		return Content{}, s.breach(RuleRequest, "no_text", "%s: neither text nor blocks", req.method)
	}
	if raw := req.args["attachments"]; raw != "" && raw != "[]" && raw != "null" {
		return Content{}, s.breach(RuleRequest, "invalid_attachments", "%s: the stand-in has no legacy attachments", req.method)
	}
	c := s.newContent(text, req.flag("link_names") || req.args["parse"] == "full", blocks)
	if raw := req.args["metadata"]; raw != "" {
		var metadata struct {
			EventType string `json:"event_type"`
		}
		if json.Unmarshal([]byte(raw), &metadata) != nil {
			return Content{}, s.breach(RuleRequest, "invalid_metadata_format", "%s", req.method)
		}
		if metadata.EventType != "" {
			c.Metadata = json.RawMessage(raw)
		}
	}
	return c, nil
}

func messageReply(m Message) reply {
	return reply{Channel: encode(m.Channel), TS: m.TS, Message: m.wire()}
}

func (s *Server) postMessage(req request) (reply, *refusal) {
	c, refused := s.writableChannel(req)
	if refused != nil {
		return reply{}, refused
	}
	switch thread := req.args["thread_ts"]; {
	case c.ReadOnly:
		return reply{}, refuse("restricted_action_read_only_channel")
	case c.ThreadOnly && thread == "":
		return reply{}, refuse("restricted_action_thread_only_channel")
	case slices.Contains(c.locked, thread):
		return reply{}, refuse("restricted_action_thread_locked")
	}
	content, refused := s.content(req)
	if refused != nil {
		return reply{}, refused
	}
	return messageReply(s.post(c, Message{User: BotUser, ThreadTS: req.args["thread_ts"], Content: content})), nil
}

func (s *Server) postEphemeral(req request) (reply, *refusal) {
	c, refused := s.writableChannel(req)
	if refused != nil {
		return reply{}, refused
	}
	user := req.args["user"]
	if _, known := s.person(user); !known || !c.includes(user) {
		return reply{}, refuse("user_not_in_channel")
	}
	content, refused := s.content(req)
	if refused != nil {
		return reply{}, refused
	}
	if content.Metadata != nil {
		return reply{}, s.breach(RuleRequest, "invalid_arguments", "an ephemeral message takes no metadata")
	}
	m := s.post(c, Message{User: BotUser, OnlyFor: user, ThreadTS: req.args["thread_ts"], Content: content})
	return reply{MessageTS: m.TS}, nil
}

// storedMessage finds a message that the Web API can reach.
func (s *Server) storedMessage(req request, ts string) (*channel, Message, *refusal) {
	c, refused := s.visibleChannel(req)
	if refused != nil {
		return nil, Message{}, refused
	}
	m, ok := c.current(ts)
	switch {
	case m.Ephemeral():
		refused = s.breach(RuleVisibility, "message_not_found", "%s cannot reach an ephemeral message", req.method)
	case !ok:
		refused = refuse("message_not_found")
	}
	return c, m, refused
}

func (s *Server) updateMessage(req request) (reply, *refusal) {
	c, m, refused := s.storedMessage(req, req.args["ts"])
	if refused != nil {
		return reply{}, refused
	}
	if m.User != BotUser {
		return reply{}, s.breach(RuleRequest, "cant_update_message", "the message is a person's")
	}
	content, refused := s.content(req)
	if refused != nil {
		return reply{}, refused
	}
	isRichText := func(b blockkit.Block) bool { return b.Type == blockkit.RichText }
	if slices.ContainsFunc(m.Blocks, isRichText) && !slices.ContainsFunc(content.Blocks, isRichText) {
		return reply{}, refuse("block_mismatch")
	}
	if content.Metadata == nil {
		content.Metadata = m.Metadata
	}
	m.Content = content
	return messageReply(c.revise(m)), nil
}

func (s *Server) deleteMessage(req request) (reply, *refusal) {
	c, m, refused := s.storedMessage(req, req.args["ts"])
	if refused != nil {
		return reply{}, refused
	}
	if m.User != BotUser {
		return reply{}, s.breach(RuleRequest, "cant_delete_message", "the message is a person's")
	}
	m.Deleted = true
	c.revise(m)
	return reply{Channel: encode(c.ID), TS: m.TS}, nil
}

func (s *Server) permalink(req request) (reply, *refusal) {
	c, m, refused := s.storedMessage(req, req.args["message_ts"])
	if refused != nil {
		return reply{}, refused
	}
	link := s.URL() + "/archives/" + c.ID + "/p" + strings.Replace(m.TS, ".", "", 1)
	if m.ThreadTS != "" {
		link += "?thread_ts=" + m.ThreadTS + "&cid=" + c.ID
	}
	return reply{Channel: encode(c.ID), Permalink: link}, nil
}
