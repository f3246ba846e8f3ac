package operate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Cluster plans, applies and follows changes in one Kubernetes cluster. It is safe for concurrent use.
type Cluster struct {
	client   *kube.Client
	handlers handlerTable
}

// New returns a Cluster that works through the client. It does no I/O.
func New(client *kube.Client) *Cluster {
	return &Cluster{client: client, handlers: newHandlers(client)}
}

// Plan reads the live target and says what the change would do. It writes nothing. The plan's
// target can differ from the one given: restarting a pod rolls its workload.
func (c *Cluster) Plan(ctx context.Context, change actions.Change) (actions.Plan, error) {
	if err := c.client.CheckCluster(change.Target); err != nil {
		return actions.Plan{}, err
	}
	if change.Action == nil {
		return actions.Plan{}, &actions.Refusal{Reason: actions.Invalid, Cause: "The change has no action.", Next: "Say what to do."}
	}
	change.Target.Cluster = c.client.Name
	ctx = kube.WithFirstRead(ctx)
	if err := checkKind(ctx, c.client, change); err != nil {
		return actions.Plan{}, kube.Explain(err, change.Target)
	}
	plan, err := c.handlers.of(change).plan(ctx, change.Action, change.Target)
	if err == nil {
		err = ownership.AddTo(ctx, c.client, &plan)
	}
	if err != nil {
		return actions.Plan{}, explainWrite(ctx, c.client, err, change)
	}
	return plan, nil
}

// PlanTemporary is Plan for a change that will be put back later. It refuses one that cannot be,
// and warns of what putting it back will cost.
//
// Owed are the inverses of the temporary changes in force, newest first. The way back is checked as
// [actions.Stack] would join it to them; the plan's inverse is still the change's own.
func (c *Cluster) PlanTemporary(ctx context.Context, change actions.Change, owed ...actions.Change) (actions.Plan, error) {
	plan, err := c.Plan(ctx, change)
	if err != nil || plan.NoOp {
		return plan, err
	}
	var back actions.Change
	if plan.Inverse != nil {
		back = *plan.Inverse
		for _, earlier := range owed {
			back, _ = actions.Stack(earlier, actions.Plan{Change: plan.Change, Inverse: &back})
		}
	}
	if err := c.handlers.of(plan.Change).checkRevert(ctx, &plan, back.Action); err != nil {
		return actions.Plan{}, kube.Explain(err, plan.Change.Target)
	}
	if plan.Inverse == nil {
		return actions.Plan{}, &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  "This change cannot be put back, so it cannot be temporary.",
			Next:   "Ask again without a duration.",
		}
	}
	return plan, nil
}

// Apply makes the planned write, if what the plan saw is unchanged. A change that writes in stages,
// such as a resize that restarts one pod after another, calls report on the way; report may be nil.
func (c *Cluster) Apply(ctx context.Context, plan actions.Plan, report func(actions.Progress)) (actions.Receipt, error) {
	if err := c.client.CheckCluster(plan.Change.Target); err != nil {
		return actions.Receipt{}, err
	}
	if report == nil {
		report = func(actions.Progress) {}
	}
	started := time.Now()
	if plan.NoOp {
		return actions.Receipt{At: started}, nil
	}
	receipt, err := c.handlers.of(plan.Change).apply(ctx, plan, report)
	receipt.At = started
	if err == nil {
		receipt.Warning = cmp.Or(ownership.ReleaseFieldOwnership(ctx, c.client, plan), receipt.Warning)
	}
	return receipt, explainWrite(ctx, c.client, err, plan.Change)
}

// Landed reads back whether the plan's write is in the cluster, for when Apply's answer was lost. If it is, Landed removes Deckhand from
// the object's field managers where Apply would have: see [actions.Owner.Conflicts].
func (c *Cluster) Landed(ctx context.Context, plan actions.Plan) (actions.Receipt, bool, error) {
	receipt, landed, err := c.handlers.of(plan.Change).landed(ctx, plan)
	if landed && err == nil {
		receipt.Warning = cmp.Or(ownership.ReleaseFieldOwnership(ctx, c.client, plan), receipt.Warning)
	}
	return receipt, landed, kube.Explain(err, plan.Change.Target)
}

// Follow calls report whenever the change's progress differs from the last report, and returns
// when there is no more to say. Unless ctx ends first, the last report is never Working. Follow is
// driven by watches, and outlasts an API server that is away for a while.
//
// A watch that lingers at all does so for at least one interval of each owner that may undo the change.
func (c *Cluster) Follow(ctx context.Context, watch actions.Watch, report func(actions.Progress)) error {
	watch.Linger = ownership.LingerFor(watch)
	err := c.handlers.of(watch.Plan.Change).follow(ctx, watch, func(progress actions.Progress) {
		if warning := watch.Receipt.Warning; warning != "" && !slices.Contains(progress.Notes, warning) {
			progress.Notes = append(slices.Clip(progress.Notes), warning)
		}
		report(progress)
	})
	return kube.Explain(err, watch.Plan.Change.Target)
}
