package cronjobs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// longestRun is how long a Job is followed, if that is later than [actions.Watch.Deadline]. Hours are normal for one.
const longestRun = 24 * time.Hour

// RunHandler carries out [actions.Run].
type RunHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan chooses the Job's name, pins the template, and tries to create the Job as a dry run.
func (h RunHandler) Plan(ctx context.Context, r actions.Run, target actions.Target) (actions.Plan, error) {
	cronJob, own, err := h.look(ctx, r, target)
	if err != nil {
		return actions.Plan{}, err
	}
	if !h.Client.Options.MayRun(cronJob.Name) {
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Forbidden, Code: actions.CodeNotRunnable,
			Cause: fmt.Sprintf("CronJob “%s” is not one that Deckhand may run.", cronJob.Name),
			Next:  "Ask whoever runs Deckhand to list it among the runnable CronJobs.",
		}
	}
	running, success := namesOf(unended(own)), earlierSuccess(r, cronJob, own)
	if r.Job == "" {
		r.Job, r.Succeeded = jobs.ManualName(cronJob), success.at.UTC()
		r.Template, r.Beside = jobTemplateDigest(cronJob), len(running) > 0
	}
	if err := h.Client.CreateJob(ctx, jobs.Instantiate(cronJob, r.Job), metav1.DryRunAll); err != nil {
		return actions.Plan{}, err
	}
	plan := actions.Plan{
		Change:  actions.Change{Target: h.Client.TargetOf(actions.KindCronJob, cronJob), Action: r},
		Verb:    "Run",
		Effects: []string{fmt.Sprintf("Starts Job “%s” now, once. The schedule stays as it is, and a run cannot be undone.", r.Job)},
		Confirm: true,
		Right:   actions.RightRun,
		Needs:   []actions.Permission{{Verb: "create", Group: batchv1.GroupName, Resource: "jobs"}},
	}
	if !success.at.IsZero() {
		plan.Warnings = append(plan.Warnings, success.sentence()+" This would do its work again.")
	}
	if len(running) > 0 {
		plan.Warn(actions.ConcernBeside, phrase.WithDetail("It would run beside a Job that has not ended", phrase.ListSome(running)))
	}
	switch next := jobs.Next(cronJob, time.Now()); {
	case jobs.IsSuspended(cronJob):
		plan.Warn(actions.ConcernSuspended, "Someone has suspended the CronJob, which does not stop this run.")
	case cronJob.Spec.ConcurrencyPolicy != batchv1.AllowConcurrent && !jobs.Readable(cronJob):
		plan.Effects = append(plan.Effects, jobs.UnreadableSchedule+". The next scheduled run starts even if this one has not ended.")
	case cronJob.Spec.ConcurrencyPolicy != batchv1.AllowConcurrent && !next.IsZero():
		const overlap = "The next scheduled run, on %s, starts even if this one has not ended: concurrencyPolicy does not count it."
		plan.Effects = append(plan.Effects, fmt.Sprintf(overlap, phrase.ClockTime(next)))
	}
	return plan, nil
}

// success is a run that may have done the work of the one that is asked for. Its job is nil if Kubernetes has not kept it.
type success struct {
	at  time.Time
	job *batchv1.Job
}

// earlierSuccess finds the latest success since the failure that the run repeats, or by hand since the schedule last started one.
func earlierSuccess(r actions.Run, cronJob *batchv1.CronJob, own []*batchv1.Job) (latest success) {
	repeats := func(at *metav1.Time) bool { return at != nil && !r.Failed.IsZero() && !at.Time.Before(r.Failed) }
	for _, job := range own {
		at := job.Status.CompletionTime
		byHand := at != nil && jobs.Manual(job) && !at.Before(cronJob.Status.LastScheduleTime)
		if (byHand || repeats(at)) && at.After(latest.at) {
			latest = success{at.Time, job}
		}
	}
	if at := cronJob.Status.LastSuccessfulTime; latest.job == nil && repeats(at) {
		latest.at = at.Time
	}
	return latest
}

func (s success) sentence() string {
	switch when := phrase.ClockTime(s.at); {
	case s.job == nil:
		return "It has run again since, and succeeded on " + when + "."
	case jobs.Manual(s.job):
		return fmt.Sprintf("Somebody has already run it: Job “%s” succeeded on %s.", s.job.Name, when)
	default:
		return fmt.Sprintf("It has run again on its schedule: Job “%s” succeeded on %s.", s.job.Name, when)
	}
}

// look reads the CronJob and its Jobs. It refuses a pinned run if what the person saw has changed.
func (h RunHandler) look(ctx context.Context, r actions.Run, target actions.Target) (*batchv1.CronJob, []*batchv1.Job, error) {
	cronJob, own, err := h.Client.GetCronJobWithJobs(ctx, target)
	if err != nil {
		return nil, nil, err
	}
	running, success := namesOf(unended(own)), earlierSuccess(r, cronJob, own)
	conflict := &actions.Refusal{Reason: actions.Conflict, Next: "Nothing was started. Look at the CronJob, then ask again."}
	switch {
	case r.Job == "":
	case slices.ContainsFunc(own, func(job *batchv1.Job) bool { return job.Name == r.Job }):
		conflict.Cause = fmt.Sprintf("Job “%s” has been started already.", r.Job)
	case r.Template != jobTemplateDigest(cronJob):
		conflict.Cause = fmt.Sprintf("Someone changed what %s runs in the meantime.", target)
	case len(running) > 0 && !r.Beside:
		conflict.Cause = fmt.Sprintf("Job “%s” has started in the meantime, and is still running.", running[0])
	case success.at.After(r.Succeeded):
		conflict.Cause = success.sentence()
	}
	if conflict.Cause != "" {
		return nil, nil, conflict
	}
	return cronJob, own, nil
}

func jobTemplateDigest(cronJob *batchv1.CronJob) string {
	encoded, _ := cronJob.Spec.JobTemplate.Marshal() // Protobuf with sorted maps: it is stable, and cannot fail.
	return fmt.Sprintf("%.8x", sha256.Sum256(encoded))
}

// Apply creates the Job, if the CronJob still has the template that was seen.
func (h RunHandler) Apply(ctx context.Context, r actions.Run, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	cronJob, _, err := h.look(ctx, r, plan.Change.Target)
	if err != nil {
		return actions.Receipt{}, err
	}
	return actions.Receipt{}, h.Client.CreateJob(ctx, jobs.Instantiate(cronJob, r.Job))
}

func jobTarget(r actions.Run, plan actions.Plan) actions.Target {
	return actions.Target{Cluster: plan.Change.Target.Cluster, Namespace: plan.Change.Target.Namespace, Kind: actions.KindJob, Name: r.Job}
}

// Landed reports whether the Job exists.
func (h RunHandler) Landed(ctx context.Context, r actions.Run, plan actions.Plan) (actions.Receipt, bool, error) {
	_, err := h.Client.GetJob(ctx, jobTarget(r, plan))
	if apierrors.IsNotFound(err) {
		return actions.Receipt{}, false, nil
	}
	return actions.Receipt{}, err == nil, err
}

// Follow reports until the Job has ended, for up to a day.
func (h RunHandler) Follow(ctx context.Context, r actions.Run, watch actions.Watch, report func(actions.Progress)) error {
	if end := watch.Receipt.At.Add(longestRun); !watch.Deadline.IsZero() && end.After(watch.Deadline) {
		watch.Deadline = end
	}
	scope := follow.Scope{Target: jobTarget(r, *watch.Plan), PodSelector: batchv1.JobNameLabel + "=" + r.Job, FailedCreates: true}
	return h.Watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		job, exists := now.Object.(*batchv1.Job)
		if !exists {
			return actions.Progress{State: actions.Deleted, Summary: "Job " + r.Job + " was deleted before it was seen to end"}, true
		}
		state, summary := jobs.State(job)
		progress := actions.Progress{State: state, Summary: "Job " + r.Job + " " + summary}
		progress.Cause, _ = jobs.Trouble(job, jobs.AttemptsOf(job, now.Pods), now.Now)
		if state == actions.Working && progress.Cause == "" {
			progress.Cause = cmp.Or(follow.StuckPod(now, podhealth.Live), jobs.Refusal(now.Pods, now.FailedCreates))
		}
		started := slices.ContainsFunc(now.Pods, func(pod *corev1.Pod) bool { return podhealth.Live(pod) || pod.Status.StartTime != nil })
		switch {
		case state == actions.Failed:
			progress.Offers = h.Client.DescribeJob(job).Offers()
		// A queue such as Kueue suspends a new Job until there is room for it.
		case state == actions.Paused:
			progress.State = actions.Working
		case state == actions.Working && progress.Cause != "":
			progress.State, progress.Offers = actions.Stalled, h.Client.DescribeJob(job).Offers()
		case state == actions.Working && !started:
			progress.Summary = "Job " + r.Job + " has no pod yet"
		}
		return progress, false
	})
}
