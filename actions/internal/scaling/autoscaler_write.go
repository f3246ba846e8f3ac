package scaling

import (
	"context"
	"fmt"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// checkAutoscalerUnchanged refuses if the autoscaler's spec is no longer the one seen, and shows the difference.
func checkAutoscalerUnchanged(s *actions.SeenAutoscaler, target actions.Target, live *autoscalingv2.HorizontalPodAutoscaler) error {
	now := hpa.Summarize(live.Spec)
	if s == nil || s.Digest == now.Digest {
		return nil
	}
	var changes []string
	for _, edit := range s.EditsTo(now) {
		changes = append(changes, edit.Field+" "+edit.From+" → "+edit.To)
	}
	if len(changes) == 0 {
		changes = []string{"a detail of its metrics or behavior"}
	}
	return &actions.Refusal{
		Reason: actions.Conflict,
		Cause:  fmt.Sprintf("Autoscaler “%s” was changed in the meantime: %s.", live.Name, strings.Join(changes, "; ")),
		Next:   "Nothing was written. Look at the present values and choose again.",
		Offers: []actions.Offer{actions.EditBoundsOffer(target)},
	}
}

// autoscalerEdit makes a new spec of the live autoscaler, or refuses.
type autoscalerEdit func(actions.Target, *autoscalingv2.HorizontalPodAutoscaler) (autoscalingv2.HorizontalPodAutoscalerSpec, error)

func autoscalerPermission(name string) []actions.Permission {
	return []actions.Permission{{
		Verb: "update", Group: autoscalingv2.GroupName, Resource: actions.KindAutoscaler.Resource().Resource, Name: name,
	}}
}

func rewriteAutoscaler(ctx context.Context, c *kube.Client, target actions.Target, edit autoscalerEdit) (actions.Receipt, error) {
	live, err := updateAutoscaler(ctx, c, target, edit)
	if err != nil {
		return actions.Receipt{}, err
	}
	return actions.Receipt{Generation: live.Generation}, nil
}

// updateAutoscaler writes the spec that edit makes, on condition that it saw the stored version.
func updateAutoscaler(
	ctx context.Context, c *kube.Client, target actions.Target, edit autoscalerEdit, dryRun ...string,
) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	updated := new(autoscalingv2.HorizontalPodAutoscaler)
	return updated, kube.RetryOnConflict(ctx, func() error {
		live, target, err := c.GetAutoscaler(ctx, target)
		if err != nil {
			return err
		}
		live.Spec, err = edit(target, live)
		if err != nil {
			return err
		}
		return kube.SendOnce(c.API.AutoscalingV2().RESTClient().Put()).
			Namespace(target.Namespace).Resource(actions.KindAutoscaler.Resource().Resource).Name(target.Name).
			VersionedParams(&metav1.UpdateOptions{FieldManager: kube.FieldManager, DryRun: dryRun}, scheme.ParameterCodec).
			Body(live).Do(ctx).Into(updated)
	})
}

// forcedScaling says what the new bounds alone will do to the workload.
func forcedScaling(live *autoscalingv2.HorizontalPodAutoscaler, next hpa.Summary) []string {
	ref := live.Spec.ScaleTargetRef
	if hpa.SwitchedOff(live) {
		return []string{fmt.Sprintf("%s “%s” is at 0, so the autoscaler is off until someone scales it up.", ref.Kind, ref.Name)}
	}
	now := live.Status.CurrentReplicas
	if forced := min(max(now, next.Min), next.Max); now > 0 && forced != now {
		return []string{fmt.Sprintf("The autoscaler will take %s “%s” from %d to %d replicas.", ref.Kind, ref.Name, now, forced)}
	}
	return nil
}

// specDrift is how an autoscaler's spec has moved since a write.
type specDrift struct {
	// changed names the fields of the spec that are no longer as written.
	changed []string
	// undone is set if a value from before the write is back, and overwritten if no value of the write is left.
	undone, overwritten bool
}

// followAutoscaler follows a write to an autoscaler's spec. Compare sets the present spec against that write.
func followAutoscaler(
	ctx context.Context, watcher *follow.Watcher, watch actions.Watch, report func(actions.Progress), compare func(hpa.Summary) specDrift,
) error {
	scope := follow.Scope{Target: watch.Plan.Change.Target, Lingers: true}
	return watcher.Until(ctx, watch, scope, report, func(s follow.Snapshot) (actions.Progress, bool) {
		live := s.Autoscaler
		if live == nil {
			return actions.Progress{State: actions.Deleted, Summary: "the autoscaler was deleted", Overwritten: true}, true
		}
		now := hpa.Summarize(live.Spec)
		drift := compare(now)
		var managers []metav1.ManagedFieldsEntry
		for _, field := range drift.changed {
			managers = append(managers, owners.Managers(live, "spec", kube.SpecKey(scope.Target.Kind, field))...)
		}
		who := "someone"
		if len(managers) > 0 {
			managers, who = managers[:1], owners.DescribeManager(managers[0].Manager)
		}
		own := ownership.ByDeckhand(managers, *watch.Plan)
		var progress actions.Progress
		switch inForce := len(drift.changed) == 0; {
		case s.Last.State == actions.Done && (inForce || own):
			progress = s.Last // A later change of Deckhand's own has its own report.
		case inForce && scope.Target.Kind == actions.KindScaledObject:
			progress = scaledProgress(ctx, watcher.Client, kube.ScaledObjectIn(s.Object))
		case inForce:
			progress = boundsProgress(live, now)
		case drift.undone && !own:
			progress = actions.Progress{State: actions.PutBack, Summary: fmt.Sprintf("put back to %s by %s", now.Bounds(), who)}
		default:
			progress = actions.Progress{State: actions.Replaced, Summary: fmt.Sprintf("changed by %s, now %s", who, now.Bounds())}
		}
		progress.Overwritten = drift.overwritten
		return progress, drift.overwritten
	})
}

func boundsProgress(live *autoscalingv2.HorizontalPodAutoscaler, now hpa.Summary) actions.Progress {
	progress := actions.Progress{State: actions.Done, Summary: now.Bounds()}
	// The count is zero also before the autoscaler's first look at its workload.
	replicas := live.Status.CurrentReplicas
	forced := min(max(replicas, now.Min), now.Max)
	if replicas == 0 || replicas == forced {
		if hpa.SwitchedOff(live) {
			progress.Notes = []string{"The workload is at 0, so the autoscaler is off until someone scales it up."}
		}
		return progress
	}
	progress.State = actions.Working
	progress.Summary += fmt.Sprintf("; scaling from %d to %d", replicas, forced)
	if able := hpa.Condition(live, autoscalingv2.AbleToScale); able.Status == corev1.ConditionFalse {
		progress.State, progress.Cause = actions.Stalled, phrase.WithDetail("The autoscaler cannot scale its workload", able.Message)
	}
	return progress
}
