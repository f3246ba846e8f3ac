package jobs

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSchedule(t *testing.T) {
	t.Parallel()
	at := func(day, hour int) time.Time { return time.Date(2026, time.July, day, hour, 0, 0, 0, time.UTC) }
	now := at(10, 12).In(time.FixedZone("the bot's own", -7*3600))
	for name, test := range map[string]struct {
		spec                  batchv1.CronJobSpec
		last, next, missed    time.Time
		catchesUp, unreadable bool
	}{
		"on time":   {spec: batchv1.CronJobSpec{Schedule: "0 2 * * *"}, last: at(10, 2), next: at(11, 2)},
		"in a zone": {spec: batchv1.CronJobSpec{Schedule: "0 2 * * *", TimeZone: new("Europe/Berlin")}, last: at(10, 0), next: at(11, 0)},
		"missed":    {spec: batchv1.CronJobSpec{Schedule: "0 2 * * *"}, last: at(7, 2), next: at(11, 2), missed: at(8, 2), catchesUp: true},
		"too late to start": {
			spec: batchv1.CronJobSpec{Schedule: "0 2 * * *", StartingDeadlineSeconds: new(int64(3600))},
			last: at(7, 2), next: at(11, 2), missed: at(8, 2),
		},
		"the last one is still in time": {
			spec: batchv1.CronJobSpec{Schedule: "0 2 * * *", StartingDeadlineSeconds: new(int64(11 * 3600))},
			last: at(7, 2), next: at(11, 2), missed: at(8, 2), catchesUp: true,
		},
		"an interval":     {spec: batchv1.CronJobSpec{Schedule: "@every 5h"}, last: at(10, 9), next: at(10, 14)},
		"never":           {spec: batchv1.CronJobSpec{Schedule: "0 0 31 2 *"}, last: at(1, 0)},
		"unreadable":      {spec: batchv1.CronJobSpec{Schedule: "nightly"}, last: at(1, 0), unreadable: true},
		"a zone alone":    {spec: batchv1.CronJobSpec{Schedule: "TZ=UTC"}, last: at(1, 0), unreadable: true},
		"an unknown zone": {spec: batchv1.CronJobSpec{Schedule: "0 2 * * *", TimeZone: new("Mars/Gale")}, last: at(1, 0), unreadable: true},
		"two zones": {
			spec: batchv1.CronJobSpec{Schedule: "TZ=Europe/Berlin 0 2 * * *", TimeZone: new("UTC")}, last: at(10, 0), next: at(11, 0),
		},
	} {
		cronJob := &batchv1.CronJob{Spec: test.spec, Status: batchv1.CronJobStatus{LastScheduleTime: &metav1.Time{Time: test.last}}}
		next, missed, catchesUp := Next(cronJob, now), Missed(cronJob, now), CatchesUp(cronJob, now)
		if !next.Equal(test.next) || !missed.Equal(test.missed) || catchesUp != test.catchesUp {
			t.Errorf("%s: next %s, missed %s, catches up: %t", name, next, missed, catchesUp)
		}
		if Readable(cronJob) == test.unreadable {
			t.Errorf("%s: readable: %t", name, Readable(cronJob))
		}
	}
}
