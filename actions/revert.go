package actions

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/owners"
)

type revertKey struct{}

// wantsAdvice reports whether a person will read the plan that is being made. A revert is promised, so it does without the reads that
// only lead to warnings, and cannot fail on them.
func wantsAdvice(ctx context.Context) bool { return ctx.Value(revertKey{}) == nil }

// PlanRevert is Plan for the inverse of a timed change that was written at the given time. It leaves out the fields whose timed value a
// deploy has declared since. If that is all of them, the plan's Authorship names the tool, and it must not be applied.
func (c *Cluster) PlanRevert(ctx context.Context, inverse Change, written time.Time) (Plan, error) {
	ctx = context.WithValue(ctx, revertKey{}, true)
	plan, err := c.Plan(ctx, inverse)
	if err != nil || len(fieldsWritten(plan)) == 0 {
		return plan, err
	}
	object, err := getObject(ctx, c, plan.Change.Target)
	if err != nil {
		return Plan{}, explain(err, plan.Change.Target)
	}
	fields := plan.Change.Fields()
	declared, tool := declaredSince(object, plan.Change.Target.Kind, fields, func(field Field) Values { return field.From }, written)
	rest := inverse.Without(declared)
	switch {
	case len(declared) == 0:
	case len(declared) == len(fields) || rest == nil:
		plan.Authorship.DeployedBy = tool
	default:
		plan, err = c.Plan(ctx, *rest)
		plan.Skipped = "The values that " + tool + " has deployed since stay as they are."
	}
	return plan, err
}

// declaredSince returns those of the fields whose timed value a deploy has declared since it was written, and the tool that did.
func declaredSince(
	object metav1.Object, kind Kind, fields Fields, timed func(Field) Values, written time.Time,
) (declared Fields, tool string) {
	if kind.Custom() {
		return nil, "" // It may keep its count in any field.
	}
	for _, field := range fields {
		if by := owners.DeployedBy(object, specKey(kind, string(field.Path)), timed(field)[""], written); by != "" {
			declared, tool = append(declared, field), by
		}
	}
	return declared, tool
}

// deployWatch tells the follower of a timed change when a deploy has declared all that it set.
type deployWatch struct {
	// version is that of the object for which tool was found.
	version, tool string
}

func (d *deployWatch) deployedBy(object metav1.Object, watch Watch) string {
	if object.GetResourceVersion() != d.version {
		change := watch.Plan.Change
		fields := change.Fields()
		declared, tool := declaredSince(object, change.Target.Kind, fields, func(field Field) Values { return field.To }, watch.Receipt.At)
		if d.version, d.tool = object.GetResourceVersion(), ""; len(declared) == len(fields) {
			d.tool = tool
		}
	}
	return d.tool
}
