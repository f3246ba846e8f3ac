package slack

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"time"
)

const (
	responseURLUses = 5
	responseURLLife = 30 * time.Minute
)

type responseURL struct {
	place
	// clicked is the TS of the clicked message; a command has none.
	clicked string
	// trigger came in the same payload.
	trigger string
	issued  time.Time
	uses    int
}

func (s *Server) issueResponseURL(at place, clicked, trigger string) string {
	kind := "actions"
	if clicked == "" {
		kind = "commands"
	}
	secret := rand.Text()
	s.responseURLs[secret] = &responseURL{place: at, clicked: clicked, trigger: trigger, issued: s.opts.Now()}
	return fmt.Sprintf("%s/%s/%s/%d/%s", s.URL(), kind, TeamID, s.next(), secret)
}

func (s *Server) serveResponseURL(w http.ResponseWriter, r *http.Request) {
	args, err := readArguments(w, r)
	req := request{method: ResponseURL, args: args, arrived: s.opts.Now()}
	s.answer(w, req, func() reply {
		if err != nil {
			return s.refused(s.breach(RuleRequest, "invalid_payload", "%s: %v", ResponseURL, err))
		}
		u := s.responseURLs[r.PathValue("secret")]
		// Slack's status for a dead URL is not known, so an app meets both forms.
		switch {
		case u == nil:
			s.violate(RuleResponseURL, "a response URL was made up")
			return reply{status: http.StatusNotFound, Error: "invalid_url"}
		case req.arrived.Sub(u.issued) > responseURLLife:
			s.violate(RuleResponseURL, "expired_url: used after %s", responseURLLife)
			return reply{status: http.StatusNotFound, Error: "expired_url"}
		case u.uses == responseURLUses && s.triggers[u.trigger].duplicated:
			return s.refused(refuse("used_url")) // Neither receiver of the payload could know what the other has spent.
		case u.uses == responseURLUses:
			return s.refused(s.breach(RuleResponseURL, "used_url", "used more than %d times", responseURLUses))
		}
		u.uses++
		if refused := s.respond(u, req); refused != nil {
			return s.refused(refused)
		}
		return reply{}
	})
}

// respond applies a post to a response URL, or the ack of a command.
func (s *Server) respond(u *responseURL, req request) *refusal {
	c := s.channel(u.channelID)
	original, exists := c.current(u.clicked)
	if req.flag("delete_original") {
		if exists {
			original.Deleted = true
			c.revise(original)
		}
		return nil
	}
	visibility := req.args["response_type"]
	if visibility != "" && visibility != "ephemeral" && visibility != "in_channel" {
		return s.breach(RuleRequest, "invalid_response_type", "%q", visibility)
	}
	content, refused := s.content(req)
	if refused != nil {
		return refused
	}
	if u.clicked == "" || req.args["replace_original"] == "false" {
		m := Message{User: BotUser, ThreadTS: req.args["thread_ts"], Content: content}
		if visibility != "in_channel" {
			m.OnlyFor = u.userID
		}
		s.post(c, m)
		return nil
	}
	if req.args["replace_original"] == "" {
		s.violate(RuleResponseURL, "without replace_original, the answer to a click overwrites the clicked message")
	}
	if !exists {
		return refuse("message_not_found")
	}
	if visibility != "" && original.Ephemeral() != (visibility == "ephemeral") {
		s.violate(RuleVisibility, "replacing a message cannot make it %s: %.80q", visibility, content)
	}
	original.Content = content
	c.revise(original)
	return nil
}
