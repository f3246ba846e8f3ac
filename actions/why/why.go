package why

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// largeWorkload is the count of replicas above which diagnoses take turns.
const largeWorkload = 500

// Diagnoser diagnoses the objects of one cluster. It is safe for concurrent use.
type Diagnoser struct {
	// Memory is told of each diagnosis. Set it before the first.
	Memory Memory

	client *kube.Client
	// large has one slot, since the diagnosis of a large workload has all of its pods in memory.
	large *semaphore.Weighted
}

// New returns a Diagnoser that reads through the client. It does no I/O.
func New(client *kube.Client) *Diagnoser {
	return &Diagnoser{Memory: noMemory{}, client: client, large: semaphore.NewWeighted(1)}
}

// Diagnose says why a workload, a pod, a Job, a CronJob, a Service, a claim or an object of a listed kind is unwell. Given an autoscaler,
// it diagnoses what that scales.
func (dr *Diagnoser) Diagnose(ctx context.Context, target actions.Target) (health.Diagnosis, error) {
	began := time.Now()
	diagnosis, err := dr.diagnose(ctx, target)
	switch {
	case err != nil, target.Kind == actions.KindPod, target.Kind.Can(actions.RoutesTraffic), target.Kind.Can(actions.HoldsData):
	case diagnosis.Workload != nil:
		dr.Memory.Store(*diagnosis.Workload, diagnosis.Verdict, began)
	default:
		dr.Memory.Store(target, diagnosis.Verdict, began)
	}
	return diagnosis, err
}

func (dr *Diagnoser) diagnose(ctx context.Context, target actions.Target) (health.Diagnosis, error) {
	if target.Kind.Can(actions.HasBounds) {
		autoscaler, err := inspect.Autoscaler(ctx, dr.client, target)
		if err != nil {
			return health.Diagnosis{}, err
		}
		if target = autoscaler.Workload; target.Kind.Can(actions.HasBounds) {
			return health.Diagnosis{
				Verdict:  health.Verdict{Level: health.Broken, Code: health.AutoscalerFailing},
				Cause:    fmt.Sprintf("It scales nothing: its scaleTargetRef names %s, which is an autoscaler and not a workload.", target),
				Evidence: []string{"Correct its scaleTargetRef where it is declared."},
			}, nil
		}
	}
	return kube.Read(dr.client, target, func() (health.Diagnosis, error) {
		switch {
		case target.Kind == actions.KindPod:
			return whyPod(ctx, dr.client, target)
		case target.Kind.Can(actions.Scheduled):
			return dr.whyCronJob(ctx, target)
		case target.Kind.Can(actions.RunsToEnd):
			return whyJob(ctx, dr.client, target)
		case target.Kind.Can(actions.RoutesTraffic):
			return whyService(ctx, dr.client, target)
		case target.Kind.Can(actions.HoldsData):
			return whyClaim(ctx, dr.client, target)
		case target.Kind.Custom():
			return dr.whyCustom(ctx, target)
		}
		return dr.diagnoseWorkload(ctx, target)
	})
}

func (dr *Diagnoser) diagnoseWorkload(ctx context.Context, target actions.Target) (diagnosis health.Diagnosis, err error) {
	err = dr.withSnapshot(ctx, target, func(s follow.Snapshot) { diagnosis = dr.whyWorkload(ctx, s) })
	return diagnosis, err
}

// withSnapshot reads a workload with its pods, and passes them to use.
func (dr *Diagnoser) withSnapshot(ctx context.Context, target actions.Target, use func(follow.Snapshot)) error {
	w, err := dr.client.GetWorkload(ctx, target)
	if err != nil {
		return err
	}
	if w.Replicas > largeWorkload {
		if err := dr.large.Acquire(ctx, 1); err != nil {
			return err
		}
		defer dr.large.Release(1)
	}
	s, err := follow.Survey(ctx, dr.client, w)
	if err == nil {
		use(s)
	}
	return err
}
