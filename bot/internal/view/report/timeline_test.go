package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
)

var noon = time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)

func timelineOf(sources Sources) Timeline {
	period := command.Period{From: noon.Add(-time.Hour), Until: noon, Zone: "Asia/Kolkata"}
	return NewTimeline(command.Read{Verb: command.Timeline, Target: actions.Target{Namespace: "shop"}, Period: period}, sources)
}

func TestATimelineSaysWhatLiesBeyondItsSources(t *testing.T) {
	t.Parallel()
	web, crashing := actions.Target{Name: "web"}, health.Verdict{Code: health.CrashLoop}
	before := func(minutes int) time.Time { return noon.Add(-time.Duration(minutes) * time.Minute) }
	got := strings.Join(timelineOf(Sources{
		Deploys: []actions.Deploy{{Workload: web, At: before(20), EarlierLost: true, Images: []string{"web:7"}, ChangeCause: "<b>[x](y) @here"}},
		Episodes: []health.Episode{
			{Target: web, Verdict: crashing, Began: before(90), Ended: before(10)},
			{Target: actions.Target{Name: "long-over"}, Verdict: crashing, Began: before(90), Ended: before(80)},
		},
		EpisodesSince: before(30), ChangesUnread: true,
	}).markdown("eu"), "\n")
	const want = `## Timeline of shop in eu

From 2027-03-01 16:30 to 2027-03-01 17:30, Asia/Kolkata.

Already unhealthy at the start: web (crash loop, since 16:00).

- **2027-03-01 17:10:00** Deploy of web (web:7). Its change-cause: \<b>\[x\](y) here
- **2027-03-01 17:20:00** web recovered after 80 min

Deploys: complete only from 17:10, as Kubernetes has dropped older revisions of web. Troubles: complete only from 17:00. ` +
		`I do not remember those that ended earlier. Changes: missing, as I cannot read my journal just now.`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestALongTimelineLosesNoLine(t *testing.T) {
	t.Parallel()
	for _, length := range []int{1, 100, 2000} {
		var sources Sources
		for i := range 200 {
			sources.Deploys = append(sources.Deploys, actions.Deploy{
				Workload: actions.Target{Name: fmt.Sprint("w", i)}, At: noon.Add(time.Duration(i-200) * time.Second),
				ChangeCause: strings.Repeat("*", length),
			})
		}
		timeline := timelineOf(sources)
		pages := timeline.pages(pageEvents)
		if slices.Reverse(pages); !slices.Equal(slices.Concat(pages...), timeline.events) || len(timeline.events) != 200 {
			t.Errorf("with causes of %d characters, the pages are not the events", length)
		}
		for _, sharedBy := range []string{"", "alice"} {
			blocks := timeline.Draw(view.Scene{Now: noon}, sharedBy).Blocks
			if blocks[len(blocks)-1].ID() == "cut" {
				t.Errorf("with causes of %d characters, a page does not fit a message", length)
			}
		}
	}
}
