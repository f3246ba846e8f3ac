package view_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/slack-go/slack"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/catalog"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/problem"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/view/report"
	"github.com/deckhand-bot/deckhand/internal/linktemplate"
)

func TestSentencesKeepTheirLinesAndTheirText(t *testing.T) {
	t.Parallel()
	sentences := []string{"first", "one", "two", "*not bold*", "a _b_ :smile:", "> no quote", "3", "4", "5", "6", "7", "8", "9"}
	sheet := scene.NewSheet()
	sheet.Say(sentences...)
	sheet.Aside(sentences...)
	if text, _ := seen(t, sheet.Finish("x")); text != strings.Join(slices.Repeat(sentences, 2), "\n") {
		t.Errorf("they read:\n%s", text)
	}
}

func TestLongNamesShortenOnlyTheirOwnPage(t *testing.T) {
	t.Parallel()
	var entries []catalog.Entry
	for i := range 20 {
		entries = append(entries, catalog.Entry{Target: web, Replicas: 3})
		entries[i].Target.Name, entries[i].Target.UID = fmt.Sprint("web-", i), types.UID(fmt.Sprintf("%08d", i))+web.UID[8:]
	}
	for i := 6; i <= 8; i++ {
		entries[i].Target.Name = strings.Repeat("w", 253)
	}
	var rows []int
	for page := range 5 {
		text, _ := seen(t, report.List(scene, command.Read{Verb: command.List, Page: page}, report.Listing{Entries: entries}))
		if rows = append(rows, strings.Count(text, "[+]")); rows[page] != strings.Count(text, "[Why?]") {
			t.Errorf("a row lacks a button:\n%s", text)
		}
	}
	if want := []int{5, 3, 4, 5, 3}; !slices.Equal(rows, want) {
		t.Errorf("the pages have %v rows, want %v", rows, want)
	}
}

func TestChoicesThatAPhoneWouldCutAlikeAreSpeltOut(t *testing.T) {
	t.Parallel()
	deployment := web
	deployment.Name = "recommendation-engine-worker"
	set := deployment
	set.Kind = actions.KindStatefulSet
	choices := []command.Request{command.About(command.Why, deployment), command.About(command.Why, set)}
	text, _ := seen(t, scene.Problem(&problem.Problem{Cause: "Which?", Choices: choices}))
	if !strings.Contains(text, "worker (Deployment) [Choose]") || !strings.Contains(text, "worker (StatefulSet) [Choose]") {
		t.Errorf("they read:\n%s", text)
	}
}

func TestLinksAreWholeOrAbsent(t *testing.T) {
	t.Parallel()
	linked, query := scene, strings.Repeat("a=b&", 200)
	linked.Links = view.Links{Dashboard: "https://example.com/{name}?x=1&y=2", Logs: "https://example.com/{namespace}?"}
	linked.Links.Logs += linktemplate.Template(query)
	linked.Links.Runbook = linked.Links.Logs
	sheet := linked.NewSheet()
	view.DrawLinks(sheet, web)
	want := "<https://example.com/web?x=1&amp;y=2|Dashboard> · <https://example.com/shop?" + view.Escaper.Replace(query) + "|Log search>"
	if got := sheet.Blocks[0].(*slack.ContextBlock).ContextElements.Elements[0].(*slack.TextBlockObject).Text; got != want {
		t.Errorf("got %s", got)
	}
}
