package actions

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

const (
	// ownerReadTimeout bounds the read of an owner's settings, which only sharpens a warning.
	ownerReadTimeout = 3 * time.Second
	// assumedInterval stands in for one that could not be read. It is what Flux's bootstrap sets.
	assumedInterval = 10 * time.Minute
	// passAllowance is how long an owner may take over one pass.
	passAllowance = time.Minute
)

// Owner is a tool or an operator that sets what a plan changes. The plan's warnings or effects say what it will do.
type Owner struct {
	// Name is as people know it: "Flux", or "Cache “main”".
	Name string `json:"name"`
	// Undoes is set if it should be expected to put the change back, and Held if it would but for a hold of Deckhand's.
	Undoes bool `json:"undoes,omitempty"`
	Held   bool `json:"held,omitempty"`
	// Interval is the longest that it takes to notice a change.
	Interval time.Duration `json:"interval,omitempty"`
	// Conflicts is set if its next deploy would fail on fields that Deckhand holds. [Cluster.Apply] then gives those up.
	Conflicts bool `json:"conflicts,omitempty"`
	// Note is the sentence about it among the plan's warnings or effects.
	Note string `json:"note,omitempty"`
	// HoldTakes is the integration that is off, and with which it could be held off.
	HoldTakes Integration `json:"holdTakes,omitempty"`
}

// fieldWriter is an action that knows which fields of its target it writes. Any other is taken to write all of the spec.
type fieldWriter interface {
	writes() []owners.Field
}

func (Scale) writes() []owners.Field    { return []owners.Field{owners.Usual("spec", "replicas")} }
func (Pause) writes() []owners.Field    { return []owners.Field{owners.Rare("spec", "paused")} }
func (Rollback) writes() []owners.Field { return []owners.Field{owners.Usual("spec", "template")} }

func (Restart) writesOn(kind Kind) []owners.Field {
	if kind.Can(Promotable) {
		return []owners.Field{owners.Rare("spec", "restartAt")}
	}
	return []owners.Field{owners.Rare("spec", "template", "metadata", "annotations", podspec.RestartAnnotation)}
}

func (MakePermanent) writes() []owners.Field {
	return []owners.Field{owners.Usual("spec", "template", "spec", "containers")}
}

func (b Bounds) writesOn(kind Kind) []owners.Field {
	var fields []owners.Field
	for field, value := range b.written() {
		if value != nil {
			fields = append(fields, owners.Usual("spec", specKey(kind, hpa.Field(field).Key())))
		}
	}
	return fields
}

func (Suspend) writes() []owners.Field { return []owners.Field{owners.Rare("spec", "suspend")} }

// writes is nothing for a hold, whose own plan is all about the owner.
func (Hold) writes() []owners.Field { return nil }

// fieldsWritten returns the fields of its target that a plan writes. A pod has no owner that would mind: it is there to be replaced.
func fieldsWritten(plan Plan) []owners.Field {
	target := plan.Change.Target
	writesTarget := slices.ContainsFunc(plan.Needs, func(need Permission) bool {
		return need.Name == target.Name && (need.Resource == target.Kind.Resource().Resource || target.Kind.Custom()) &&
			slices.Contains([]string{"patch", "update", "delete"}, need.Verb) && (need.Subresource == "" || need.Subresource == "scale")
	})
	if !writesTarget || plan.Settled != "" || target.Kind.Resource().Group == "" {
		return nil
	}
	switch action := plan.Change.Action.(type) {
	case Bounds:
		return action.writesOn(target.Kind)
	case Restart:
		return action.writesOn(target.Kind)
	case fieldWriter:
		return action.writes()
	}
	return []owners.Field{owners.Usual("spec")}
}

// askOwners adds to a plan who else sets the fields that it writes, what they will do, and the hold that would stop them.
func askOwners(ctx context.Context, c *Cluster, plan *Plan) error {
	fields := fieldsWritten(*plan)
	if len(fields) == 0 {
		return nil
	}
	object, err := plannedObject(ctx, c, plan.Change.Target)
	if err != nil {
		return err
	}
	_, deletes := plan.Change.Action.(Delete)
	var rivals []owners.Owner
	contestedBefore := plan.Contested
	for _, owner := range ownersOf(ctx, c, object, fields) {
		undoes, held := owner.Stance.Undoes(), owner.Stance == owners.Held
		told := Owner{Name: ownerName(owner), Undoes: undoes, Held: held, Interval: owner.Interval, Conflicts: owner.Conflicts && !deletes}
		switch {
		case owner.Claim == owners.None:
			// It has nothing to say about these fields, as long as they are given up.
		case deletes && (undoes || held || owner.Stance == owners.HeldByOthers):
			// A hold on an object goes with it.
			plan.Warnings, plan.Contested = append(plan.Warnings, ownerName(owner)+" appears to manage it, and may create it again."), true
			plan.Owners = append(plan.Owners, Owner{Name: told.Name, Undoes: true, Interval: owner.Interval})
			continue
		case undoes:
			told.Note = ownerWarning(owner, plan.Change.Target)
			plan.Warnings, plan.Contested = append(plan.Warnings, told.Note), true
		default:
			told.Note = ownerNote(owner, plan.Change.Target)
			plan.Effects = append(plan.Effects, told.Note)
		}
		if rollback, ok := plan.Change.Action.(Rollback); ok && owner.ClientSide {
			rollback.warnOfLeftovers(ctx, c, plan, told.Name)
		}
		if undoes || held {
			rivals = append(rivals, owner)
		}
		if undoes && !contestedBefore && !owner.Tool.Resource().Empty() && !c.Uses(integrationOf(owner.Tool)) {
			told.HoldTakes = integrationOf(owner.Tool)
		}
		plan.Owners = append(plan.Owners, told)
	}
	// A hold is offered only where it alone makes the change stick.
	if len(rivals) == 1 && !contestedBefore && canHold(c, rivals[0]) && plan.Hold == nil && !plan.Change.Target.Kind.Custom() {
		plan.Hold = &Change{Target: plan.Change.Target, Action: holdOn(rivals[0])}
	}
	pointToPrincipal(ctx, c, plan, object)
	return checkGivingUp(ctx, c, plan, object)
}

func ownersOf(ctx context.Context, c *Cluster, object owners.Subject, fields []owners.Field) []owners.Owner {
	return owners.Of(object, fields, func(tool owners.Tool, ref types.NamespacedName) *unstructured.Unstructured {
		ctx, cancel := context.WithTimeout(ctx, ownerReadTimeout)
		defer cancel()
		config, _ := getOwner(ctx, c, tool, ref) // An owner that cannot be read is expected to do its worst.
		return config
	})
}

// getOwner reads a Kustomization, a HelmRelease or an Application.
func getOwner(ctx context.Context, c *Cluster, tool owners.Tool, ref types.NamespacedName) (*unstructured.Unstructured, error) {
	client, err := c.custom(ctx, integrationOf(tool), tool.Resource())
	if err != nil {
		return nil, err
	}
	return client.Namespace(cmp.Or(ref.Namespace, c.options.ArgoCDNamespace, "argocd")).Get(ctx, ref.Name, metav1.GetOptions{})
}

func integrationOf(tool owners.Tool) Integration {
	if tool == owners.Application {
		return IntegrationArgoCD
	}
	return IntegrationFlux
}

// getObject reads a target of any API group but the core one, and refuses a namesake.
func getObject(ctx context.Context, c *Cluster, target Target) (*unstructured.Unstructured, error) {
	resource, err := c.locate(ctx, target.Kind)
	if err != nil {
		return nil, err
	}
	result := aimAt(c.client.Discovery().RESTClient().Get(), resource, target.key()).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	answer, _ := result.Raw() // The error is the one above.
	object := new(unstructured.Unstructured)
	if err := object.UnmarshalJSON(answer); err != nil {
		return nil, err
	}
	if target.UID != "" && target.UID != object.GetUID() {
		return nil, namesake(target)
	}
	return object, nil
}

// lingerFor stretches a watch over a whole interval of each owner that is expected to undo the change.
func lingerFor(watch Watch) time.Time {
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
