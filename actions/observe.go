package actions

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

func init() { register[Observe]() }

// Observe follows a workload's present rollout, whoever began it. It writes nothing.
type Observe struct{}

func (Observe) name() string    { return "observe" }
func (Observe) rights() []Right { return []Right{RightView} }

func (o Observe) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	w, err := getWorkload(ctx, c, orItsRollout(ctx, c, target))
	if err != nil {
		return Plan{}, err
	}
	return Plan{Change: Change{Target: w.target, Action: o}, Verb: "Follow", Right: RightView}, nil
}

// apply notes which rollout is meant.
func (o Observe) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	receipt, _, err := o.landed(ctx, c, plan)
	return receipt, err
}

func (Observe) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return readBack(ctx, c, plan.Change.Target, func(*workload) bool { return true })
}

// fateJudge keeps a rollout that is done under watch for as long as it is the present one. With no write, there is nothing to undo.
func (Observe) fateJudge(_ context.Context, _ *Cluster, watch Watch) fateJudge {
	return func(w *workload) (fate, []metav1.ManagedFieldsEntry) {
		if podspec.Digest(w.template) == watch.Receipt.Template {
			return stands, nil
		}
		return movedOn, nil
	}
}

func (Observe) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	return followRollout(ctx, c, watch, report, func(*workload) bool { return true })
}
