package report

import (
	"slices"
	"strings"
	"unicode"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// No replica keeps an answer, so Share reads again. Its button carries a digest of what the person saw, and nothing else is posted.

// LogSeen stands for the end of one container's log.
func LogSeen(log actions.Log) command.Seen {
	seen := command.Seen{Digest: change.ID(log.Text())}
	if len(log.Lines) > 0 {
		seen.Until = log.Lines[len(log.Lines)-1].At.UTC()
	}
	return seen
}

// PageSeen stands for the page of a search that the request asks for.
func PageSeen(request command.Read, found actions.Log) command.Seen {
	page, _, _ := logPage(request, found)
	return command.Seen{Digest: change.ID(page)}
}

// EventsSeen stands for what the events say, whenever they last happened. It names each, so that later ones can be left out.
func EventsSeen(events []actions.Event) command.Seen {
	var digests []string
	for _, event := range events {
		digests = append(digests, eventDigest(event))
	}
	slices.Sort(digests)
	return command.Seen{Digest: strings.Join(slices.Compact(digests), " ")}
}

// OnlySeen leaves out the events that the person did not see.
func OnlySeen(events []actions.Event, seen command.Seen) []actions.Event {
	digests := strings.Fields(seen.Digest)
	return slices.DeleteFunc(events, func(event actions.Event) bool { return !slices.Contains(digests, eventDigest(event)) })
}

func eventDigest(event actions.Event) string {
	return change.ID(words.Join("\n", event.Object, event.Reason, event.Message))[:10]
}

// DiagnosisSeen stands for what a diagnosis says.
func DiagnosisSeen(diagnosis health.Diagnosis, alerts Alerts) command.Seen {
	return findingsSeen(append([]string{diagnosis.Cause + alerts.Line()}, diagnosis.Evidence...))
}

// NodeSeen stands for what a node's card quotes of its conditions.
func NodeSeen(node actions.Node) command.Seen {
	findings := slices.Clone(node.Remarks)
	for _, fault := range node.Faults {
		findings = append(findings, fault.Cause)
	}
	return findingsSeen(findings)
}

// findingsSeen leaves out figures, since ages and counts of restarts move on while a person reads.
func findingsSeen(findings []string) command.Seen {
	return command.Seen{Digest: change.ID(strings.Join(strings.FieldsFunc(strings.Join(findings, "\n"), unicode.IsDigit), ""))}
}

func shareDiagnosis(target actions.Target, seen command.Seen, under command.Under) view.Button {
	return view.Button{Label: "Share", Request: command.Read{Verb: command.Why, Target: target, Share: true, Seen: seen, Under: under}}
}

func sharedNote(name string) view.Markup {
	if name == "" {
		return ""
	}
	return "shared by @" + view.Escape(name)
}

// NotAsSeen heads a fresh answer, which takes the place of one that can no longer be shared.
func NotAsSeen(fresh view.Message) view.Message {
	const warning = "What you saw is no longer there to share, so I have posted nothing. This is how it reads now."
	return withWarning(fresh, warning)
}

// withWarning puts a warning above a message.
func withWarning(message view.Message, warning string) view.Message {
	blocks := []slack.Block{view.Section("warning", view.Plain(view.MarkWarning+" "+warning, view.MaxText))}
	return view.Message{Text: warning, Blocks: view.Fit(append(blocks, message.Blocks...))}
}

// ShareWarning asks before an answer is shown to another company.
func ShareWarning(s view.Scene, request command.Read) view.Message {
	const warning = view.Outsiders + ", so I have not shared it."
	anyway, private := request, request
	anyway.Warned, private.Share, private.Redraw, private.Seen = true, false, true, command.Seen{}
	sheet := s.NewSheet()
	view.DrawWarnings(sheet, []string{warning})
	sheet.Say("What the cluster and its programs say can hold secrets or your customers’ data.")
	sheet.Buttons(view.Button{Label: "Show only me", Request: private, Style: slack.StylePrimary},
		view.Button{Label: "Share anyway", Request: anyway, Style: slack.StyleDanger})
	sheet.Footer(request.Target)
	return sheet.Finish(warning)
}
