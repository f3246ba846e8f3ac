package resize

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// Handler carries out [actions.Resize].
type Handler struct {
	Client  *kube.Client
	Watcher *follow.Watcher
}

// Plan pins each pod's sizes, and tries each pod's write as a dry run.
func (h Handler) Plan(ctx context.Context, r actions.Resize, target actions.Target) (actions.Plan, error) {
	plan := actions.Plan{Change: actions.Change{Target: target, Action: r}, Verb: "Resize", Right: actions.RightResize, Confirm: true}
	set, err := resizablePods(ctx, h.Client, target)
	if r.Back && target.Kind == actions.KindPod && kube.IsGone(err, target) {
		plan.NoOp, plan.Found = true, "already gone, and its size with it"
		return plan, nil
	}
	if err != nil {
		return actions.Plan{}, err
	}
	plan.Change.Target = set.target
	if len(r.Each) == 0 && len(r.Wanted()) == 0 {
		plan.NoOp, plan.Found = true, "no size was given"
		return plan, nil
	}
	pinned, err := pin(r, set)
	if err != nil {
		return actions.Plan{}, err
	}
	if len(pinned.Each) == 0 {
		r.Container = pinned.Container
		plan.Change.Action, plan.NoOp, plan.Found = r, true, describeNoOp(r, set)
		return plan, nil
	}
	if set.workload != nil && set.target.Kind == actions.KindPod {
		pinned.Workload = set.workload.Target.UID
	}
	if refused, err := rehearseResize(ctx, h.Client, pinned, set); err != nil {
		return actions.Plan{}, refuseResize(ctx, h.Client, pinned, set, refused, err)
	}

	plan.Change.Action = pinned
	plan.Edits = editsOf(pinned)
	if spec := set.find(pinned.Each[0].UID).Spec; len(spec.Containers)+len(spec.InitContainers) > 1 {
		for i := range plan.Edits {
			plan.Edits[i].Field += " of " + pinned.Container
		}
	}
	plan.Outcome = actions.Outcome{CPU: highest(pinned, corev1.ResourceCPU), Memory: highest(pinned, corev1.ResourceMemory)}
	for _, part := range pinned.Each {
		plan.Needs = append(plan.Needs, actions.Permission{Verb: "patch", Resource: "pods", Subresource: "resize", Name: part.Name})
	}
	if len(addedFields(pinned)) == 0 {
		plan.Inverse = &actions.Change{Target: set.target, Action: reversed(pinned)}
	}
	adviseResize(ctx, h.Client, pinned, set, &plan)
	return plan, nil
}

// describeNoOp words a resize that has nothing to write. The spec may ask for a size that a node has not given.
func describeNoOp(r actions.Resize, set podSet) string {
	wanted := r.Wanted()
	for _, pod := range set.pods[:min(len(set.pods), cmp.Or(r.Pods, len(set.pods)))] {
		asked := wanted
		if i := slices.IndexFunc(r.Each, func(part actions.PodResize) bool { return part.UID == pod.UID }); i >= 0 {
			asked = r.Each[i].To
		}
		if gap := sizes.DescribeGap(asked, sizes.Applied(pod, r.Container)); gap != "" && podspec.Container(pod, r.Container).Name != "" {
			state := ""
			if pending := podhealth.CurrentCondition(pod, corev1.PodResizePending); pending != nil {
				state = ": " + pending.Reason
			}
			return fmt.Sprintf("already asked for, but pod “%s” does not have that size%s%s", pod.Name, gap, state)
		}
	}
	switch {
	case len(wanted) > 0:
		return "already at " + sizes.Describe(wanted)
	case r.Back:
		return "already back, or replaced"
	}
	return "already at that size"
}

// pin returns the resize with an entry in Each for every pod that has to be written.
func pin(r actions.Resize, set podSet) (actions.Resize, error) {
	if len(r.Each) > 0 {
		return repin(r, set)
	}
	if err := validate(r, set); err != nil {
		return actions.Resize{}, err
	}
	var err error
	r.Container, err = pickContainer(r, set)
	if err != nil {
		return actions.Resize{}, err
	}
	pods := slices.DeleteFunc(slices.Clone(set.pods), func(pod *corev1.Pod) bool { return podspec.Container(pod, r.Container).Name == "" })
	if r.Seen != nil {
		if seen, now := sizes.Flatten(*r.Seen), sizes.Desired(pods[0], r.Container); !sizes.Match(seen, now, sizes.Fields()) {
			return actions.Resize{}, resizeConflict(pods[0].Name, seen, now, sizes.Fields())
		}
		r.Seen = nil
	}
	if r.Pods >= len(pods) {
		r.Pods = 0
	} else if r.Pods > 0 {
		pods = pods[:r.Pods]
	}
	for _, pod := range pods {
		if to := changesTo(r, pod); len(to) > 0 {
			r.Each = append(r.Each, newPodResize(pod, r.Container, to))
		}
	}
	if len(r.Each) > actions.MaxResizePods {
		return actions.Resize{}, &actions.Refusal{
			Reason:   actions.Invalid,
			Code:     actions.CodeTooManyPods,
			Cause:    fmt.Sprintf("That would resize %d pods, and one change takes at most %d.", len(r.Each), actions.MaxResizePods),
			Next:     fmt.Sprintf("Resize %d of them, or change the workload’s template.", actions.MaxResizePods),
			Examples: []actions.Resize{{Pods: actions.MaxResizePods}},
		}
	}
	return r, nil
}

func validate(r actions.Resize, set podSet) error {
	if len(set.pods) == 0 {
		return noPodsToResize(set.target)
	}
	if r.Pods < 0 {
		return &actions.Refusal{
			Reason: actions.Invalid, Cause: "The number of pods must be at least one.", Next: "Leave it out to resize them all.",
		}
	}
	return validateSizes(r.Wanted())
}

// repin checks a pinned resize against the pods as they are now, and drops those with nothing to do.
func repin(r actions.Resize, set podSet) (actions.Resize, error) {
	parts, left := r.Each, slices.Clone(r.Left)
	r.Each = nil
	var conflict error
	found := false
	for _, part := range parts {
		pod := set.find(part.UID)
		if pod == nil {
			continue
		}
		found = true
		switch now := sizes.Desired(pod, r.Container); {
		case hasArrived(part, now):
		// A pod that a stacked resize never reached still has the earlier one's size, which is no stranger's.
		case isUntouched(part, now), r.Back && part.Generation != 0 && part.Generation == pod.Generation:
			r.Each = append(r.Each, newPodResize(pod, r.Container, part.To))
		default:
			conflict = refuseChanged(part, now)
			left = append(left, pod.Name)
		}
	}
	if conflict != nil && (!r.Back || len(r.Each) == 0) {
		return actions.Resize{}, conflict
	}
	if !found && !r.Back {
		return actions.Resize{}, &actions.Refusal{
			Reason: actions.Gone,
			Cause:  "The pods that were to be resized are gone.",
			Next:   "Ask again, for the pods that replaced them.",
		}
	}
	r.Left = left
	return r, nil
}

func newPodResize(pod *corev1.Pod, container string, to corev1.ResourceList) actions.PodResize {
	part := actions.PodResize{
		Name: pod.Name, UID: pod.UID, From: corev1.ResourceList{}, To: corev1.ResourceList{},
		Generation: pod.Generation, RestartCount: podhealth.Status(pod, container).RestartCount,
		Unfinished: podhealth.HasCondition(pod, corev1.PodResizePending) || podhealth.HasCondition(pod, corev1.PodResizeInProgress),
	}
	now, running := sizes.Desired(pod, container), sizes.Applied(pod, container)
	for _, field := range sizes.FieldsIn(to) {
		if field.Matches(to, now) {
			continue
		}
		part.To[field.Key()] = to[field.Key()]
		if value, ok := now[field.Key()]; ok {
			part.From[field.Key()] = value
		}
		if had := sizesHad(pod, container); !field.Matches(had, now) && field.In(had) != nil {
			if part.Had == nil {
				part.Had = corev1.ResourceList{}
			}
			field.Set(part.Had, field.In(had))
		}
		// Withdrawing what the node never applied restarts nothing.
		if podspec.RestartsOnResize(pod, container, field.Resource) && !field.Matches(to, running) {
			part.Restarts = true
		}
	}
	return part
}

// hasArrived reports whether these sizes are the wanted ones.
func hasArrived(p actions.PodResize, now corev1.ResourceList) bool {
	return sizes.Match(p.To, now, sizes.FieldsIn(p.To))
}

// isUntouched reports whether these sizes are still those that the plan saw.
func isUntouched(p actions.PodResize, now corev1.ResourceList) bool {
	return sizes.Match(p.From, now, sizes.FieldsIn(p.To))
}

func refuseChanged(p actions.PodResize, now corev1.ResourceList) *actions.Refusal {
	return resizeConflict(p.Name, p.From, now, sizes.FieldsIn(p.To))
}

func resizeConflict(pod string, expected, found corev1.ResourceList, fields []sizes.Field) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Conflict,
		Cause:  fmt.Sprintf("Pod “%s” has changed: %s.", pod, sizes.DescribeMismatch(expected, found, fields)),
		Next:   "Look at its size now, then ask again.",
	}
}
