package cronjobs

import (
	"context"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// ClearHandler carries out [actions.ClearJob].
type ClearHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

var toClear = choice{among: failed, state: "failed", offer: actions.ClearJob{}.Offer, ifNone: "There is nothing to clear."}

// Plan refuses a Job that has not failed. One that has stays so, and its UID is all that there is to pin.
func (h ClearHandler) Plan(ctx context.Context, c actions.ClearJob, target actions.Target) (actions.Plan, error) {
	job, err := toClear.pick(ctx, h.Client, target)
	if err != nil {
		return actions.Plan{}, err
	}
	described := h.Client.DescribeJob(job)
	if described.State != actions.Failed {
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid, Cause: fmt.Sprintf("%s %s.", described.Target, described.Summary),
			Next: "I delete only a Job that has failed.", Offers: described.Offers(),
		}
	}
	plan := actions.Plan{
		Change: actions.Change{Target: described.Target, Action: c}, Verb: "Clear", Confirm: true, Right: actions.RightClear,
		Needs:    []actions.Permission{{Verb: "delete", Group: batchv1.GroupName, Resource: "jobs", Name: job.Name}},
		Effects:  []string{"Deletes the Job, which failed on " + phrase.ClockTime(described.Ended) + ", so that an alert about it stops."},
		Warnings: []string{"Its pods and their logs go with it, and its work stays undone. This cannot be undone."},
	}
	if parent := metav1.GetControllerOf(job); parent != nil && described.CronJob == nil {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf("Its owner, %s “%s”, may create it again, and so run it.", parent.Kind, parent.Name))
	}
	if job.DeletionTimestamp != nil {
		plan.NoOp, plan.Found = true, "already being deleted"
	}
	return plan, nil
}

// Apply deletes the Job that has the planned UID. The API's own default for a Job would leave its pods behind.
func (h ClearHandler) Apply(ctx context.Context, _ actions.ClearJob, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	return actions.Receipt{}, kube.DeleteExactly(ctx, h.Client.API.BatchV1().RESTClient(), plan.Change.Target, options)
}

// Landed reports whether the Job is gone or being deleted.
func (h ClearHandler) Landed(ctx context.Context, _ actions.ClearJob, plan actions.Plan) (actions.Receipt, bool, error) {
	job, err := h.Client.GetJob(ctx, plan.Change.Target)
	if kube.IsGone(err, plan.Change.Target) {
		return kube.FoundGone, true, nil
	}
	return kube.FoundGone, err == nil && job.DeletionTimestamp != nil, err
}

// Follow reports until the Job is gone, and whether an owner creates it again.
func (h ClearHandler) Follow(ctx context.Context, _ actions.ClearJob, watch actions.Watch, report func(actions.Progress)) error {
	scope := follow.Scope{Target: watch.Plan.Change.Target, Lingers: watch.Plan.Contested}
	return h.Watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		switch {
		case now.Namesake != nil && scope.Lingers:
			return actions.Progress{State: actions.PutBack, Summary: "created again, so it runs again", Overwritten: true}, true
		case now.Object == nil:
			return actions.Progress{State: actions.Done, Summary: "the Job is gone"}, false
		}
		progress := actions.Progress{State: actions.Working, Summary: "being deleted"}
		if since := now.Object.GetDeletionTimestamp(); since != nil && now.Now.Sub(since.Time) > podhealth.TerminationTimeout {
			progress.StallOn(phrase.WithDetail("It is held by finalizers", strings.Join(now.Object.GetFinalizers(), ", ")))
		}
		return progress, false
	})
}
