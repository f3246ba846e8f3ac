package cronjobs

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// SuspendHandler carries out [actions.Suspend].
type SuspendHandler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan says which run will be missed, or which starts at once on resuming.
func (h SuspendHandler) Plan(ctx context.Context, s actions.Suspend, target actions.Target) (actions.Plan, error) {
	cronJob, err := h.Client.GetCronJob(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	target, now := h.Client.TargetOf(actions.KindCronJob, cronJob), time.Now()
	verb, _ := s.Words()
	plan := actions.Plan{
		Change: actions.Change{Target: target, Action: s}, Verb: verb, Right: actions.RightSuspend,
		Needs: []actions.Permission{{Verb: "patch", Group: batchv1.GroupName, Resource: "cronjobs", Name: target.Name}},
	}
	switch suspended, next := jobs.IsSuspended(cronJob), jobs.Next(cronJob, now); {
	case suspended && s.Suspended:
		plan.NoOp, plan.Found = true, "already suspended"
		return plan, nil
	case !suspended && !s.Suspended:
		plan.NoOp, plan.Found = true, "not suspended"
		return plan, nil
	case s.Suspended:
		plan.Effects = []string{"No Job starts until it is resumed. One that is running goes on."}
		plan.Effects = append(plan.Effects, missedRunNotes(cronJob, now)...)
	case !jobs.Readable(cronJob):
		plan.Confirm = true
		plan.Warnings = []string{jobs.UnreadableSchedule + ", so I cannot tell whether it missed a run. " + catchUpRule(cronJob)}
	case jobs.CatchesUp(cronJob, now):
		when := "at once"
		if cronJob.Spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && len(cronJob.Status.Active) > 0 {
			when = "as soon as the running Job has ended"
		}
		plan.Confirm = true
		plan.Warnings = []string{fmt.Sprintf("It missed the run of %s, so one run starts %s.", phrase.ClockTime(jobs.Missed(cronJob, now)), when)}
	case !next.IsZero():
		plan.Effects = []string{"Nothing starts now. The next run is on " + phrase.ClockTime(next) + "."}
	}
	plan.Authorship = ownership.AuthorshipOf(cronJob, actions.KindCronJob, s)
	plan.Inverse = &actions.Change{Target: target, Action: actions.Suspend{Suspended: !s.Suspended}}
	return plan, nil
}

// missedRunNotes say which run a CronJob that is suspended at that time misses first, and what becomes of it.
func missedRunNotes(cronJob *batchv1.CronJob, suspended time.Time) []string {
	if !jobs.Readable(cronJob) {
		return []string{jobs.UnreadableSchedule + ", so I cannot tell when it misses a run. " + catchUpRule(cronJob)}
	}
	next := jobs.Next(cronJob, suspended)
	if next.IsZero() {
		return nil
	}
	return []string{"If it is still suspended on " + phrase.ClockTime(next) + ", it misses a run. " + catchUpRule(cronJob)}
}

func catchUpRule(cronJob *batchv1.CronJob) string {
	const rule = "A missed run starts at once on resuming"
	if seconds := cronJob.Spec.StartingDeadlineSeconds; seconds != nil {
		return fmt.Sprintf("%s, unless it is more than %d s late.", rule, *seconds)
	}
	return rule + "."
}

// Apply sets spec.suspend, and refuses if someone else has done so since the plan.
func (h SuspendHandler) Apply(
	ctx context.Context, s actions.Suspend, plan actions.Plan, _ func(actions.Progress),
) (actions.Receipt, error) {
	target := plan.Change.Target
	return actions.Receipt{}, kube.RetryOnConflict(ctx, func() error {
		cronJob, err := h.Client.GetCronJob(ctx, target)
		if err != nil {
			return err
		}
		if _, state := s.Words(); jobs.IsSuspended(cronJob) == s.Suspended {
			return kube.RefuseAlreadyDone(state, target)
		}
		return kube.PatchSwitch(ctx, h.Client.API.BatchV1().RESTClient(), target, cronJob.ResourceVersion, "suspend", s.Suspended)
	})
}

// Landed reports whether spec.suspend is as wanted, unless a person set it.
func (h SuspendHandler) Landed(ctx context.Context, s actions.Suspend, plan actions.Plan) (actions.Receipt, bool, error) {
	cronJob, err := h.Client.GetCronJob(ctx, plan.Change.Target)
	return actions.Receipt{}, err == nil && jobs.IsSuspended(cronJob) == s.Suspended &&
		!ownership.AuthorshipOf(cronJob, actions.KindCronJob, s).ByHand, err
}

// Follow reports the CronJob's state, and who changes it again.
func (h SuspendHandler) Follow(ctx context.Context, s actions.Suspend, watch actions.Watch, report func(actions.Progress)) error {
	target, opposite := watch.Plan.Change.Target, actions.Suspend{Suspended: !s.Suspended}
	scope := follow.Scope{Target: target, Lingers: true}
	return h.Watcher.Until(ctx, watch, scope, report, func(now follow.Snapshot) (actions.Progress, bool) {
		cronJob, exists := now.Object.(*batchv1.CronJob)
		switch _, undone := opposite.Words(); {
		case !exists:
			return follow.TargetDeleted(target), true
		case jobs.IsSuspended(cronJob) != s.Suspended:
			return undoneBy(owners.Managers(cronJob, "spec", "suspend"), undone), true
		case s.Suspended:
			notes := missedRunNotes(cronJob, watch.Receipt.At)
			return actions.Progress{State: actions.Done, Summary: "suspended", Notes: notes, Offers: []actions.Offer{opposite.Offer(target)}}, false
		}
		// Nobody reads the plan of a timed revert, and it may have started a run.
		return actions.Progress{State: actions.Done, Summary: "back on its schedule", Notes: watch.Plan.AllWarnings()}, false
	})
}

// undoneBy is the report on a CronJob that is in the other state again. A person who did that has had the next word.
func undoneBy(managers []metav1.ManagedFieldsEntry, state string) actions.Progress {
	if i := slices.IndexFunc(managers, owners.IsAutomaton); i >= 0 {
		return actions.Progress{
			State: actions.PutBack, Summary: state + " again by " + owners.DescribeManager(managers[i].Manager), Overwritten: true,
		}
	}
	return actions.Progress{State: actions.Replaced, Summary: state + " since", Overwritten: true}
}
