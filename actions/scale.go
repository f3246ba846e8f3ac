package actions

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
)

// MaxReplicas is the highest count that [Scale] sets.
const MaxReplicas = 1000

func init() { register[Scale]() }

// Scale sets the number of replicas of a Deployment, a StatefulSet, a Rollout, or an object of a kind that [Options] lists.
type Scale struct {
	// From is the count that the person saw. Nil accepts whatever is there.
	From *int32 `json:"from,omitempty"`
	To   int32  `json:"to"`
}

func (Scale) name() string    { return "scale" }
func (Scale) rights() []Right { return []Right{rightScale} }

func (s Scale) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	if err := s.validate(target); err != nil {
		return Plan{}, err
	}
	quotas := startListingQuotas(ctx, c, target.Namespace)
	w, err := getWorkload(ctx, c, target)
	if err != nil {
		return Plan{}, err
	}
	c.notePlannedScale(w)
	resource, err := c.locate(ctx, target.Kind)
	if err = cmp.Or(err, refuseCountless(ctx, c, w.target)); err != nil {
		return Plan{}, err
	}
	from := w.replicas
	plan := Plan{
		Change:  Change{Target: w.target, Action: Scale{From: &from, To: s.To}},
		Verb:    "Scale",
		Right:   rightScale,
		Needs:   permissionOn(resource, target.Name, "update", "scale"),
		Outcome: Outcome{Replicas: []int32{s.To}},
	}
	if from == s.To {
		plan.Settled = fmt.Sprintf("already at %d", from)
		if w.ready < from {
			plan.Settled = fmt.Sprintf("already set to %d, but only %d/%[1]d pods are ready", from, w.ready)
		}
		if wantsAdvice(ctx) {
			_, err = warnOfKEDA(ctx, c, &plan, w, s.To)
		}
		return plan, err
	}
	if err := s.holds(w.target, from); err != nil {
		return Plan{}, err
	}
	if s.To == 0 {
		if err := refuseOwnEnd(ctx, c, w); err != nil {
			return Plan{}, err
		}
	}
	plan.Edits = []Edit{{From: strconv.Itoa(int(from)), To: strconv.Itoa(int(s.To))}}
	plan.Authorship = s.authorship(w)
	plan.Warnings = countWarnings(w, s.To)
	plan.Confirm = len(plan.Warnings) > 0
	warnOfScaleQuota(ctx, c, &plan, w, s.To, quotas)
	if from <= MaxReplicas {
		plan.Inverse = &Change{Target: w.target, Action: Scale{From: &s.To, To: from}}
	}
	if wantsAdvice(ctx) {
		err = warnOfRivals(ctx, c, &plan, w, s.To)
	}
	return plan, err
}

func (s Scale) validate(target Target) error {
	switch {
	case target.Kind.has(kinds.PodPerNode):
		return &Refusal{
			Reason: Invalid,
			Cause:  "A DaemonSet does not scale: it runs one pod on each node that it selects.",
			Next:   "To run more or fewer, change its node selector or the nodes.",
		}
	case !target.Kind.Can(Scalable):
		return &Refusal{Reason: Invalid, Cause: target.String() + " does not scale.", Next: "Name a Deployment or a StatefulSet."}
	case s.To < 0 || s.To > MaxReplicas:
		return &Refusal{
			Reason: Invalid,
			Cause:  fmt.Sprintf("The number of replicas must be a whole number from 0 to %d.", MaxReplicas),
			Next:   "Choose a number in that range.",
		}
	}
	return nil
}

// holds refuses if the count is no longer the one that the person saw.
func (s Scale) holds(target Target, found int32) error {
	if s.From == nil || *s.From == found {
		return nil
	}
	return &Refusal{
		Reason: Conflict,
		Cause:  fmt.Sprintf("%s was scaled in the meantime: expected %d, found %d.", target, *s.From, found),
		Next:   "Nothing was written. Choose again from the present count.",
	}
}

// claimsLost names the volume claims that scaling between these counts deletes, if any.
func claimsLost(w *workload, from, to int32) string {
	set, ok := w.apiObject.(*appsv1.StatefulSet)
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
			claims = append(claims, claim.Name+"-"+statefulPodName(set, index))
		}
	}
	return phrase.ListSome(claims)
}

func statefulPodName(set *appsv1.StatefulSet, index int32) string {
	if set.Spec.Ordinals != nil {
		index += set.Spec.Ordinals.Start
	}
	return fmt.Sprintf("%s-%d", set.Name, index)
}

func (s Scale) checkRevert(ctx context.Context, c *Cluster, plan *Plan, back Action) error {
	inverse, ok := back.(Scale)
	if !ok || !plan.Change.Target.Kind.has(kinds.StableIdentity) || s.To < inverse.To {
		return nil
	}
	w, err := getWorkload(ctx, c, plan.Change.Target)
	if err != nil {
		return err
	}
	if claims := claimsLost(w, s.To, inverse.To); claims != "" {
		plan.Confirm = true
		plan.Warnings = append(plan.Warnings,
			fmt.Sprintf("Going back to %d will delete the volume claims %s, with their data.", inverse.To, claims))
	}
	return nil
}

func (s Scale) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	target := plan.Change.Target
	return Receipt{}, retryOnConflict(ctx, func() error {
		scale, err := c.scaleToWrite(ctx, target, s.From)
		if err != nil {
			return err
		}
		if err := s.holds(target, scale.Spec.Replicas); err != nil && !kedaHeldAt(ctx, c, target, s.To) {
			return err
		}
		scale.Spec.Replicas = s.To
		return putScale(ctx, c, target, scale)
	})
}

func (s Scale) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	w, err := getWorkload(ctx, c, plan.Change.Target)
	return Receipt{}, err == nil && w.replicas == s.To && !s.authorship(w).ByHand, err
}
