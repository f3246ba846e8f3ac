package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/watch"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// Watched is a watch with the cluster that stores it.
type Watched struct {
	watch.Watch
	Cluster string
}

// ScopeName is as in "shop", "shop/web" or "workloads with team=pay in shop".
func ScopeName(scope watch.Scope) string {
	if scope.Selector != "" {
		return words.Join(" in ", "workloads with "+scope.Selector, scope.Namespace)
	}
	return words.Join("/", scope.Namespace, scope.Name)
}

func watchTitle(w watch.Watch) string {
	switch {
	case w.Next:
		return "the next deploy of " + ScopeName(w.Scope)
	case w.Deploys:
		return ScopeName(w.Scope) + ", with deploys"
	}
	return ScopeName(w.Scope)
}

func watchEnd(w watch.Watch) view.Markup {
	if w.Until.IsZero() {
		return "no end date"
	}
	return "until " + view.When(w.Until)
}

// Watching tells a channel what it will hear of from now on. The watch was made in the scene's clusters, and covers so many workloads.
func Watching(s view.Scene, w watch.Watch, workloads int) view.Message {
	sheet, title := s.NewSheet(), "Watching "+watchTitle(w)
	sheet.Line(view.MarkWatching + " " + view.Bold(title))
	switch {
	case w.Next:
		sheet.Say("It gets a card here, and I will say when it lands or fails.")
	case workloads == 0:
		sheet.Say("No workload matches yet. I will post here about trouble in any that does.")
	default:
		sheet.Say("I will post here about trouble in " + words.Count(workloads, "workload") + ", with its cause.")
	}
	sheet.Note(view.Byline(w.Creator), watchEnd(w), s.Where())
	return sheet.Finish(title)
}

// Unwatched tells a channel what it will no longer hear of.
func Unwatched(s view.Scene, ended []Watched, by change.Person) view.Message {
	var titles []string
	for _, each := range ended {
		if title := watchTitle(each.Watch); !slices.Contains(titles, title) {
			titles = append(titles, title)
		}
	}
	sheet, title := s.NewSheet(), "No longer watching "+strings.Join(titles, "; ")
	sheet.Line(view.MarkOver + " " + view.Bold(title))
	sheet.Note(view.Byline(by), s.Where())
	return sheet.Finish(title)
}

// WatchesChanged stands in for [Watching] and [Unwatched] where another company may read along.
func WatchesChanged(s view.Scene, by change.Person) view.Message {
	s.Cluster, s.Several = "", false
	sheet := s.NewSheet()
	sheet.Line(view.Byline(by) + " changed what this channel watches.")
	sheet.Aside(view.Outsiders + ", so I will say only that there is news.")
	return sheet.Finish("What this channel watches has changed")
}

// WatchLabel names a watch on a button.
func WatchLabel(s view.Scene, w Watched) string {
	return watchTitle(w.Watch) + inCluster(s, w.Scope.Target(w.Cluster))
}

// UnwatchRequest is that of a button which ends one watch.
func UnwatchRequest(w Watched) command.Request {
	return command.Click{Verb: command.Unwatch, Record: w.ID, Target: actions.Target{Cluster: w.Cluster}}
}

// drawWatches lists the first few. Those of the scene's channel should come first, since only they can be ended from there.
func drawWatches(s *view.Sheet, watches []Watched) {
	const mostRows = 5
	for _, w := range watches[:min(len(watches), mostRows)] {
		channel, end := "<#"+view.Escape(w.Channel)+">", view.Button{}
		if w.Channel == s.Place.Channel {
			channel, end = "", view.Button{Label: "Unwatch", Request: UnwatchRequest(w)}
		}
		s.Line(view.MarkWatching+view.Escape(" Watching "+WatchLabel(s.Scene, w)), end)
		s.Note(view.Byline(w.Creator), watchEnd(w.Watch), channel)
	}
	if more := len(watches) - mostRows; more > 0 {
		s.Aside(fmt.Sprintf("And %d more watches. Each channel’s own come first.", more))
	}
}

// WithWatches adds watches to a listing.
func WithWatches(s view.Scene, listing view.Message, watches []Watched) view.Message {
	return insert(s, listing, len(listing.Blocks), func(sheet *view.Sheet) { drawWatches(sheet, watches) })
}
