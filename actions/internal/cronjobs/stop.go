package cronjobs

import (
	"context"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// StopHandler carries out [actions.StopJob], by giving the Job a deadline that has passed. Whatever waits for the Job then sees it fail.
// A suspended Job would still block its CronJob, and a deleted one would be created again by whoever declares it.
type StopHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

var toStop = choice{
	among: unended, state: "running", offer: actions.StopJob{}.Offer, ifNone: "To keep it from starting one, suspend it.",
}

// Plan says what is lost with the Job, and when its CronJob runs next.
func (h StopHandler) Plan(ctx context.Context, s actions.StopJob, target actions.Target) (actions.Plan, error) {
	job, err := toStop.pick(ctx, h.Client, target)
	if err != nil {
		return actions.Plan{}, err
	}
	described := h.Client.DescribeJob(job)
	plan := actions.Plan{
		Change: actions.Change{Target: described.Target, Action: s}, Verb: "Stop", Confirm: true, Right: actions.RightStop,
		Needs: []actions.Permission{{Verb: "patch", Group: batchv1.GroupName, Resource: "jobs", Name: job.Name}},
		Effects: []string{
			"It has run since " + phrase.ClockTime(described.Created) + ".",
			"Its pods are stopped gracefully, and it ends as failed, with no retry.",
		},
		Warnings: []string{"Its work stays half done, and the logs of its running pods go with them. This cannot be undone."},
	}
	if err := refuseUnstoppable(described, actions.Invalid); err != nil {
		return actions.Plan{}, err
	}
	if jobs.Stopped(job) {
		plan.NoOp, plan.Found = true, "already being stopped"
	}
	if described.CronJob != nil {
		const goesOn = "CronJob “%s” keeps its schedule. A run that waits for this one starts."
		plan.Effects = append(plan.Effects, fmt.Sprintf(goesOn, described.CronJob.Name))
	}
	return plan, nil
}

// refuseUnstoppable refuses unless the Job is running. Kubernetes heeds no deadline of one that is suspended.
func refuseUnstoppable(job actions.Job, reason actions.Reason) error {
	if job.State == actions.Working {
		return nil
	}
	return &actions.Refusal{
		Reason: reason, Cause: fmt.Sprintf("%s %s.", job.Target, job.Summary), Next: "It runs no pod, so there is nothing to stop.",
		Offers: job.Offers(),
	}
}

// Apply sets the deadline, unless the Job has ended since the plan.
func (h StopHandler) Apply(ctx context.Context, _ actions.StopJob, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	target := plan.Change.Target
	return actions.Receipt{}, kube.RetryOnConflict(ctx, func() error {
		job, err := h.Client.GetJob(ctx, target)
		if err != nil {
			return err
		}
		if jobs.Stopped(job) {
			return kube.RefuseAlreadyDone("stopped", target)
		}
		if err := refuseUnstoppable(h.Client.DescribeJob(job), actions.Conflict); err != nil {
			return err
		}
		batch := h.Client.API.BatchV1().RESTClient()
		return kube.PatchSwitch(ctx, batch, target, job.ResourceVersion, "activeDeadlineSeconds", jobs.StopDeadline)
	})
}

// Landed reports whether the Job has the deadline.
func (h StopHandler) Landed(ctx context.Context, _ actions.StopJob, plan actions.Plan) (actions.Receipt, bool, error) {
	job, err := h.Client.GetJob(ctx, plan.Change.Target)
	if kube.IsGone(err, plan.Change.Target) {
		return kube.FoundGone, true, nil // It may keep no Job that has ended.
	}
	return actions.Receipt{}, err == nil && jobs.Stopped(job), err
}

// Follow reports until the Job has ended and none of its pods runs.
func (h StopHandler) Follow(ctx context.Context, _ actions.StopJob, watch actions.Watch, report func(actions.Progress)) error {
	target := watch.Plan.Change.Target
	return h.Watcher.Until(ctx, watch, scopeOf(target), report, func(now follow.Snapshot) (actions.Progress, bool) {
		job, exists := now.Object.(*batchv1.Job)
		switch progress, waits := awaitPods(now); {
		case exists && jobs.Ending(job) != nil && !jobs.Failed(job):
			return actions.Progress{State: actions.Replaced, Summary: "it succeeded before it could be stopped"}, true
		case exists && jobs.Ending(job) == nil && ptr.Deref(job.Spec.Suspend, false):
			return actions.Progress{State: actions.Replaced, Summary: "someone suspended it before it had ended"}, true
		case waits:
			return progress, false
		case !exists:
			return actions.Progress{State: actions.Done, Summary: "stopped, and Kubernetes has not kept the Job"}, true
		case jobs.Ending(job) == nil:
			return actions.Progress{State: actions.Working, Summary: "waiting for Kubernetes to end it"}, false
		}
		return actions.Progress{State: actions.Done, Summary: "stopped; it counts as failed", Offers: h.Client.DescribeJob(job).Offers()}, true
	})
}

// scopeOf watches a Job and its pods.
func scopeOf(job actions.Target) follow.Scope {
	return follow.Scope{Target: job, PodSelector: batchv1.ControllerUidLabel + "=" + string(job.UID)}
}

// awaitPods reports on the pods of a Job that have yet to stop, if there are any.
func awaitPods(now follow.Snapshot) (progress actions.Progress, waits bool) {
	left := slices.DeleteFunc(slices.Clone(now.Pods), func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	})
	progress = actions.Progress{State: actions.Working, Summary: "waiting for " + phrase.Count(len(left), "pod") + " to stop"}
	for _, pod := range left {
		if found := now.Examine(pod); found.Stuck && pod.DeletionTimestamp != nil {
			progress.StallOn(found.Cause)
			break
		}
	}
	return progress, len(left) > 0
}
