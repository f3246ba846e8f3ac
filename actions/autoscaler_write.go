package actions

import (
	"context"
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// autoscalerEdit makes a new spec of the live autoscaler, or refuses.
type autoscalerEdit func(Target, *autoscalingv2.HorizontalPodAutoscaler) (autoscalingv2.HorizontalPodAutoscalerSpec, error)

func autoscalerPermission(name string) []Permission {
	return []Permission{{Verb: "update", Group: autoscalingv2.GroupName, Resource: KindAutoscaler.Resource().Resource, Name: name}}
}

func rewriteAutoscaler(ctx context.Context, c *Cluster, target Target, edit autoscalerEdit) (Receipt, error) {
	live, err := updateAutoscaler(ctx, c, target, edit)
	if err != nil {
		return Receipt{}, err
	}
	return Receipt{Generation: live.Generation}, nil
}

// updateAutoscaler writes the spec that edit makes, on condition that it saw the stored version.
func updateAutoscaler(
	ctx context.Context, c *Cluster, target Target, edit autoscalerEdit, dryRun ...string,
) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	updated := new(autoscalingv2.HorizontalPodAutoscaler)
	return updated, retryOnConflict(ctx, func() error {
		live, target, err := getAutoscaler(ctx, c, target)
		if err != nil {
			return err
		}
		live.Spec, err = edit(target, live)
		if err != nil {
			return err
		}
		return sendOnce(c.client.AutoscalingV2().RESTClient().Put()).
			Namespace(target.Namespace).Resource(KindAutoscaler.Resource().Resource).Name(target.Name).
			VersionedParams(&metav1.UpdateOptions{FieldManager: fieldManager, DryRun: dryRun}, scheme.ParameterCodec).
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
func followAutoscaler(ctx context.Context, c *Cluster, watch Watch, report func(Progress), compare func(hpa.Summary) specDrift) error {
	what := watched{target: watch.Plan.Change.Target, lingers: true}
	return watchUntil(ctx, c, watch, what, report, func(s snapshot) (Progress, bool) {
		live := s.autoscaler
		if live == nil {
			return Progress{State: Deleted, Summary: "the autoscaler was deleted", Overwritten: true}, true
		}
		now := hpa.Summarize(live.Spec)
		drift := compare(now)
		var holders []metav1.ManagedFieldsEntry
		for _, field := range drift.changed {
			holders = append(holders, owners.Holders(live, "spec", specKey(what.target.Kind, field))...)
		}
		who := "someone"
		if len(holders) > 0 {
			holders, who = holders[:1], owners.DescribeManager(holders[0].Manager)
		}
		own := byDeckhand(holders, watch.Plan)
		var progress Progress
		switch inForce := len(drift.changed) == 0; {
		case s.last.State == Done && (inForce || own):
			progress = s.last // A later change of Deckhand's own has its own report.
		case inForce && what.target.Kind == KindScaledObject:
			progress = scaledProgress(ctx, c, scaledObjectIn(s.object))
		case inForce:
			progress = boundsProgress(live, now)
		case drift.undone && !own:
			progress = Progress{State: PutBack, Summary: fmt.Sprintf("put back to %s by %s", now.Bounds(), who)}
		default:
			progress = Progress{State: Replaced, Summary: fmt.Sprintf("changed by %s, now %s", who, now.Bounds())}
		}
		progress.Overwritten = drift.overwritten
		return progress, drift.overwritten
	})
}

func boundsProgress(live *autoscalingv2.HorizontalPodAutoscaler, now hpa.Summary) Progress {
	progress := Progress{State: Done, Summary: now.Bounds()}
	// The count is zero also before the autoscaler's first look at its workload.
	replicas := live.Status.CurrentReplicas
	forced := min(max(replicas, now.Min), now.Max)
	if replicas == 0 || replicas == forced {
		if hpa.SwitchedOff(live) {
			progress.Notes = []string{"The workload is at 0, so the autoscaler is off until someone scales it up."}
		}
		return progress
	}
	progress.State = Working
	progress.Summary += fmt.Sprintf("; scaling from %d to %d", replicas, forced)
	if able := hpa.Condition(live, autoscalingv2.AbleToScale); able.Status == corev1.ConditionFalse {
		progress.State, progress.Cause = Stalled, phrase.WithDetail("The autoscaler cannot scale its workload", able.Message)
	}
	return progress
}
