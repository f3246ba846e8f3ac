package jobs

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // The image has no time zones.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
)

// Readable reports whether the schedule and its time zone are understood here. The cluster may know a newer zone. If they are not,
// [Next], [Missed] and [CatchesUp] find no run, though there may be one.
func Readable(cronJob *batchv1.CronJob) bool {
	_, err := parse(cronJob)
	return err == nil
}

func parse(cronJob *batchv1.CronJob) (cron.Schedule, error) {
	expression := cronJob.Spec.Schedule
	// A zone inside the schedule, which old CronJobs may have, wins in the controller too.
	if zone := cronJob.Spec.TimeZone; zone != nil && !strings.Contains(expression, "TZ") {
		expression = "TZ=" + *zone + " " + expression
	}
	if strings.Contains(expression, "TZ") && !strings.Contains(expression, " ") {
		return nil, errors.New("a zone with no schedule") // The parser would panic.
	}
	return cron.ParseStandard(expression) // The controller's own parser.
}

// Next returns the first time of the schedule after the given one, or zero if there is none or it cannot be read. A CronJob that
// names no time zone has that of the controller manager, which cannot be asked, and is taken to be UTC.
func Next(cronJob *batchv1.CronJob, after time.Time) time.Time {
	schedule, err := parse(cronJob)
	if err != nil {
		return time.Time{}
	}
	// The controller counts a schedule such as "@every 1h" from the last run.
	if every, ok := schedule.(cron.ConstantDelaySchedule); ok {
		last := lastScheduled(cronJob)
		return last.Add(max(0, after.Sub(last)).Truncate(every.Delay) + every.Delay).UTC()
	}
	return schedule.Next(after.UTC())
}

// Due returns the first time of the schedule for which no run has started, or zero if there is none.
func Due(cronJob *batchv1.CronJob) time.Time { return Next(cronJob, lastScheduled(cronJob)) }

// Missed returns the first time at which a run was due and did not start, or zero if there is none.
func Missed(cronJob *batchv1.CronJob, now time.Time) time.Time {
	if due := Due(cronJob); !due.After(now) {
		return due
	}
	return time.Time{}
}

// CatchesUp reports whether the controller would start a missed run now, if the CronJob were not suspended. However many were
// missed, it starts one.
func CatchesUp(cronJob *batchv1.CronJob, now time.Time) bool {
	earliest := lastScheduled(cronJob)
	if seconds := cronJob.Spec.StartingDeadlineSeconds; seconds != nil && now.Sub(earliest).Seconds() > float64(*seconds) {
		earliest = now.Add(-time.Duration(*seconds) * time.Second)
	}
	due := Next(cronJob, earliest)
	return !due.IsZero() && !due.After(now)
}

// LastRunUnconfirmed reports whether the last scheduled run has ended with no success on record.
func LastRunUnconfirmed(cronJob *batchv1.CronJob) bool {
	status := cronJob.Status
	return status.LastScheduleTime != nil && len(status.Active) == 0 &&
		(status.LastSuccessfulTime == nil || status.LastSuccessfulTime.Before(status.LastScheduleTime))
}

func lastScheduled(cronJob *batchv1.CronJob) time.Time {
	if last := cronJob.Status.LastScheduleTime; last != nil {
		return last.Time
	}
	return cronJob.CreationTimestamp.Time
}

// UnreadableSchedule opens a sentence about a CronJob that is not [Readable].
const UnreadableSchedule = "I cannot read its schedule or its time zone"
