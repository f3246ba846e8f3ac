package journal

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/bot/internal/change"
)

const (
	// ButtonLife is how long a button that changes something works. A record outlives the button
	// that made it, or a second tap would find no record and write again.
	ButtonLife = 7 * 24 * time.Hour

	minAge   = ButtonLife + 24*time.Hour
	maxAge   = 30 * 24 * time.Hour
	maxCount = 2000
	// maxWatches is how many records that wrote nothing are kept once closed. A second tap on their button does no harm.
	maxWatches = 200
)

// Prune deletes the closed records that are past their age, or past the count and old enough.
func (j *Journal) Prune(ctx context.Context) error {
	for _, record := range j.Matching(prunable(j.config.Now())) {
		unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &record.Revision}}
		err := j.configMaps.Delete(ctx, namePrefix+record.ID, unchanged)
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("prune record %s: %w", record.ID, err)
		}
	}
	return nil
}

// prunable returns a filter that must be shown every record, newest first.
func prunable(now time.Time) func(change.Record) bool {
	seen, watches := 0, 0
	return func(record change.Record) bool {
		if record.Closed && record.OnlyWatches() {
			watches++
			if watches > maxWatches {
				return true
			}
		}
		seen++
		age := now.Sub(record.Created)
		return record.Closed && (age > maxAge || seen > maxCount && age > minAge)
	}
}
