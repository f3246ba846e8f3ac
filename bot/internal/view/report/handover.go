package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slack-go/slack"

	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/card"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

const (
	handoverBroken, handoverInForce = 5, 12
	// handoverKeys is how many changes the button can name, and keyLength how much of each ID it has.
	handoverKeys, keyLength = 150, 8
)

// Shift is how things stand when someone hands over.
type Shift struct {
	// Workloads has the worst first.
	Workloads []catalog.Entry
	Gaps      catalog.Gaps
	Active    Records
	// Unavailable are the places that the bot knows nothing of.
	Unavailable []string
}

// IsHandedOver reports whether a tap on Take over is about the record or the schedule with that ID.
func IsHandedOver(tap command.Read, id string) bool {
	return slices.Contains(strings.Fields(tap.Rows), handoverKey(id))
}

func handoverKey(id string) string { return id[:min(len(id), keyLength)] }

// Handover draws what is broken and what is in force. By is who posts it, and is empty for a private copy.
func Handover(s view.Scene, request command.Read, shift Shift, by string) view.Message {
	sheet, title := s.NewSheet(), view.Bold("Handover")
	if namespace := request.Target.Namespace; namespace != "" {
		title += " of " + view.Code(namespace)
	}
	if by != "" {
		title += " from @" + view.Escape(by)
	}
	sheet.Line(view.MarkHandover + " " + title)

	summary := tallyOf(shift.Workloads).headline()
	sheet.Line(view.Bold(summary))
	drawUnwell(sheet, shift.Workloads, handoverBroken)
	drawUnavailable(sheet, shift.Unavailable)
	drawUnchecked(sheet, shift.Workloads, shift.Gaps)

	keys := drawInForce(sheet, shift.Active)
	takeOver := view.Button{}
	if len(keys) > 0 {
		tap := command.Read{Verb: command.TakeOver, Target: request.Target, Rows: strings.Join(keys[:min(len(keys), handoverKeys)], " ")}
		takeOver = view.Button{Label: "Take over", Request: tap, Style: slack.StylePrimary}
		sheet.Aside("Tap Take over to get the reminders and failure notices for the changes that you may act on.")
	}
	sheet.Buttons(takeOver, view.ReadButton("List", command.List, request.Target), view.ReadButton("Active", command.Active, request.Target))
	sheet.Note(s.Where(), "as of "+view.When(s.Now))
	return sheet.Finish(fmt.Sprintf("Handover: %s; %d in force", summary, len(shift.Active.Records)))
}

// drawInForce lists what needs a person first, and then what ends soonest. It returns the keys of those that can be taken over.
func drawInForce(s *view.Sheet, active Records) (keys []string) {
	records := change.Unpack(active.Records)
	rank := func(record change.Record) int {
		timer := record.Timer()
		return slices.Index([]bool{timer.State == change.Failing, timer.State.InForce() && !timer.Deadline.IsZero(), true}, true)
	}
	slices.SortStableFunc(records, func(a, b change.Record) int {
		return cmp.Or(rank(a)-rank(b), a.Timer().Deadline.Compare(b.Timer().Deadline))
	})
	switch {
	case len(records) > 0:
		s.Line(view.Bold(fmt.Sprintf("%d in force or waiting", len(records))))
	case len(active.Unavailable) == 0:
		s.Line(view.Bold("Nothing is in force"))
	}
	for i, record := range records {
		if record.Assignable() {
			keys = append(keys, handoverKey(record.ID))
		}
		if i < handoverInForce {
			s.Line(handoverRow(s.Scene, record, active))
		}
	}
	if more := len(records) - handoverInForce; more > 0 {
		s.Aside(fmt.Sprintf("And %d more. Active has them all.", more))
	}
	return keys
}

func handoverRow(s view.Scene, record change.Record, active Records) view.Markup {
	mark, until := howLong(record)
	switch idleness := record.Main().Idleness(); {
	case record.State().Waiting():
		until = "waits for approval"
	case len(active.Recreated[record.ID]) > 0:
		mark, until = view.MarkWarning, "created again with this change in it, and no timer"
	case record.IsFreeze() && record.Timer().Deadline.IsZero():
		until = "until someone lifts it"
	case record.InForce():
	case idleness == change.LeftPaused:
		mark, until = view.MarkPaused, "left paused"
	case idleness == change.LeftAtZero:
		mark, until = view.MarkPaused, "left at zero"
	}
	if record.IsFreeze() {
		mark = view.MarkFrozen
	}
	return view.Markup(mark) + " " + view.Escape(words.Shorten(words.Title(record.Plan()), view.MaxLabel*2)) + "\n" + words.Join(" · ", until,
		view.Escape(record.Target().Namespace+inCluster(s, record.Target())), view.Byline(record.Asker), card.AssigneeNote(record),
		view.Link(active.Link(record), "card"))
}

// NothingTakenOver answers a tap on Take over that was refused for every change.
const NothingTakenOver = "You have taken nothing over."

// Takeover is what came of a tap on Take over.
type Takeover struct {
	// Taken are the titles of what now goes to the person, and Had counts what did already.
	Taken []string
	Had   int
	// Left has a sentence for each that stays where it was. Hidden counts those that the person may not see.
	Left   []string
	Hidden int
}

// TakenOver tells the channel. It names no change, since some readers may not see them all.
func TakenOver(s view.Scene, by change.Person, outcome Takeover) view.Message {
	sheet, news := s.NewSheet(), " has taken over "+words.Count(len(outcome.Taken), "change")+"."
	if left := len(outcome.Left) + outcome.Hidden; left > 0 {
		news += fmt.Sprintf(" Not taken over: %d.", left)
	}
	sheet.Line(view.MarkHandover + " " + view.Byline(by) + view.Escape(news))
	return sheet.Finish(personName(by) + news)
}

// TakeoverReceipt tells the person who tapped what is theirs now, and why the rest is not.
func TakeoverReceipt(s view.Scene, outcome Takeover) view.Message {
	const mostLines = 10
	sheet, summary := s.NewSheet(), "You now get the notices for "+words.Count(len(outcome.Taken), "change")+"."
	switch {
	case len(outcome.Taken) > 0:
	case len(outcome.Left)+outcome.Hidden > 0:
		summary = NothingTakenOver
	case outcome.Had > 0:
		summary = "You get their notices already."
	default:
		summary = "Nothing of that handover is in force any more."
	}
	sheet.Say(summary)
	sheet.Aside(outcome.Taken[:min(len(outcome.Taken), mostLines)]...)
	view.DrawWarnings(sheet, outcome.Left[:min(len(outcome.Left), mostLines)])
	if outcome.Hidden > 0 {
		sheet.Aside(fmt.Sprintf("Not taken over, as you may not see them: %d.", outcome.Hidden))
	}
	return sheet.Finish(summary)
}
