package why

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/conditions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// mostFailing is how many failing conditions are quoted.
const mostFailing = 3

// whyCustom diagnoses an operator's object by its pods and its conditions, or by its conditions alone if it has no pods.
func (dr *Diagnoser) whyCustom(ctx context.Context, target actions.Target) (health.Diagnosis, error) {
	d, err := dr.diagnoseWorkload(ctx, target)
	if !kube.IsGone(err, target) {
		return d, err
	}
	object, unread := dr.client.GetViewed(ctx, target)
	if kube.IsUnavailable(unread) {
		return d, err
	}
	if unread != nil {
		return d, unread
	}
	name, all := fmt.Sprintf("%s “%s”", target.Kind.Noun(), target.Name), conditions.Of(object)
	d = health.Diagnosis{Verdict: health.Verdict{Level: health.OK}, Cause: name + " reports nothing wrong."}
	if !slices.ContainsFunc(all, func(each conditions.Condition) bool { return each.Outcome != conditions.Neutral }) {
		d.Verdict = health.Verdict{Level: health.Unknown, Code: health.Unreadable}
		d.Cause = name + " has no condition that says whether it is well, so I cannot tell."
	}
	weighStatus(name, object, health.Broken, &d)
	return d, nil
}

// weighConditions adds what the operator's object says of itself: the workload, if it is one, or else what controls the workload.
func weighConditions(ctx context.Context, c *kube.Client, w *kube.Workload, d *health.Diagnosis) {
	target := w.Target
	if owner := metav1.GetControllerOf(w); owner != nil && !target.Kind.Custom() {
		target.Kind, target.Name, target.UID = actions.KindOf(owner.APIVersion, owner.Kind), owner.Name, owner.UID
	}
	if !target.Kind.Custom() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	name := fmt.Sprintf("%s “%s”", target.Kind.Noun(), target.Name)
	switch object, err := c.GetViewed(ctx, target); {
	case kube.IsUnavailable(err):
		d.Evidence = append(d.Evidence, "Not checked: the conditions of "+name+", as its kind is not in the chart value viewKinds.")
	case err != nil:
		d.Evidence = append(d.Evidence, notChecked("the conditions of "+name, err))
	default:
		weighStatus(name, object, health.Limited, d) // Its pods say whether it is broken.
	}
}

// weighStatus adds an object's conditions. One that fails has that level.
func weighStatus(name string, object *unstructured.Unstructured, failing health.Level, d *health.Diagnosis) {
	var others []string
	for i, condition := range conditions.Of(object) {
		switch {
		case condition.Outcome == conditions.Failing && i == 0:
			d.Weigh(health.Verdict{Level: failing, Code: health.FailingCondition, Since: condition.Since}, name+": "+condition.String())
		case condition.Outcome == conditions.Failing && i < mostFailing:
			d.Evidence = append(d.Evidence, condition.String())
		case condition.Outcome == conditions.Undecided && i == 0:
			finding := name + " has not settled. " + condition.String()
			if condition.Status != string(metav1.ConditionUnknown) {
				finding = name + " has a new spec, which its controller has yet to look at."
			}
			d.Weigh(health.Verdict{Level: health.Progressing, Code: health.Reconciling}, finding)
		default:
			others = append(others, condition.Brief())
		}
	}
	if len(others) > 0 {
		d.Evidence = append(d.Evidence, "Conditions of "+name+": "+phrase.ListSome(others)+".")
	}
	for _, field := range []struct{ key, label string }{{"phase", "Its phase"}, {"notAfter", "It expires"}} {
		if value, _, _ := unstructured.NestedString(object.Object, "status", field.key); value != "" {
			d.Evidence = append(d.Evidence, phrase.WithDetail(field.label, value))
		}
	}
}
