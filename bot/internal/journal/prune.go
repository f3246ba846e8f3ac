package journal

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

const (
	// ButtonLife is how long a button that changes something works. A record outlives the button
	// that made it, or a second tap would find no record and write again.
	ButtonLife = 7 * 24 * time.Hour

	// LeastKept is how long a record that wrote something is kept, however full the journal is.
	LeastKept = ButtonLife + 24*time.Hour

	maxAge   = 30 * 24 * time.Hour
	maxCount = 2000
	// maxWatches is how many records that only watched are kept once closed. A second tap on their button does no harm.
	maxWatches = 200
	// redeliveryAge is how old a record that wrote nothing is before it gives way. Until then it stops Slack's repeat of its request.
	redeliveryAge = 10 * time.Minute
)

// Prune deletes the closed records that are past their age, or past the count and old enough. One that left a workload idle stays for
// as long as that is so. In a full journal, the oldest records that wrote nothing go too.
func (j *Journal) Prune(ctx context.Context) error {
	for _, record := range prunable(j.All(), j.config.Now(), j.config.MayBeIdle) {
		unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &record.Revision}}
		err := j.configMaps.Delete(ctx, namePrefix+record.ID, unchanged)
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("prune record %s: %w", record.ID, err)
		}
	}
	return nil
}

// prunable picks from all of a journal's records, which are newest first.
func prunable(records iter.Seq[change.Record], now time.Time, mayBeIdle func(change.Step) bool) []*change.Packed {
	reminders := change.Reminders(records, mayBeIdle)
	var pruned, spare []*change.Packed
	total, seen, watches := 0, 0, 0
	for record := range records {
		if total++; record.Closed && record.OnlyWatches() {
			if watches++; watches > maxWatches {
				pruned = append(pruned, change.Pack(record))
				continue
			}
		}
		seen++
		switch age := now.Sub(record.Created); {
		case !record.Closed || reminders[record.ID]:
		case age > maxAge || seen > maxCount && age > LeastKept:
			pruned = append(pruned, change.Pack(record))
		case record.WroteNothing() && age > redeliveryAge:
			spare = append(spare, change.Pack(record))
		}
	}
	excess := max(0, total-len(pruned)-maxRecords)
	slices.Reverse(spare)
	return append(pruned, spare[:min(excess, len(spare))]...)
}
