package actions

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
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
)

// lateRun is how long after its time a run that has not started counts as missed.
const lateRun = 2 * time.Minute

// clockTime gives a time in a sentence, which cannot be in its reader's zone.
func clockTime(t time.Time) string { return t.UTC().Format("2 Jan 15:04 UTC") }

// jobState returns the state and the summary that [Job] describes.
func jobState(job *batchv1.Job) (State, string) {
	ending, status := jobs.Ending(job), job.Status
	switch wanted := ptr.Deref(job.Spec.Completions, 1); {
	case jobs.Failed(job) && ending.Reason == batchv1.JobReasonDeadlineExceeded:
		return Failed, "ran out of time"
	case jobs.Failed(job) && status.Failed > 1:
		return Failed, fmt.Sprintf("failed after %d attempts", status.Failed)
	case jobs.Failed(job):
		return Failed, "failed"
	case ending != nil:
		return Done, "succeeded"
	case ptr.Deref(job.Spec.Suspend, false):
		return Paused, "is suspended"
	case wanted > 1:
		return Working, fmt.Sprintf("is running, with %d/%d completed", status.Succeeded, wanted)
	case status.Failed > 0:
		return Working, fmt.Sprintf("is trying again (failures: %d)", status.Failed)
	}
	return Working, "is running"
}

// jobTrouble says why a Job failed or will not get on, and returns the pod that shows it, if one does. Its pods are newest first.
func jobTrouble(job *batchv1.Job, pods []*corev1.Pod, now time.Time) (cause string, pod *corev1.Pod) {
	ending := jobs.Ending(job)
	if ending != nil && !jobs.Failed(job) {
		return "", nil
	}
	for _, pod := range pods {
		// While the Job goes on, a pod that has failed is replaced.
		counts := podhealth.Live(pod) || ending != nil && ending.Reason != batchv1.JobReasonDeadlineExceeded
		if found := podhealth.Examine(pod, now); counts && found.Stuck {
			return found.Cause, pod
		}
	}
	if ending != nil {
		return phrase.WithDetail("Kubernetes ended it ("+ending.Reason+")", ending.Message), nil
	}
	return "", nil
}

func whyJob(ctx context.Context, c *Cluster, target Target) (Diagnosis, error) {
	job, err := getJob(ctx, c, target)
	if err != nil {
		return Diagnosis{}, err
	}
	return diagnoseJob(ctx, c, job)
}

func diagnoseJob(ctx context.Context, c *Cluster, job *batchv1.Job) (Diagnosis, error) {
	pods, err := podsOfJob(ctx, c, job)
	if err != nil {
		return Diagnosis{}, err
	}
	described := describeJob(c, job)
	cause, pod := jobTrouble(job, pods, time.Now())
	if cause == "" && described.State == Working && !slices.ContainsFunc(pods, podhealth.Live) {
		cause = lastWarning(ctx, c.client, job, "FailedCreate")
	}
	d := Diagnosis{
		Healthy:  cause == "" && (described.State == Done || job.Status.Failed == 0),
		Cause:    strings.TrimSpace(fmt.Sprintf("Job “%s” %s. %s", job.Name, described.Summary, cause)),
		Evidence: []string{"It started on " + clockTime(described.Created) + "."},
	}
	if !described.Ended.IsZero() {
		d.Evidence[0] = fmt.Sprintf("It ended on %s, after %s.", clockTime(described.Ended), described.Ended.Sub(described.Created))
	}
	if len(pods) > 0 {
		pod = cmp.Or(pod, pods[0])
		d.Pod = new(targetOf(c, KindPod, pod))
		d.NeverRan = !slices.ContainsFunc(podhealth.Statuses(pod), func(status corev1.ContainerStatus) bool { return hasLog(status, false) })
	} else if described.State == Failed {
		d.Evidence = append(d.Evidence, "Its pods are gone, and their logs with them.")
	}
	if described.State == Failed && described.CronJob != nil {
		d.Offers = []Offer{Run{}.offer("Run again", *described.CronJob)}
	}
	return d, nil
}

// lastWarning quotes the object's latest event with one of the reasons, or returns nothing.
func lastWarning(ctx context.Context, client kubernetes.Interface, object metav1.Object, reasons ...string) string {
	events, _ := ownEvents(ctx, client, object) // They only explain.
	for _, event := range slices.Backward(events) {
		if slices.Contains(reasons, event.Reason) {
			return phrase.WithDetail("Event "+event.Reason, event.Message)
		}
	}
	return ""
}

// whyCronJob judges a CronJob by its newest Job, and by whether it keeps to its schedule.
func whyCronJob(ctx context.Context, c *Cluster, target Target) (Diagnosis, error) {
	cronJob, own, err := getCronJobWithJobs(ctx, c, target)
	if err != nil {
		return Diagnosis{}, err
	}
	target, now := targetOf(c, KindCronJob, cronJob), time.Now()
	d := Diagnosis{Healthy: true, Cause: "It has not run yet."}
	success := lastSuccess(cronJob, own)
	switch {
	case len(own) > 0:
		d, err = diagnoseJob(ctx, c, own[0])
	case jobs.LastRunUnconfirmed(cronJob):
		last := clockTime(cronJob.Status.LastScheduleTime.Time)
		d = Diagnosis{Cause: "No success is on record for its run of " + last + ", and Kubernetes has not kept the Job."}
		d.Offers = []Offer{Run{}.offer("Run again", target)}
	case !success.IsZero():
		d.Cause = "Its last run succeeded."
	}
	if err != nil {
		return Diagnosis{}, err
	}
	if missed := jobs.Missed(cronJob, now.Add(-lateRun)); !missed.IsZero() && !isSuspended(cronJob) {
		finding := "The run that was due on " + clockTime(missed) + " has not started."
		if d.Healthy {
			d.Healthy, d.Cause, finding = false, finding, d.Cause
		}
		d.Evidence = append(d.Evidence, finding)
		if event := lastWarning(ctx, c.client, cronJob, "FailedCreate", "JobAlreadyActive", "MissSchedule"); event != "" {
			d.Evidence = append(d.Evidence, event)
		}
	}
	if success.IsZero() {
		d.Evidence = append(d.Evidence, "No success is on record.")
	} else {
		d.Evidence = append(d.Evidence, "Last success: "+clockTime(success)+".")
	}
	switch next := jobs.Next(cronJob, now); {
	case isSuspended(cronJob):
		d.Cause += " The CronJob is suspended, so no run is scheduled."
		d.Offers = append(d.Offers, Suspend{}.offer(target))
	case !jobs.Readable(cronJob):
		d.Cause += " " + unreadableSchedule + ", so I cannot tell whether it missed a run."
	case !next.IsZero():
		d.Evidence = append(d.Evidence, "Next run: "+clockTime(next)+".")
	}
	return d, nil
}
