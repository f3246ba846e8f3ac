package slack

import (
	"fmt"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/blockkit"
)

// Rule names a kind of breach.
type Rule string

// The rules that an app can break.
const (
	RuleAckDeadline Rule = "ack-deadline"
	RuleAckSize     Rule = "ack-size"
	RuleAckContent  Rule = "ack-content"
	RuleConnection  Rule = "connection"
	RuleRequest     Rule = "request"
	RuleRate        Rule = "rate"
	RuleBlockKit    Rule = "block-kit"
	RuleVerbatim    Rule = "verbatim"
	RuleMessageSize Rule = "message-size"
	RuleVisibility  Rule = "visibility"
	RuleTrigger     Rule = "trigger"
	RuleResponseURL Rule = "response-url"
	RuleViewStack   Rule = "view-stack"
)

// Violation is a breach by the app. What an app cannot know beforehand (a
// closed modal, a channel it is not in) and what an injected fault causes are
// answered with Slack's error, but are not violations.
type Violation struct {
	Rule   Rule
	Detail string
	// Wait is set if the breach is that the app was late.
	Wait *Wait
}

// Wait is the time for which Slack waited for the app, and the connections on which it had asked.
type Wait struct {
	From, To    time.Time
	Connections []int
}

func (v Violation) String() string { return string(v.Rule) + ": " + v.Detail }

// Violations returns every breach so far, oldest first.
func (s *Server) Violations() []Violation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

func (s *Server) violate(rule Rule, format string, args ...any) {
	s.violations = append(s.violations, Violation{Rule: rule, Detail: fmt.Sprintf(format, args...)})
}

// noteWait says of the latest violation that it was a wait, which has just ended.
func (s *Server) noteWait(waited time.Duration, connections ...int) {
	now := time.Now()
	s.violations[len(s.violations)-1].Wait = &Wait{From: now.Add(-waited), To: now, Connections: connections}
}

// A refusal is Slack's "ok":false.
type refusal struct {
	code     string
	messages []string
	// needed is the scope that was missing.
	needed string
}

func refuse(code string) *refusal { return &refusal{code: code} }

// breach records a violation and refuses the call that made it.
func (s *Server) breach(rule Rule, code, format string, args ...any) *refusal {
	s.violate(rule, "%s: %s", code, fmt.Sprintf(format, args...))
	return refuse(code)
}

// judge records what a Block Kit check found, and refuses if Slack would.
func (s *Server) judge(where, code string, report blockkit.Report) *refusal {
	for _, problem := range report.NotVerbatim {
		s.violate(RuleVerbatim, "%s: %s", where, problem)
	}
	if len(report.Invalid) == 0 {
		return nil
	}
	refused := s.breach(RuleBlockKit, code, "%s: %s", where, report.Invalid)
	for _, problem := range report.Invalid {
		refused.messages = append(refused.messages, "[ERROR] "+problem.String())
	}
	return refused
}
