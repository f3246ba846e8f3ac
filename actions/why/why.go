package why

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// largeWorkload is the count of replicas above which diagnoses take turns.
const largeWorkload = 500

// Diagnoser diagnoses the objects of one cluster. It is safe for concurrent use.
type Diagnoser struct {
	client *kube.Client
	// large has one slot, since the diagnosis of a large workload has all of its pods in memory.
	large *semaphore.Weighted
}

// New returns a Diagnoser that reads through the client. It does no I/O.
func New(client *kube.Client) *Diagnoser {
	return &Diagnoser{client: client, large: semaphore.NewWeighted(1)}
}

// Diagnose says why a workload, a pod, a Job or a CronJob is unwell. Given an autoscaler, it diagnoses what that scales.
func (d *Diagnoser) Diagnose(ctx context.Context, target actions.Target) (actions.Diagnosis, error) {
	if target.Kind.Can(actions.HasBounds) {
		autoscaler, err := inspect.Autoscaler(ctx, d.client, target)
		if err != nil {
			return actions.Diagnosis{}, err
		}
		if target = autoscaler.Workload; target.Kind.Can(actions.HasBounds) {
			return actions.Diagnosis{
				Cause:    fmt.Sprintf("It scales nothing: its scaleTargetRef names %s, which is an autoscaler and not a workload.", target),
				Evidence: []string{"Correct its scaleTargetRef where it is declared."},
			}, nil
		}
	}
	return kube.Read(d.client, target, func() (actions.Diagnosis, error) {
		switch {
		case target.Kind == actions.KindPod:
			return whyPod(ctx, d.client, target)
		case target.Kind.Can(actions.Scheduled):
			return whyCronJob(ctx, d.client, target)
		case target.Kind.Can(actions.RunsToEnd):
			return whyJob(ctx, d.client, target)
		}
		return d.diagnoseWorkload(ctx, target)
	})
}

func (d *Diagnoser) diagnoseWorkload(ctx context.Context, target actions.Target) (actions.Diagnosis, error) {
	w, err := d.client.GetWorkload(ctx, target)
	if err != nil {
		return actions.Diagnosis{}, err
	}
	if w.Replicas > largeWorkload {
		if err := d.large.Acquire(ctx, 1); err != nil {
			return actions.Diagnosis{}, err
		}
		defer d.large.Release(1)
	}
	s, err := follow.Survey(ctx, d.client, w)
	if err != nil {
		return actions.Diagnosis{}, err
	}
	return whyWorkload(ctx, d.client, s), nil
}
