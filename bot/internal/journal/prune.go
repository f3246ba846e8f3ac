package journal

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// ButtonLife is how long a button that changes something works. A record outlives the button
	// that made it, or a second tap would find no record and write again.
	ButtonLife = 7 * 24 * time.Hour

	minAge   = ButtonLife + 24*time.Hour
	maxAge   = 30 * 24 * time.Hour
	maxCount = 2000
)

// Prune deletes the closed records that are past their age, or past the count and old enough.
func (j *Journal) Prune(ctx context.Context, now time.Time) error {
	for _, record := range prunable(j.All(), now) {
		unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{ResourceVersion: &record.resourceVersion}}
		err := j.configMaps.Delete(ctx, namePrefix+record.ID, unchanged)
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("prune record %s: %w", record.ID, err)
		}
	}
	return nil
}

func prunable(newestFirst []Record, now time.Time) []Record {
	var old []Record
	for rank, record := range newestFirst {
		if age := now.Sub(record.Created); record.Closed && (age > maxAge || rank >= maxCount && age > minAge) {
			old = append(old, record)
		}
	}
	return old
}
