package ownership

import (
	"slices"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// FieldsWritten returns the fields of its target that a plan writes. A pod has no owner that would mind: it is there to be replaced.
func FieldsWritten(plan actions.Plan) []owners.Field {
	target := plan.Change.Target
	writesTarget := slices.ContainsFunc(plan.Needs, func(need actions.Permission) bool {
		return need.Name == target.Name && (need.Resource == target.Kind.Resource().Resource || target.Kind.Custom()) &&
			slices.Contains([]string{"patch", "update", "delete"}, need.Verb) && (need.Subresource == "" || need.Subresource == "scale")
	})
	if !writesTarget || plan.NoOp || target.Kind.Resource().Group == "" {
		return nil
	}
	return fieldsOf(plan.Change.Action, target.Kind)
}

// fieldsOf returns the fields that an action writes on a target of that kind. One that is not listed is taken to write all of the spec.
func fieldsOf(action actions.Action, kind actions.Kind) []owners.Field {
	switch action := action.(type) {
	case actions.Scale:
		return []owners.Field{owners.Usual("spec", "replicas")}
	case actions.Bounds:
		var fields []owners.Field
		for field, value := range action.Written() {
			if value != nil {
				fields = append(fields, owners.Usual("spec", kube.SpecKey(kind, hpa.Field(field).Key())))
			}
		}
		return fields
	case actions.Restart:
		if kind.Can(actions.Promotable) {
			return []owners.Field{owners.Rare("spec", "restartAt")}
		}
		return []owners.Field{owners.Rare("spec", "template", "metadata", "annotations", podspec.RestartAnnotation)}
	case actions.Rollback:
		return []owners.Field{owners.Usual("spec", "template")}
	case actions.MakePermanent:
		return []owners.Field{owners.Usual("spec", "template", "spec", "containers")}
	case actions.Pause:
		return []owners.Field{owners.Rare("spec", "paused")}
	case actions.Suspend:
		return []owners.Field{owners.Rare("spec", "suspend")}
	case actions.Cordon:
		return []owners.Field{owners.Rare("spec", "unschedulable")}
	case actions.StopJob:
		return nil // Nobody can undo a Job's end.
	case actions.Silence:
		return nil // It writes to Alertmanager.
	case actions.Hold:
		return nil // Its own plan is all about the owner.
	}
	return []owners.Field{owners.Usual("spec")}
}
