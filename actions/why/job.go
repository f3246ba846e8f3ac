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
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

func whyJob(ctx context.Context, c *kube.Client, target actions.Target) (health.Diagnosis, error) {
	job, err := c.GetJob(ctx, target)
	if err != nil {
		return health.Diagnosis{}, err
	}
	return diagnoseJob(ctx, c, job)
}

// judgedJob is a Job's verdict, with what it went by.
type judgedJob struct {
	verdict health.Verdict
	// pods are newest first.
	pods []*corev1.Pod
	look *podLook
	// refused quotes the event that says why it has no pod, if there is one.
	refused string
}

func judgeJob(ctx context.Context, c *kube.Client, job *batchv1.Job) (judgedJob, error) {
	pods, err := c.PodsOfJob(ctx, job)
	if err != nil {
		return judgedJob{}, err
	}
	j := judgedJob{pods: pods, look: newPodLook(ctx, c, job.Namespace, metav1.ListOptions{})}
	if state, _ := jobs.State(job); state == actions.Working && !slices.ContainsFunc(pods, podhealth.Live) {
		events, _ := c.EventsOf(ctx, job) // Without them it is taken to be starting.
		j.refused = jobs.Refusal(pods, events)
	}
	j.verdict = health.OfJob(job, j.look.at(pods, time.Now()), j.refused != "")
	return j, nil
}

func diagnoseJob(ctx context.Context, c *kube.Client, job *batchv1.Job) (health.Diagnosis, error) {
	j, err := judgeJob(ctx, c, job)
	if err != nil {
		return health.Diagnosis{}, err
	}
	described, pods, now := c.DescribeJob(job), j.pods, time.Now()
	cause, pod := jobs.Trouble(job, pods, now)
	if i := slices.IndexFunc(pods, func(each *corev1.Pod) bool { return each.Name == j.verdict.Pod }); i >= 0 {
		pod = pods[i]
		cause = cmp.Or(podhealth.Explain(pod, podhealth.Examine(pod, now), j.look.events(pod), now).Cause, "Its pod is still starting.")
	}
	d := health.Diagnosis{
		Verdict:  j.verdict,
		Cause:    strings.TrimSpace(fmt.Sprintf("Job “%s” %s. %s", job.Name, described.Summary, cmp.Or(cause, j.refused))),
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
	if described.State == actions.Failed || j.verdict.Level == health.Broken {
		d.Offers = described.Offers()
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
func (dr *Diagnoser) whyCronJob(ctx context.Context, target actions.Target) (health.Diagnosis, error) {
	c, began := dr.client, time.Now()
	cronJob, own, err := c.GetCronJobWithJobs(ctx, target)
	if err != nil {
		return health.Diagnosis{}, err
	}
	target, now := c.TargetOf(actions.KindCronJob, cronJob), time.Now()
	d := health.Diagnosis{Cause: "It has not run yet."}
	success := jobs.LastSuccess(cronJob, own)
	switch {
	case len(own) > 0:
		d, err = diagnoseJob(ctx, c, own[0])
	case jobs.LastRunUnconfirmed(cronJob):
		last := phrase.ClockTime(cronJob.Status.LastScheduleTime.Time)
		d = health.Diagnosis{Cause: "No success is on record for its run of " + last + ", and Kubernetes has not kept the Job."}
		d.Offers = []actions.Offer{actions.RunAgain(target, cronJob.Status.LastScheduleTime.Time)}
	case !success.IsZero():
		d.Cause = "Its last run succeeded."
	}
	if err != nil {
		return health.Diagnosis{}, err
	}
	runs := make([]health.Run, len(own))
	for i, job := range own {
		runs[i].Verdict, _ = health.OfJobStatus(job)
		runs[i].Ended = jobs.Ending(job) != nil
	}
	if len(own) > 0 {
		runs[0].Verdict = d.Verdict
		dr.Memory.Store(c.TargetOf(actions.KindJob, own[0]), d.Verdict, began)
	}
	schedule := health.ScheduleOf(cronJob)
	if d.Verdict = health.OfCronJob(schedule, runs, now); d.Verdict.Code == health.RunningAgain {
		d.Cause += " The run before it failed."
	}
	if schedule.Missed(now) {
		finding := "The run that was due on " + phrase.ClockTime(schedule.Due) + " has not started."
		if d.Verdict.Code == health.RunMissed {
			d.Cause, finding = finding, d.Cause
		}
		d.Evidence = append(d.Evidence, finding)
		if event := lastWarning(ctx, c, cronJob, "FailedCreate", "JobAlreadyActive", "MissSchedule"); event != "" {
			d.Evidence = append(d.Evidence, event)
		}
	}
	dr.weighSync(ctx, cronJob, actions.KindCronJob, &d)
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
