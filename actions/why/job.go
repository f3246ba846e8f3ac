package why

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// lateRun is how long after its time a run that has not started counts as missed.
const lateRun = 2 * time.Minute

func whyJob(ctx context.Context, c *kube.Client, target actions.Target) (actions.Diagnosis, error) {
	job, err := c.GetJob(ctx, target)
	if err != nil {
		return actions.Diagnosis{}, err
	}
	return diagnoseJob(ctx, c, job)
}

func diagnoseJob(ctx context.Context, c *kube.Client, job *batchv1.Job) (actions.Diagnosis, error) {
	pods, err := c.PodsOfJob(ctx, job)
	if err != nil {
		return actions.Diagnosis{}, err
	}
	described := c.DescribeJob(job)
	cause, pod := jobs.Trouble(job, pods, time.Now())
	if cause == "" && described.State == actions.Working && !slices.ContainsFunc(pods, podhealth.Live) {
		cause = lastWarning(ctx, c, job, "FailedCreate")
	}
	d := actions.Diagnosis{
		Healthy:  cause == "" && (described.State == actions.Done || job.Status.Failed == 0),
		Cause:    strings.TrimSpace(fmt.Sprintf("Job “%s” %s. %s", job.Name, described.Summary, cause)),
		Evidence: []string{"It started on " + phrase.ClockTime(described.Created) + "."},
	}
	if !described.Ended.IsZero() {
		d.Evidence[0] = fmt.Sprintf("It ended on %s, after %s.", phrase.ClockTime(described.Ended), described.Ended.Sub(described.Created))
	}
	if len(pods) > 0 {
		pod = cmp.Or(pod, pods[0])
		d.Pod = new(c.TargetOf(actions.KindPod, pod))
		d.NeverRan = !slices.ContainsFunc(podhealth.Statuses(pod), func(status corev1.ContainerStatus) bool {
			return podhealth.HasLog(status, false)
		})
	} else if described.State == actions.Failed {
		d.Evidence = append(d.Evidence, "Its pods are gone, and their logs with them.")
	}
	if described.State == actions.Failed && described.CronJob != nil {
		d.Offers = []actions.Offer{actions.Run{}.Offer("Run again", *described.CronJob)}
	}
	return d, nil
}

// lastWarning quotes the object's latest event with one of the reasons, or returns nothing.
func lastWarning(ctx context.Context, c *kube.Client, object metav1.Object, reasons ...string) string {
	events, _ := c.EventsOf(ctx, object) // They only explain.
	for _, event := range slices.Backward(events) {
		if slices.Contains(reasons, event.Reason) {
			return phrase.WithDetail("Event "+event.Reason, event.Message)
		}
	}
	return ""
}

// whyCronJob diagnoses a CronJob by its newest Job, and by whether it keeps to its schedule.
func whyCronJob(ctx context.Context, c *kube.Client, target actions.Target) (actions.Diagnosis, error) {
	cronJob, own, err := c.GetCronJobWithJobs(ctx, target)
	if err != nil {
		return actions.Diagnosis{}, err
	}
	target, now := c.TargetOf(actions.KindCronJob, cronJob), time.Now()
	d := actions.Diagnosis{Healthy: true, Cause: "It has not run yet."}
	success := jobs.LastSuccess(cronJob, own)
	switch {
	case len(own) > 0:
		d, err = diagnoseJob(ctx, c, own[0])
	case jobs.LastRunUnconfirmed(cronJob):
		last := phrase.ClockTime(cronJob.Status.LastScheduleTime.Time)
		d = actions.Diagnosis{Cause: "No success is on record for its run of " + last + ", and Kubernetes has not kept the Job."}
		d.Offers = []actions.Offer{actions.Run{}.Offer("Run again", target)}
	case !success.IsZero():
		d.Cause = "Its last run succeeded."
	}
	if err != nil {
		return actions.Diagnosis{}, err
	}
	if missed := jobs.Missed(cronJob, now.Add(-lateRun)); !missed.IsZero() && !jobs.IsSuspended(cronJob) {
		finding := "The run that was due on " + phrase.ClockTime(missed) + " has not started."
		if d.Healthy {
			d.Healthy, d.Cause, finding = false, finding, d.Cause
		}
		d.Evidence = append(d.Evidence, finding)
		if event := lastWarning(ctx, c, cronJob, "FailedCreate", "JobAlreadyActive", "MissSchedule"); event != "" {
			d.Evidence = append(d.Evidence, event)
		}
	}
	if success.IsZero() {
		d.Evidence = append(d.Evidence, "No success is on record.")
	} else {
		d.Evidence = append(d.Evidence, "Last success: "+phrase.ClockTime(success)+".")
	}
	switch next := jobs.Next(cronJob, now); {
	case jobs.IsSuspended(cronJob):
		d.Cause += " The CronJob is suspended, so no run is scheduled."
		d.Offers = append(d.Offers, actions.Suspend{}.Offer(target))
	case !jobs.Readable(cronJob):
		d.Cause += " " + jobs.UnreadableSchedule + ", so I cannot tell whether it missed a run."
	case !next.IsZero():
		d.Evidence = append(d.Evidence, "Next run: "+phrase.ClockTime(next)+".")
	}
	return d, nil
}
