package actions

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const rightMakePermanent Right = "make-permanent"

func init() { register[MakePermanent]() }

// MakePermanent writes a container's CPU and memory to a workload's template, which rolls its pods.
// The target may also be a pod, whose workload is meant.
type MakePermanent struct {
	Container string `json:"container"`
	// Resources holds the values to set. Those that it lacks stay as they are.
	Resources corev1.ResourceRequirements `json:"resources"`
	// Seen is what the template had.
	Seen *corev1.ResourceRequirements `json:"seen,omitempty"`
}

// permanentChange reports false if there is no such template to write, or it has these sizes.
func permanentChange(w *workload, container string, sizes corev1.ResourceList) (Change, bool) {
	if w == nil {
		return Change{}, false
	}
	now, ok := templateSizes(w, container)
	if !ok || sizesHold(sizes, now, sizeFieldsIn(sizes)) {
		return Change{}, false
	}
	return Change{Target: w.target, Action: MakePermanent{Container: container, Resources: unflattenSizes(sizes), Seen: new(unflattenSizes(now))}}, true
}

func templateSizes(w *workload, container string) (corev1.ResourceList, bool) {
	spec := containerSpec(&corev1.Pod{Spec: w.template.Spec}, container)
	return flattenSizes(spec.Resources), spec.Name != ""
}

func (MakePermanent) name() string    { return "make-permanent" }
func (MakePermanent) rights() []Right { return []Right{rightMakePermanent} }

func (m MakePermanent) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	var w *workload
	// The dry run is for the admission policy, so that nobody confirms what it would refuse.
	err := retryOnChurn(ctx, func() (err error) {
		if w, err = c.workloadToRoll(ctx, target); err != nil {
			return err
		}
		patch, err := m.patch(w)
		if err == nil && patch != nil {
			_, err = c.patchWorkload(ctx, w, patch, metav1.DryRunAll)
		}
		return err
	})
	if err != nil {
		return Plan{}, err
	}
	now, _ := templateSizes(w, m.Container)
	m.Seen = new(unflattenSizes(now))
	plan := Plan{Change: Change{Target: w.target, Action: m}, Verb: "Make permanent", Right: rightMakePermanent, Needs: w.patchPermission(), Confirm: true}
	wanted, changes := flattenSizes(m.Resources), corev1.ResourceList{}
	for _, field := range sizeFieldsIn(wanted) {
		if !sizesHold(wanted, now, []sizeField{field}) {
			field.set(changes, field.in(wanted))
			plan.Edits = append(plan.Edits, Edit{Field: field.title(), From: field.show(now), To: field.show(wanted)})
		}
	}
	if len(changes) == 0 {
		plan.Settled = "already in the template"
		return plan, nil
	}
	plan.Outcome = Outcome{CPU: highestSize(corev1.ResourceCPU, changes), Memory: highestSize(corev1.ResourceMemory, changes)}
	plan.Effects = []string{fmt.Sprintf("Writes this size for container “%s” to the template. Pods that already have it are replaced too.", m.Container)}
	c.previewInto(&plan, w)
	return plan, nil
}

// patch returns nil if the template has the values, and refuses if what was seen no longer holds.
func (m MakePermanent) patch(w *workload) (any, error) {
	now, ok := templateSizes(w, m.Container)
	if !ok {
		return nil, &Refusal{Reason: Invalid, Cause: fmt.Sprintf("The template of %s has no container %s.", w.target, quoteTyped(m.Container)), Next: "If a webhook adds that container, set its size there."}
	}
	wanted := flattenSizes(m.Resources)
	if m.heldBy(w) {
		return nil, nil
	}
	if m.Seen != nil && !sizesHold(flattenSizes(*m.Seen), now, sizeFields()) {
		return nil, &Refusal{
			Reason: Conflict,
			Cause:  fmt.Sprintf("The template of %s has changed: %s.", w.target, describeMismatch(flattenSizes(*m.Seen), now, sizeFields())),
			Next:   "Look at it again, then ask again.",
		}
	}
	if w.paused {
		return nil, refusePaused(w, "make it permanent")
	}
	var spec struct {
		Template struct {
			Spec resourcesPatch `json:"spec"`
		} `json:"template"`
	}
	spec.Template.Spec = newResourcesPatch(&w.template.Spec, m.Container, wanted)
	return spec, nil
}

func (m MakePermanent) heldBy(w *workload) bool {
	now, ok := templateSizes(w, m.Container)
	wanted := flattenSizes(m.Resources)
	return ok && sizesHold(wanted, now, sizeFieldsIn(wanted))
}

func (m MakePermanent) apply(ctx context.Context, c *Cluster, plan Plan, _ func(Progress)) (Receipt, error) {
	return c.rewriteWorkload(ctx, plan.Change.Target, m.patch)
}

func (m MakePermanent) landed(ctx context.Context, c *Cluster, plan Plan) (Receipt, bool, error) {
	return c.readBack(ctx, plan.Change.Target, m.heldBy)
}

func (m MakePermanent) follow(ctx context.Context, c *Cluster, watch Watch, report func(Progress)) error {
	return c.followRollout(ctx, watch, report, m.heldBy)
}
