package why

import (
	"cmp"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

const justBefore = 2 * time.Minute

// describeLastChange says what the present revision changed, who wrote it, and how that lies to a trouble that began at since. It says
// nothing of a revision that came long before. Since is zero where it is not known.
func describeLastChange(s follow.Snapshot, revisions []kube.Revision, since time.Time) string {
	w := s.Workload
	if len(revisions) < 2 || revisions[0].Digest != podspec.Digest(w.Template) {
		return ""
	}
	present, before := revisions[0], revisions[1]
	at, by := present.Created, ""
	// A manager's time is that of its latest write, so it names the author only if it has written nothing since.
	if writers := w.LatestWriter(at.Add(-follow.ReactionTime)); len(writers) > 0 {
		if written := writers[0].Time.Time; present.Predates(before) || !written.After(at) {
			at, by = written, ", by "+owners.DescribeManager(writers[0].Manager)
		}
	}
	var lead string
	switch gap := cmp.Or(since, s.Now).Sub(at); {
	case gap > health.RecentChange:
		return ""
	case since.IsZero():
		lead = fmt.Sprintf("Revision %d was deployed %s ago", present.Number, duration.HumanDuration(gap))
	case gap < -follow.ReactionTime:
		lead = fmt.Sprintf("The trouble is older than revision %d, which came %s later", present.Number, duration.HumanDuration(-gap))
	case gap < justBefore:
		lead = fmt.Sprintf("This began right after revision %d", present.Number)
	default:
		lead = fmt.Sprintf("This began %s after revision %d", duration.HumanDuration(gap), present.Number)
	}
	var edits []string
	for _, edit := range podspec.Edits(before.Template, present.Template) {
		if brief := edit.Brief(); edit.Hidden() {
			edits = append(edits, brief.Field+" "+brief.To)
		} else {
			edits = append(edits, brief.Field+" "+brief.From+" → "+brief.To)
		}
	}
	if podspec.SameButForRestart(before.Template, present.Template) {
		edits = []string{"a restart"}
	}
	if present.ChangeCause != "" {
		by += " (" + phrase.Shorten(present.ChangeCause, phrase.MaxQuote/4) + ")"
	}
	return phrase.WithDetail(lead+by, phrase.ListSome(edits))
}
