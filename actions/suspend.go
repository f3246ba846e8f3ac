package actions

import (
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/jobs"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

func init() { register[Suspend]() }

const unreadableSchedule = "I cannot read its schedule or its time zone"

// Suspend keeps a CronJob from starting Jobs, or lets it again.
type Suspend struct {
	Suspended bool `json:"suspended"`
}

func (Suspend) name() string    { return "suspend" }
func (Suspend) rights() []Right { return []Right{rightSuspend} }

func (s Suspend) words() (verb, state string) {
	if s.Suspended {
		return "Suspend", "suspended"
	}
	return "Resume", "resumed"
}

func (s Suspend) offer(target Target) Offer {
	verb, _ := s.words()
	return Offer{Label: verb, Change: Change{Target: target, Action: s}}
}

func (s Suspend) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	cronJob, err := getCronJob(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	target, now := targetOf(c, KindCronJob, cronJob), time.Now()
	verb, _ := s.words()
	plan := Plan{
		Change: Change{Target: target, Action: s}, Verb: verb, Right: rightSuspend,
		Needs: []Permission{{Verb: "patch", Group: batchv1.GroupName, Resource: "cronjobs", Name: target.Name}},
	}
	switch suspended, next := isSuspended(cronJob), jobs.Next(cronJob, now); {
	case suspended && s.Suspended:
		plan.Settled = "already suspended"
		return plan, nil
	case !suspended && !s.Suspended:
		plan.Settled = "not suspended"
		return plan, nil
	case s.Suspended:
		plan.Effects = []string{"No Job starts until it is resumed. One that is running goes on."}
		plan.Effects = append(plan.Effects, missedRunNotes(cronJob, now)...)
	case !jobs.Readable(cronJob):
		plan.Confirm = true
		plan.Warnings = []string{unreadableSchedule + ", so I cannot tell whether it missed a run. " + catchUpRule(cronJob)}
	case jobs.CatchesUp(cronJob, now):
		when := "at once"
		if cronJob.Spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && len(cronJob.Status.Active) > 0 {
			when = "as soon as the running Job has ended"
		}
		plan.Confirm = true
		plan.Warnings = []string{fmt.Sprintf("It missed the run of %s, so one run starts %s.", clockTime(jobs.Missed(cronJob, now)), when)}
	case !next.IsZero():
		plan.Effects = []string{"Nothing starts now. The next run is on " + clockTime(next) + "."}
	}
	plan.Authorship = s.authorship(cronJob)
	plan.Inverse = &Change{Target: target, Action: Suspend{Suspended: !s.Suspended}}
	return plan, nil
}

// missedRunNotes say which run a CronJob that is suspended at that time misses first, and what becomes of it.
func missedRunNotes(cronJob *batchv1.CronJob, suspended time.Time) []string {
	if !jobs.Readable(cronJob) {
		return []string{unreadableSchedule + ", so I cannot tell when it misses a run. " + catchUpRule(cronJob)}
	}
	next := jobs.Next(cronJob, suspended)
	if next.IsZero() {
		return nil
	}
	return []string{"If it is still suspended on " + clockTime(next) + ", it misses a run. " + catchUpRule(cronJob)}
}

func catchUpRule(cronJob *batchv1.CronJob) string {
	const rule = "A missed run starts at once on resuming"
	if seconds := cronJob.Spec.StartingDeadlineSeconds; seconds != nil {
		return fmt.Sprintf("%s, unless it is more than %d s late.", rule, *seconds)
	}
	return rule + "."
}

func (s Suspend) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	target := plan.Change.Target
	return Receipt{}, retryOnConflict(ctx, func() error {
		cronJob, err := getCronJob(ctx, c, target)
		if err != nil {
			return err
		}
		if _, state := s.words(); isSuspended(cronJob) == s.Suspended {
			return forestalled(state, target)
		}
		return patchSwitch(ctx, c.client.BatchV1().RESTClient(), target, cronJob.ResourceVersion, "suspend", s.Suspended)
	})
}

func (s Suspend) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	cronJob, err := getCronJob(ctx, c, plan.Change.Target)
	return Receipt{}, err == nil && isSuspended(cronJob) == s.Suspended && !s.authorship(cronJob).ByHand, err
}

func (s Suspend) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	target, opposite := watch.Plan.Change.Target, Suspend{Suspended: !s.Suspended}
	return watchUntil(ctx, c, watch, watched{target: target, lingers: true}, report, func(now snapshot) (Progress, bool) {
		cronJob, exists := now.object.(*batchv1.CronJob)
		switch _, undone := opposite.words(); {
		case !exists:
			return workloadDeleted(target), true
		case isSuspended(cronJob) != s.Suspended:
			return undoneBy(owners.Holders(cronJob, "spec", "suspend"), undone), true
		case s.Suspended:
			notes := missedRunNotes(cronJob, watch.Receipt.At)
			return Progress{State: Done, Summary: "suspended", Notes: notes, Offers: []Offer{opposite.offer(target)}}, false
		}
		// Nobody reads the plan of a timed revert, and it may have started a run.
		return Progress{State: Done, Summary: "back on its schedule", Notes: watch.Plan.Warnings}, false
	})
}

// undoneBy is the report on a CronJob that is in the other state again. A person who did that has had the next word.
func undoneBy(holders []metav1.ManagedFieldsEntry, state string) Progress {
	if i := slices.IndexFunc(holders, owners.IsAutomaton); i >= 0 {
		return Progress{State: PutBack, Summary: state + " again by " + owners.DescribeManager(holders[i].Manager), Overwritten: true}
	}
	return Progress{State: Replaced, Summary: state + " since", Overwritten: true}
}
