package report

import (
	"fmt"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// excerpt is the end of something that the cluster has written, of which as many lines are shown as fit.
type excerpt struct {
	title, text, ifEmpty string
	// notes say what it leaves out, and more leads to that.
	notes []string
	more  view.Button
}

// Events draws the latest events. SharedBy is who asked to show them to the channel, if anyone.
func Events(s view.Scene, request command.Read, events []actions.Event, sharedBy string) view.Message {
	var rows []string
	for _, event := range events {
		mark := ""
		if event.Warning {
			mark = "! "
		}
		rows = append(rows, fmt.Sprintf("%s%s ago, %s, %s: %s", mark, view.Span(s.Now.Sub(event.At)), event.Object, event.Reason, event.Message))
	}
	shown := excerpt{title: "Latest events", text: strings.Join(rows, "\n"), ifEmpty: "There are none. Events expire after about an hour."}
	request.Seen = EventsSeen(events[min(len(events), shown.dropped()):])
	return drawExcerpt(s, request, shown, sharedBy)
}

// Logs draws the end of one container's log. Whole is what its pod is one of.
func Logs(s view.Scene, request command.Read, log actions.Log, whole actions.Target, sharedBy string) view.Message {
	container := strings.Join(log.Containers, ", ")
	shown := excerpt{
		title: "Last lines of " + container, text: log.Text(), ifEmpty: "The log is empty.", notes: log.Notes,
		more: errorHunt(whole, container),
	}
	if request.Previous {
		shown.title += ", before its last restart"
	}
	// What is shared must be this container's log, not that of whichever pod is picked next.
	request.Target, request.Container, request.Seen = log.Pod, container, LogSeen(log)
	return drawExcerpt(s, request, shown, sharedBy)
}

// fitted returns the lines that there is room for, and dropped counts the others.
func (e excerpt) fitted() string { return view.LastLines(e.text, view.MaxText) }

func (e excerpt) dropped() int {
	return strings.Count(strings.TrimRight(e.text, "\n"), "\n") - strings.Count(e.fitted(), "\n")
}

func drawExcerpt(s view.Scene, request command.Read, shown excerpt, sharedBy string) view.Message {
	sheet, target := s.NewSheet(), request.Target
	sheet.Line(view.Bold(shown.title) + " · " + view.Code(target.Name))
	empty := strings.TrimSpace(shown.text) == ""
	if empty {
		sheet.Say(shown.ifEmpty)
	}
	sheet.Verbatim(shown.fitted())
	if dropped := shown.dropped(); dropped > 0 {
		sheet.Aside("Left out for lack of room: " + words.Count(dropped, "earlier line") + ".")
	}
	sheet.Aside(shown.notes...)
	switch request.Share = true; {
	case sharedBy != "":
	case empty:
		sheet.Buttons(shown.more)
	default:
		sheet.Buttons(shown.more, view.Button{Label: "Share with the channel", Request: request})
	}
	sheet.Footer(target, sharedNote(sharedBy))
	return sheet.Finish(shown.title + ": " + target.Name)
}
