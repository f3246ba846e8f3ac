package health

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// LateRun is how long after its time a run that has not started counts as missed.
const LateRun = 2 * time.Minute

// OfJobStatus is [OfStatus] for a Job.
func OfJobStatus(job *batchv1.Job) (v Verdict, settled bool) {
	running := job.Status.Active > 0 && ptr.Deref(job.Status.Ready, 0) >= job.Status.Active
	switch ending := jobs.Ending(job); {
	case jobs.Failed(job):
		return Verdict{Level: Broken, Code: RunFailed, Since: ending.LastTransitionTime.Time}, true
	case ending != nil, ptr.Deref(job.Spec.Suspend, false):
		return Verdict{Level: OK}, true
	case job.Status.Failed > 0:
		return Verdict{Level: Limited, Code: RunRetrying}, running
	case !running:
		return Verdict{Level: Progressing, Code: Starting}, false
	}
	return Verdict{Level: OK}, true
}

// OfJob judges a Job by its pods and its status. Refused is set if its controller is failing to create a pod.
func OfJob(job *batchv1.Job, pods Pods, refused bool) Verdict {
	status, _ := OfJobStatus(job)
	if jobs.Ending(job) != nil || ptr.Deref(job.Spec.Suspend, false) {
		return status
	}
	// While the Job goes on, a pod that has failed is replaced. A Job may use all the CPU that it gets.
	pods.All, pods.Use = slices.DeleteFunc(slices.Clone(pods.All), func(pod *corev1.Pod) bool { return !podhealth.Live(pod) }), nil
	own := OfPods(pods)
	switch {
	case len(pods.All) == 0 && refused:
		return Verdict{Level: Broken, Code: PodsRefused}
	case len(pods.All) > 0 && status.Level == Progressing:
		return own // The status trails the pods.
	}
	return Worst(own, status)
}

// Schedule is what a CronJob says of itself.
type Schedule struct {
	// Due is the first time of the schedule for which no run has started. It is zero if there is none, or the CronJob is suspended.
	Due time.Time
	// Unconfirmed is set if its last scheduled run has ended with no success on record.
	Unconfirmed bool
}

// ScheduleOf reads a CronJob.
func ScheduleOf(cronJob *batchv1.CronJob) Schedule {
	schedule := Schedule{Unconfirmed: jobs.LastRunUnconfirmed(cronJob)}
	if !jobs.IsSuspended(cronJob) {
		schedule.Due = jobs.Due(cronJob)
	}
	return schedule
}

// Missed reports whether a run is overdue.
func (s Schedule) Missed(now time.Time) bool { return !s.Due.IsZero() && now.Sub(s.Due) >= LateRun }

// Run is one of a CronJob's Jobs.
type Run struct {
	Verdict Verdict
	Ended   bool
}

// OfCronJob judges a CronJob by the runs that Kubernetes has kept, newest first, and by whether it keeps to its schedule.
func OfCronJob(schedule Schedule, runs []Run, now time.Time) Verdict {
	last, missed := Verdict{Level: OK}, Verdict{Level: Broken, Code: RunMissed, Since: schedule.Due}
	switch {
	case len(runs) > 0:
		last = runs[0].Verdict
	case schedule.Unconfirmed:
		last = Verdict{Level: Broken, Code: RunFailed}
	}
	if len(runs) > 0 && !runs[0].Ended {
		missed.Level = Limited // A run that takes long holds the next one up.
		if len(runs) > 1 && runs[1].Verdict.Code == RunFailed {
			last = Worst(Verdict{Level: Progressing, Code: RunningAgain}, last)
		}
	}
	if !schedule.Missed(now) {
		return last
	}
	return Worst(last, missed)
}
