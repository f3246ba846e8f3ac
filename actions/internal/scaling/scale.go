package scaling

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/ownership"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// ScaleHandler carries out [actions.Scale].
type ScaleHandler struct {
	client  *kube.Client
	watcher *follow.Watcher
	// plannedScales has a resource version for each scaleKey.
	plannedScales *cache.LRUExpireCache
}

// NewScaleHandler returns a handler that remembers what its plans have just read, which saves each write a request. It does no I/O.
func NewScaleHandler(client *kube.Client, watcher *follow.Watcher) ScaleHandler {
	return ScaleHandler{client: client, watcher: watcher, plannedScales: cache.NewLRUExpireCache(maxPlannedScales)}
}

// Plan pins the present count, and warns of a large cut or leap, a quota, and the autoscalers that would change it again.
func (h ScaleHandler) Plan(ctx context.Context, s actions.Scale, target actions.Target) (actions.Plan, error) {
	if err := validateCount(s, target); err != nil {
		return actions.Plan{}, err
	}
	quotas := startListingQuotas(ctx, h.client, target.Namespace)
	w, err := h.client.GetWorkload(ctx, target)
	if err != nil {
		return actions.Plan{}, err
	}
	h.notePlannedScale(w)
	resource, err := h.client.Locate(ctx, target.Kind)
	if err = cmp.Or(err, refuseCountless(ctx, h.client, w.Target)); err != nil {
		return actions.Plan{}, err
	}
	from := w.Replicas
	plan := actions.Plan{
		Change:  actions.Change{Target: w.Target, Action: actions.Scale{From: &from, To: s.To, Park: s.Park}},
		Verb:    "Scale",
		Right:   actions.RightScale,
		Needs:   kube.PermissionOn(resource, target.Name, "update", "scale"),
		Outcome: actions.Outcome{Replicas: []int32{s.To}},
	}
	if from == s.To {
		plan.NoOp, plan.Found = true, fmt.Sprintf("already at %d", from)
		if w.Ready < from {
			plan.NoOp, plan.Found = true, fmt.Sprintf("already set to %d, but only %d/%[1]d pods are ready", from, w.Ready)
		}
		if kube.WantsAdvice(ctx) {
			_, err = warnOfKEDA(ctx, h.client, &plan, w, s.To)
		}
		return plan, err
	}
	if err := checkCountUnchanged(s, w.Target, from); err != nil {
		return actions.Plan{}, err
	}
	if s.To == 0 {
		if err := h.client.RefuseOwnEnd(ctx, w); err != nil {
			return actions.Plan{}, err
		}
	}
	plan.Edits = []actions.Edit{{From: strconv.Itoa(int(from)), To: strconv.Itoa(int(s.To))}}
	plan.Authorship = ownership.AuthorshipOf(w, w.Target.Kind, s)
	if !s.Park {
		guardCount(&plan, w, s.To)
	} else if err := refuseLosingClaims(w); err != nil {
		return actions.Plan{}, err
	}
	warnOfScaleQuota(ctx, h.client, &plan, w, s.To, quotas)
	if from <= actions.MaxReplicas {
		plan.Inverse = &actions.Change{Target: w.Target, Action: actions.Scale{From: &s.To, To: from}}
	}
	if kube.WantsAdvice(ctx) {
		err = warnOfRivals(ctx, h.client, &plan, w, s)
	}
	return plan, err
}

func validateCount(s actions.Scale, target actions.Target) error {
	switch {
	case target.Kind.Can(actions.PodPerNode):
		return &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  "A DaemonSet does not scale: it runs one pod on each node that it selects.",
			Next:   "To run more or fewer, change its node selector or the nodes.",
		}
	case !target.Kind.Can(actions.Scalable):
		return &actions.Refusal{Reason: actions.Invalid, Cause: target.String() + " does not scale.", Next: "Name a Deployment or a StatefulSet."}
	case s.To < 0 || s.To > actions.MaxReplicas:
		return &actions.Refusal{
			Reason: actions.Invalid,
			Cause:  fmt.Sprintf("The number of replicas must be a whole number from 0 to %d.", actions.MaxReplicas),
			Next:   "Choose a number in that range.",
		}
	}
	return nil
}

// checkCountUnchanged refuses if the count is no longer the one that the person saw.
func checkCountUnchanged(s actions.Scale, target actions.Target, found int32) error {
	if s.From == nil || *s.From == found {
		return nil
	}
	return &actions.Refusal{
		Reason: actions.Conflict,
		Cause:  fmt.Sprintf("%s was scaled in the meantime: expected %d, found %d.", target, *s.From, found),
		Next:   "Nothing was written. Choose again from the present count.",
	}
}

// claimsLost names the volume claims that scaling between these counts deletes, if any.
func claimsLost(w *kube.Workload, from, to int32) string {
	set, ok := w.Object.(*appsv1.StatefulSet)
	if !ok {
		return ""
	}
	policy := set.Spec.PersistentVolumeClaimRetentionPolicy
	if policy == nil || policy.WhenScaled != appsv1.DeletePersistentVolumeClaimRetentionPolicyType {
		return ""
	}
	var claims []string
	for index := to; index < from; index++ {
		for _, claim := range set.Spec.VolumeClaimTemplates {
			claims = append(claims, claim.Name+"-"+kube.StatefulPodName(set, index))
		}
	}
	return phrase.ListSome(claims)
}

// CheckRevert warns if going back would delete a StatefulSet's volume claims.
func (h ScaleHandler) CheckRevert(ctx context.Context, s actions.Scale, plan *actions.Plan, back actions.Action) error {
	inverse, ok := back.(actions.Scale)
	if !ok || !plan.Change.Target.Kind.Can(actions.StableIdentity) || s.To < inverse.To {
		return nil
	}
	w, err := h.client.GetWorkload(ctx, plan.Change.Target)
	if err != nil {
		return err
	}
	if claims := claimsLost(w, s.To, inverse.To); claims != "" {
		plan.Ask(actions.ConcernClaims, fmt.Sprintf("Going back to %d will delete the volume claims %s, with their data.", inverse.To, claims))
	}
	return nil
}

// Apply writes the subresource scale, if the count is still the one that was seen.
func (h ScaleHandler) Apply(ctx context.Context, s actions.Scale, plan actions.Plan, _ func(actions.Progress)) (actions.Receipt, error) {
	target := plan.Change.Target
	return actions.Receipt{}, kube.RetryOnConflict(ctx, func() error {
		scale, err := h.scaleToWrite(ctx, target, s.From)
		if err != nil {
			return err
		}
		if err := checkCountUnchanged(s, target, scale.Spec.Replicas); err != nil && !kedaHeldAt(ctx, h.client, target, s.To) {
			return err
		}
		if s.Park && target.Kind.Can(actions.StableIdentity) {
			// This is read after the scale, whose version the write names, so a later change of policy is a conflict.
			w, err := h.client.GetWorkload(ctx, target)
			if err != nil {
				return err
			}
			if err := refuseLosingClaims(w); err != nil {
				return err
			}
		}
		scale.Spec.Replicas = s.To
		return h.client.PutScale(ctx, target, scale)
	})
}

// Landed reports whether the workload has the count, unless a person set it. It says so if it cannot be sure of the writer.
func (h ScaleHandler) Landed(ctx context.Context, s actions.Scale, plan actions.Plan) (actions.Receipt, bool, error) {
	w, err := h.client.GetWorkload(ctx, plan.Change.Target)
	if err != nil || w.Replicas != s.To {
		return actions.Receipt{}, false, err
	}
	var receipt actions.Receipt
	if !ownership.NamesDeckhand(w, w.Target.Kind, s) {
		receipt.Warning = "I lost touch during the write, and then found this count. " +
			"Kubernetes does not say who set it first, so it may not have been me."
	}
	return receipt, !ownership.AuthorshipOf(w, w.Target.Kind, s).ByHand, nil
}
