package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/wallclock"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

const (
	// pageEvents is how many lines a private timeline shows at once, and postedEvents how many a posted one has.
	pageEvents, postedEvents = 12, 30
	// eventsRoom is how much of a message they may take.
	eventsRoom = view.MaxMessage * 2 / 3

	dayLayout = "Mon 2 Jan"
)

// Sources are what a timeline is made of, each as far back as it goes.
type Sources struct {
	Deploys []actions.Deploy
	// DeploysUnread says why they could not be read, if so.
	DeploysUnread string

	Episodes []health.Episode
	// EpisodesSince is when their log began.
	EpisodesSince time.Time

	Records []*change.Packed
	// ChangesKept is how long a record is kept at least.
	ChangesKept   time.Duration
	ChangesUnread bool
}

// Timeline is what happened to a namespace or a workload within a request's period.
type Timeline struct {
	request command.Read
	sources Sources
	zone    *time.Location
	// events come oldest first.
	events []event
	// earlier has the troubles that began before the period, and lasted into it.
	earlier []string
}

// NewTimeline merges the sources. The request's period has been resolved.
func NewTimeline(request command.Read, sources Sources) Timeline {
	t, period := Timeline{request: request, sources: sources, zone: wallclock.Location(request.Period.Zone)}, request.Period
	deploys := slices.Clone(sources.Deploys)
	for i, deploy := range deploys {
		// A return that nothing dates may be from before the end.
		if deploy.Return && deploy.After.Before(period.Until) && deploy.At.After(period.Until) {
			deploys[i].At = period.Until
		}
	}
	for record := range change.Each(sources.Records) {
		t.events = append(t.events, changeEvents(record)...)
		deploys = slices.DeleteFunc(deploys, func(deploy actions.Deploy) bool { return isOwnWrite(deploy, record) })
	}
	for _, deploy := range deploys {
		t.events = append(t.events, deployEvent(deploy))
	}
	for _, episode := range sources.Episodes {
		t.events = append(t.events, troubleEvents(episode)...)
		if episode.Began.Before(period.From) && (episode.Ended.IsZero() || episode.Ended.After(period.From)) {
			trouble := fmt.Sprintf("%s (%s, since %s)", episode.Target.Name, episode.Verdict.Code.Phrase(), t.moment(episode.Began))
			t.earlier = append(t.earlier, trouble)
		}
	}
	t.events = slices.DeleteFunc(t.events, func(e event) bool { return e.at.Before(period.From) || e.at.After(period.Until) })
	// Kubernetes counts whole seconds.
	slices.SortStableFunc(t.events, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.at.Unix(), b.at.Unix()), cmp.Compare(a.source, b.source), a.at.Compare(b.at))
	})
	return t
}

// Seen stands for what the timeline quotes from people and from the cluster. Troubles quote nothing, and each replica has its own log.
func (t Timeline) Seen() command.Seen {
	var lines []string
	for _, e := range t.events {
		if e.source != fromVerdicts {
			lines = append(lines, e.text)
		}
	}
	slices.Sort(lines)
	return command.Seen{Digest: change.ID(strings.Join(lines, "\n"))}
}

// moment gives a time with its day, unless that is the day on which the period ends.
func (t Timeline) moment(at time.Time) string {
	if at = at.In(t.zone); at.Format(time.DateOnly) != t.request.Period.Until.In(t.zone).Format(time.DateOnly) {
		return at.Format(dayLayout + " 15:04")
	}
	return at.Format("15:04")
}

// Draw draws the timeline for the channel if someone has shared it, and otherwise the page or the part of the Markdown that was asked for.
func (t Timeline) Draw(s view.Scene, sharedBy string) view.Message {
	sheet, request, period := s.NewSheet(), t.request, t.request.Period
	title := "Timeline of " + words.Subject(request.Target)
	if request.Markdown && sharedBy == "" {
		t.drawMarkdown(sheet)
		return sheet.Finish(title)
	}
	sheet.Line("Timeline of " + view.Code(words.Subject(request.Target)) + "\n" +
		view.Escape(fmt.Sprintf("%s to %s, %s", t.moment(period.From), t.moment(period.Until), t.zone)))
	size := pageEvents
	if sharedBy != "" {
		size, request.Page = postedEvents, 0
	}
	pages := t.pages(size)
	current := min(max(request.Page, 0), len(pages)-1)
	if before := len(slices.Concat(pages[current+1:]...)); before > 0 {
		sheet.Aside(words.Count(before, "earlier line") + " did not fit.")
	} else if len(t.earlier) > 0 {
		sheet.Say(view.MarkWarning + " " + t.alreadyUnhealthy())
	}
	t.drawEvents(sheet, pages[current])
	sheet.Aside(t.reach()...)
	private := request
	private.Share, private.Warned, private.Seen, private.Redraw, private.Page = false, false, command.Seen{}, false, 0
	markdown, post := private, private
	markdown.Markdown, post.Share, post.Seen = true, true, t.Seen()
	if sharedBy != "" {
		sheet.Buttons(view.Button{Label: "Copy as Markdown", Request: markdown})
	} else {
		sheet.Buttons(turnTo("Earlier", private, current+1, len(pages)), turnTo("Later", private, current-1, len(pages)),
			view.Button{Label: "Post", Request: post}, view.Button{Label: "Copy as Markdown", Request: markdown})
	}
	sheet.Footer(request.Target, sharedNote(sharedBy))
	return sheet.Finish(title)
}

// turnTo is empty if there is no such page.
func turnTo(label string, request command.Read, page, pages int) view.Button {
	if page < 0 || page >= pages {
		return view.Button{}
	}
	request.Page, request.Redraw = page, true
	return view.Button{Label: label, Request: request}
}

// pages cuts the events into pages, the newest page first. There is at least one.
func (t Timeline) pages(size int) [][]event {
	pages, end, room := [][]event{}, len(t.events), eventsRoom
	for i, e := range slices.Backward(t.events) {
		length := min(words.Length(e.text), view.MaxSentence) + len("00:00 ⚠️ ")
		if room -= length; room < 0 || end-i > size {
			pages, end, room = append(pages, t.events[i+1:end]), i+1, eventsRoom-length
		}
	}
	return append(pages, t.events[:end])
}

func (t Timeline) drawEvents(s *view.Sheet, events []event) {
	if len(events) == 0 {
		s.Say("I know of no deploy, trouble or change in that time.")
	}
	var lines []string
	lastDay := t.request.Period.Until.In(t.zone).Format(dayLayout)
	for _, e := range events {
		at := e.at.In(t.zone)
		if day := at.Format(dayLayout); day != lastDay {
			s.Say(lines...)
			s.Line(view.Bold(day))
			lines, lastDay = nil, day
		}
		lines = append(lines, at.Format("15:04")+" "+e.mark+" "+e.text)
	}
	s.Say(lines...)
}

func (t Timeline) alreadyUnhealthy() string {
	const most = 3
	named := slices.Clone(t.earlier[:min(len(t.earlier), most)])
	if more := len(t.earlier) - most; more > 0 {
		named = append(named, fmt.Sprintf("and %d more", more))
	}
	return "Already unhealthy at the start: " + strings.Join(named, ", ") + "."
}

// reach says how far back each source goes.
func (t Timeline) reach() []string {
	sources, from := t.sources, t.request.Period.From
	var pruned []actions.Deploy
	for _, deploy := range sources.Deploys {
		if deploy.EarlierLost && deploy.At.After(from) {
			pruned = append(pruned, deploy)
		}
	}
	deploys := "Deploys: the whole period, of the workloads that still exist."
	if len(pruned) > 0 {
		latest := slices.MaxFunc(pruned, func(a, b actions.Deploy) int { return a.At.Compare(b.At) })
		name := latest.Workload.Name
		if len(pruned) > 1 {
			name += " and " + words.Count(len(pruned)-1, "other")
		}
		deploys = fmt.Sprintf("Deploys: complete only from %s, as Kubernetes has dropped older revisions of %s.", t.moment(latest.At), name)
	}
	if sources.DeploysUnread != "" {
		deploys = "Deploys: missing. " + sources.DeploysUnread
	}
	troubles := "Troubles: the whole period."
	if since := sources.EpisodesSince; since.IsZero() {
		troubles = "Troubles: missing, as I have only just started."
	} else if since.After(from) {
		troubles = "Troubles: complete only from " + t.moment(since) + ". I do not remember those that ended earlier."
	}
	changes := "Changes: those made through me, which I keep for at least " + view.Span(sources.ChangesKept) + "."
	if sources.ChangesUnread {
		changes = "Changes: missing, as I cannot read my journal just now."
	}
	return []string{deploys, troubles, changes}
}
