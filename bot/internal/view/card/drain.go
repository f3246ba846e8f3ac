package card

import (
	"fmt"
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/change"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// A drain can have hundreds of steps, so its card counts them, and has rows only for those that need an eye.

// drainProgress sums up a drain. Its last step has the verdict on the node, and a replacement that is not ready makes that worse.
func drainProgress(record change.Record) actions.Progress {
	cordon, evictions, verdict := record.DrainSteps()
	progress := actions.Progress{State: actions.Done, Total: int32(len(evictions))} //nolint:gosec // a drain's pods are bounded
	var gone int32
	var underWay []actions.PodProgress
	for _, step := range evictions {
		if step.State == change.Applied {
			progress.Ready++
		} else if step.PassedOver() {
			gone++
		}
		row := stepRow(step)
		row.Name = step.Target().Name
		switch {
		case step.State == change.Cancelled, row.State == actions.Done, row.State == actions.Deleted:
		case step.State == change.Cleared && step.Failure.Cause == "":
			progress.State = worse(progress.State, actions.Working)
		case row.State == actions.Working:
			progress.State, underWay = worse(progress.State, row.State), append(underWay, row)
		default:
			progress.State, progress.Pods = worse(progress.State, row.State), append(progress.Pods, row)
		}
	}
	// What is stuck comes first, and is not pushed off the screen by what is merely slow.
	const mostUnderWay = 3
	if more := len(underWay) - mostUnderWay; more > 1 {
		others := actions.PodProgress{Name: words.Count(more, "more pod"), State: actions.Working, Detail: "under way"}
		underWay = append(underWay[:mostUnderWay], others)
	}
	progress.Pods = append(progress.Pods, underWay...)
	_, done := removalWords(record)
	progress.Summary = fmt.Sprintf("%d of %s %s", progress.Ready, words.Count(progress.Total, "pod"), done)
	if progress.Ready += gone; gone > 0 {
		progress.Summary += fmt.Sprintf(", %d gone already", gone)
	}
	switch found := verdict.Progress; {
	case verdict.State == change.Applied:
		progress.State, progress.Summary = worse(progress.State, found.State), words.Join("; ", progress.Summary, found.Summary)
		progress.Cause, progress.Notes, progress.Offers = found.Cause, found.Notes, found.Offers
	case verdict.State == change.Failed:
		progress.State, progress.Cause = actions.Failed, verdict.Failure.Cause
	case !verdict.State.Abandoned():
		progress.State = worse(progress.State, actions.Working)
	case progress.Ready < progress.Total:
		progress.Summary += "; the others stay"
	}
	if cordon.Progress.State == actions.Replaced && verdict.Progress.State != actions.Replaced {
		progress.Notes = append(slices.Clip(progress.Notes), "The node has been uncordoned since.")
	}
	return progress
}

// removalWords say what a drain does to its pods, before and after.
func removalWords(record change.Record) (verb, done string) {
	if drain, _ := record.Plan().Change.Action.(actions.Drain); drain.Now {
		return "Delete", "deleted"
	}
	return "Evict", "evicted"
}

// drawPlannedEvictions lists what a drain would evict, in order, with a workload's pods on one row.
func drawPlannedEvictions(s *view.Sheet, record change.Record) {
	const mostRows = 15
	_, evictions, _ := record.DrainSteps()
	var workloads []actions.Target
	pods := map[actions.Target][]string{}
	for _, step := range evictions {
		workload := step.Plan.Subject()
		if pods[workload] == nil {
			workloads = append(workloads, workload)
		}
		pods[workload] = append(pods[workload], step.Target().Name)
	}
	var rows []string
	verb, _ := removalWords(record)
	for _, workload := range workloads[:min(len(workloads), mostRows)] {
		row := "• " + verb + " " + workload.Namespace + "/" + pods[workload][0]
		if len(pods[workload]) > 1 {
			row = fmt.Sprintf("• %s %d pods of %s/%s", verb, len(pods[workload]), workload.Namespace, workload.Name)
		}
		rows = append(rows, row)
	}
	if more := len(workloads) - len(rows); more > 0 {
		rows = append(rows, "and the pods of "+words.Count(more, "more workload"))
	}
	s.Say(rows...)
}

// drainButtons lead to the node, and to the workload whose budget blocks the drain, where one more pod makes room.
func drainButtons(record change.Record) []view.Button {
	if !record.IsDrain() {
		return nil
	}
	var row []view.Button
	_, evictions, _ := record.DrainSteps()
	for _, step := range evictions {
		if step.Failure.Cause != "" && (step.State == change.Cleared || step.State == change.Applying) {
			row = append(row, view.ShowRowButton(step.Plan.Subject()))
			row[0].Label = row[0].Spoken
			break
		}
	}
	return append(row, view.ReadButton("Show node", command.Show, record.Target()))
}
