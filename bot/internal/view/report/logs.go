package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// errorHunt is the button that searches one container in all of the target's pods for what went wrong just now.
func errorHunt(target actions.Target, container string) view.Button {
	search := &command.Search{Errors: true, Since: 10 * time.Minute}
	hunt := command.Read{Verb: command.Logs, Target: target, Container: container, Search: search}
	return view.Button{Label: "Errors, last 10 min", Request: hunt}
}

// LogMatches draws a page of a search of logs. The first page has the newest lines.
func LogMatches(s view.Scene, request command.Read, found actions.Log, sharedBy string) view.Message {
	sheet, search := s.NewSheet(), *request.Search
	title := searchTitle(search, found)
	sheet.Line(view.Bold(title) + " · " + view.Code(podsNamed(request)))
	sheet.Aside(searchScope(request, found))
	page, current, pages := logPage(request, found)
	sheet.Verbatim(page)
	if found.Partial {
		view.DrawWarnings(sheet, found.Notes)
	} else {
		sheet.Aside(found.Notes...)
	}
	var position view.Markup
	if pages > 1 {
		position = view.Markup(fmt.Sprintf("page %d of %d, newest first", current+1, pages))
	}
	if sharedBy == "" {
		drawSearchButtons(sheet, request, found, current, pages)
	}
	sheet.Footer(request.Target, position, sharedNote(sharedBy))
	return sheet.Finish(title + ": " + podsNamed(request))
}

// podsNamed is what the person called the pods that a read is about.
func podsNamed(request command.Read) string {
	if request.Selector != "" {
		return request.Selector
	}
	return words.Subject(request.Target)
}

func searchTitle(search command.Search, found actions.Log) string {
	pods := words.Count(found.Searched, "pod")
	if found.Searched < found.Pods {
		pods = fmt.Sprintf("%d of %s", found.Searched, words.Count(found.Pods, "pod"))
	}
	switch {
	case search.Grep == "" && !search.Errors:
		return words.Count(max(found.Matches, len(found.Lines)), "line") + " from " + pods
	case found.Matches == 1:
		return "1 match in " + pods
	}
	return fmt.Sprintf("%d matches in %s", found.Matches, pods)
}

func searchScope(request command.Read, found actions.Log) string {
	search, text, period := request.Search, "", ""
	if search.Errors {
		text = "“" + strings.Join(actions.ErrorWords(), "”, “") + "”"
	} else if search.Grep != "" {
		text = "“" + search.Grep + "”"
	}
	if search.Since > 0 {
		period = "the " + words.ExactSpan(search.Since) + " to " + found.Until.UTC().Format("15:04:05 UTC")
	}
	parts := []string{text, period, "container " + strings.Join(found.Containers, ", ")}
	if request.Previous {
		parts = append(parts, "before the last restart")
	}
	if found.Matches > len(found.Lines) {
		parts = append(parts, fmt.Sprintf("the newest %d are kept", len(found.Lines)))
	}
	if search.Since == 0 {
		parts = append(parts, "times in UTC")
	}
	return words.Join(" · ", parts...)
}

// logRows puts before each line its time, and as much of its pod's and container's names as tells it from the others.
func logRows(found actions.Log) []string {
	shared, layout := "", time.TimeOnly
	for i, line := range found.Lines {
		if i == 0 {
			shared = line.Pod
		}
		for !strings.HasPrefix(line.Pod, shared) {
			shared = shared[:len(shared)-1]
		}
		if line.At.UTC().YearDay() != found.Until.UTC().YearDay() {
			layout = "2 Jan " + time.TimeOnly
		}
	}
	shared = shared[:strings.LastIndex(shared, "-")+1]
	var rows []string
	for _, line := range found.Lines {
		var source string
		if found.Pods > 1 {
			source = strings.TrimPrefix(line.Pod, shared)
		}
		if len(found.Containers) > 1 {
			source = words.Join("/", source, line.Container)
		}
		rows = append(rows, words.Join(" ", line.At.UTC().Format(layout), source, line.Text))
	}
	return rows
}

// logPage returns the page that the request asks for, or the nearest one, with its index and the number of pages.
func logPage(request command.Read, found actions.Log) (page string, current, pages int) {
	all := logPages(logRows(found))
	if len(all) == 0 {
		return "", 0, 0
	}
	current = min(max(request.Page, 0), len(all)-1)
	return all[current], current, len(all)
}

// logPages cuts rows into pages that fit a phone, the newest page first. Each page reads from old to new.
func logPages(rows []string) []string {
	const mostRows, mostText = 12, 1500
	var pages []string
	for end := len(rows); end > 0; {
		first, units := end-1, words.Length(rows[end-1])
		for ; first > 0 && end-first < mostRows; first-- {
			if units += words.Length(rows[first-1]) + 1; units > mostText {
				break
			}
		}
		pages, end = append(pages, strings.Join(rows[first:end], "\n")), first
	}
	return pages
}

// drawSearchButtons turn the pages of these same lines, or search afresh.
func drawSearchButtons(s *view.Sheet, request command.Read, found actions.Log, current, pages int) {
	variant := func(label string, offered bool, edit func(*command.Read)) view.Button {
		if !offered {
			return view.Button{}
		}
		next := request
		next.Search, next.Page, next.Redraw = new(*request.Search), 0, true
		next.Search.Until = time.Time{}
		edit(&next)
		return view.Button{Label: label, Request: next}
	}
	turn := func(label string, to int) view.Button {
		return variant(label, to >= 0 && to < pages, func(r *command.Read) { r.Search.Until, r.Page = found.Until, to })
	}
	share := variant("Share with the channel", pages > 0, func(r *command.Read) {
		r.Search.Until, r.Page, r.Share, r.Seen = found.Until, current, true, PageSeen(request, found)
	})
	recent := request.Search.Since > 0 && request.Search.Since < time.Hour
	s.Buttons(turn("Older", current+1), turn("Newer", current-1), share)
	s.Buttons(
		variant("Search again", true, func(*command.Read) {}),
		variant("Last hour", recent, func(r *command.Read) { r.Search.Since = time.Hour }),
		variant("All containers", found.OtherContainers, func(r *command.Read) { r.Container, r.Search.AllContainers = "", true }),
	)
}
