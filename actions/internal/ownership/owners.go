package ownership

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

const (
	// assumedInterval stands in for one that could not be read. It is what Flux's bootstrap sets.
	assumedInterval = 10 * time.Minute
	// passAllowance is how long an owner may take over one pass.
	passAllowance = time.Minute
)

// AddTo adds to a plan who else sets the fields that it writes, what they will do, and the hold that would stop them.
func AddTo(ctx context.Context, c *kube.Client, plan *actions.Plan) error {
	fields := FieldsWritten(*plan)
	if len(fields) == 0 {
		return nil
	}
	object, err := c.PlannedObject(ctx, plan.Change.Target)
	if err != nil {
		return err
	}
	deletes := slices.ContainsFunc(plan.Needs, func(need actions.Permission) bool { return need.Verb == "delete" })
	var rivals []owners.Owner
	contestedBefore, pausesKEDA := plan.Contested, plan.Hold != nil
	canHold := func(owner owners.Owner) bool {
		// A switch that is not on the object takes no right to write that.
		return CanHold(c, owner) && (owner.Switch != "" || !plan.Change.Target.Kind.Custom())
	}
	for _, owner := range OwnersOf(ctx, c, object, fields) {
		if owner.Claim == owners.Unmanaged && (contestedBefore || pausesKEDA) {
			continue // Under an autoscaler, manifests leave the count out.
		}
		undoes, held := owner.Stance.Undoes(), owner.Stance == owners.Held
		told := actions.Owner{Name: NameOf(owner), Undoes: undoes, Held: held, Interval: owner.Interval, Conflicts: owner.Conflicts && !deletes}
		switch {
		case owner.Claim == owners.None:
			// It has nothing to say about these fields, as long as Deckhand releases them.
		case deletes && (undoes || held || owner.Stance == owners.HeldByOthers):
			// A hold on an object goes with it.
			plan.Warnings, plan.Contested = append(plan.Warnings, NameOf(owner)+" appears to manage it, and may create it again."), true
			plan.Owners = append(plan.Owners, actions.Owner{Name: told.Name, Undoes: true, Interval: owner.Interval})
			continue
		case undoes:
			told.Note, plan.Contested = ownerWarning(owner, plan.Change.Target), true
		default:
			told.Note = ownerNote(owner, plan.Change.Target)
		}
		if rollback, ok := plan.Change.Action.(actions.Rollback); ok && owner.ClientSide {
			warnOfLeftovers(ctx, c, rollback, plan, told.Name)
		}
		if undoes || held {
			rivals, told.Unstopped = append(rivals, owner), pausesKEDA && !canHold(owner)
		}
		if undoes && (pausesKEDA || !contestedBefore) && !owner.Tool.Resource().Empty() && !c.Uses(IntegrationOf(owner.Tool)) {
			told.HoldTakes = IntegrationOf(owner.Tool)
		}
		plan.Owners = append(plan.Owners, told)
	}
	// Holds are offered only where together they make the change stick. KEDA's is offered in any case, since no count lasts without it.
	stoppable := slices.DeleteFunc(slices.Clone(rivals), func(owner owners.Owner) bool { return !canHold(owner) })
	if pausesKEDA || !contestedBefore && len(stoppable) == len(rivals) {
		for _, owner := range stoppable {
			addHold(plan, actions.Change{Target: plan.Change.Target, Action: HoldOn(owner)})
		}
	}
	if scale, _ := plan.Change.Action.(actions.Scale); scale.Park && plan.Authorship.Unknown && plan.Hold == nil && !plan.Contested {
		plan.HoldInDoubt = holdInDoubt(ctx, c, plan.Change.Target, object)
	}
	pointToPrincipal(ctx, c, plan, object)
	return checkFieldRelease(ctx, c, plan, object)
}

// OwnersOf returns the owners of an object, each with what it does about those fields. It reads their settings where it may.
func OwnersOf(ctx context.Context, c *kube.Client, object owners.Subject, fields []owners.Field) []owners.Owner {
	return owners.Of(object, fields, func(tool owners.Tool, ref types.NamespacedName) (config owners.Config) {
		ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
		defer cancel()
		// An owner that cannot be read is expected to do its worst.
		if tool != owners.Application {
			config.Object, _ = GetOwner(ctx, c, tool, ref)
		} else if app, err := c.FindApplication(ctx, ref); err == nil {
			config.Object = app.Unstructured
			config.Project, _ = app.Project(ctx)
			if app.Site != c {
				config.Cluster = app.Site.Name
			}
		}
		return config
	})
}

// GetOwner reads a Kustomization, a HelmRelease, or an Application that deploys to this cluster from whichever has it.
func GetOwner(ctx context.Context, c *kube.Client, tool owners.Tool, ref types.NamespacedName) (*unstructured.Unstructured, error) {
	if tool == owners.Application {
		app, err := c.FindApplication(ctx, ref)
		return app.Unstructured, err
	}
	client, err := c.CustomResource(ctx, IntegrationOf(tool), tool.Resource())
	if err != nil {
		return nil, err
	}
	return client.Namespace(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
}

// IntegrationOf returns the integration that it takes to read a tool's settings, or to hold it off.
func IntegrationOf(tool owners.Tool) actions.Integration {
	if tool == owners.Application {
		return actions.IntegrationArgoCD
	}
	return actions.IntegrationFlux
}

// LingerFor stretches a watch over a whole interval of each owner that is expected to undo the change.
func LingerFor(watch actions.Watch) time.Time {
	until := watch.Linger
	for _, owner := range watch.Plan.Owners {
		// Flux adds up to a tenth to each interval, at random.
		interval := cmp.Or(owner.Interval, assumedInterval)
		if end := watch.Receipt.At.Add(interval + interval/10 + passAllowance); owner.Undoes && !until.IsZero() && end.After(until) {
			until = end
		}
	}
	return until
}
