package actions

import "context"

func init() { register[Observe]() }

// Observe follows a workload's present rollout, whoever began it. It writes nothing.
type Observe struct{}

func (Observe) name() string    { return "observe" }
func (Observe) rights() []Right { return []Right{RightView} }

func (o Observe) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	w, err := c.getWorkload(ctx, target)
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
	return c.readBack(ctx, plan.Change.Target, func(*workload) bool { return true })
}

func (Observe) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	return c.followRollout(ctx, watch, report, func(*workload) bool { return true })
}
