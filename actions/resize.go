package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// maxResizePods keeps a plan, which lists every pod twice, small enough to store.
const maxResizePods = 250

func init() { register[Resize]() }

// Resize changes the CPU and memory of one container, in a running pod or in the pods of a
// workload, without replacing them. With no values it plans nothing, and says so in Settled.
type Resize struct {
	// Container may be empty where there is only one, or the pod names a default.
	Container string `json:"container,omitempty"`
	CPU       Size   `json:"cpu,omitzero"`
	Memory    Size   `json:"memory,omitzero"`
	// Pods limits a workload's resize to so many of its pods. Zero means all.
	Pods int `json:"pods,omitempty"`
	// Seen is what a form showed, from [Cluster.Sizes].
	Seen *corev1.ResourceRequirements `json:"seen,omitempty"`

	// Each is filled by planning. Where it is set, it alone says what to write.
	Each []PodResize `json:"each,omitempty"`
	// Back marks an inverse, which passes over a pod that someone else has changed.
	Back bool `json:"back,omitempty"`
	// Left names the pods that planning passed over for that reason.
	Left []string `json:"left,omitempty"`
	// Owner is filled by planning where the target is a pod, with the UID of its workload.
	Owner types.UID `json:"owner,omitempty"`
}

// Size is what is wanted of one resource. A nil value is left alone, except that it follows the
// other where it must: in a Guaranteed pod, or when the limit would fall below the request.
type Size struct {
	Request *resource.Quantity `json:"request,omitempty"`
	Limit   *resource.Quantity `json:"limit,omitempty"`
}

// PodResize is one pod's part in a [Resize].
type PodResize struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
	// From and To hold the values that change, under names such as "requests.cpu". A value that is
	// added is missing from From.
	From corev1.ResourceList `json:"from,omitempty"`
	To   corev1.ResourceList `json:"to"`
	// Restarts is set if the container's resizePolicy restarts it for this change.
	Restarts bool `json:"restarts,omitempty"`

	// The rest is how the pod stood before, which tells this resize's effects from older ones.
	Generation   int64 `json:"generation,omitempty"`
	RestartCount int32 `json:"restartCount,omitempty"`
	Unfinished   bool  `json:"unfinished,omitempty"`
	// Had holds the values that the pod really had, where its spec asked for others that the node had not given.
	Had corev1.ResourceList `json:"had,omitempty"`
}

func (Resize) name() string    { return "resize" }
func (Resize) rights() []Right { return []Right{rightResize} }

func (r Resize) plan(ctx context.Context, c *Cluster, target Target) (Plan, error) {
	plan := Plan{Change: Change{Target: target, Action: r}, Verb: "Resize", Right: rightResize, Confirm: true}
	set, err := resizablePods(ctx, c, target)
	if r.Back && target.Kind == KindPod && isGone(err, target) {
		plan.Settled = "already gone, and its size with it"
		return plan, nil
	}
	if err != nil {
		return Plan{}, err
	}
	plan.Change.Target = set.target
	if len(r.Each) == 0 && len(r.wanted()) == 0 {
		plan.Settled = "no size was given"
		return plan, nil
	}
	pinned, err := r.pin(set)
	if err != nil {
		return Plan{}, err
	}
	if len(pinned.Each) == 0 {
		r.Container = pinned.Container
		plan.Change.Action, plan.Settled = r, r.describeSettled(set)
		return plan, nil
	}
	if set.owner != nil && set.target.Kind == KindPod {
		pinned.Owner = set.owner.target.UID
	}
	if refused, err := rehearseResize(ctx, c.client, pinned, set); err != nil {
		return Plan{}, refuseResize(ctx, c.client, pinned, set, refused, err)
	}

	plan.Change.Action = pinned
	plan.Edits = pinned.edits()
	if spec := set.find(pinned.Each[0].UID).Spec; len(spec.Containers)+len(spec.InitContainers) > 1 {
		for i := range plan.Edits {
			plan.Edits[i].Field += " of " + pinned.Container
		}
	}
	plan.Outcome = Outcome{CPU: pinned.highest(corev1.ResourceCPU), Memory: pinned.highest(corev1.ResourceMemory)}
	for _, part := range pinned.Each {
		plan.Needs = append(plan.Needs, Permission{Verb: "patch", Resource: "pods", Subresource: "resize", Name: part.Name})
	}
	if len(pinned.added()) == 0 {
		plan.Inverse = &Change{Target: set.target, Action: pinned.reversed()}
	}
	adviseResize(ctx, c, pinned, set, &plan)
	return plan, nil
}

// describeSettled words a resize that has nothing to write. The spec may ask for a size that a node has not given.
func (r Resize) describeSettled(set podSet) string {
	wanted := r.wanted()
	for _, pod := range set.pods[:min(len(set.pods), cmp.Or(r.Pods, len(set.pods)))] {
		asked := wanted
		if i := slices.IndexFunc(r.Each, func(part PodResize) bool { return part.UID == pod.UID }); i >= 0 {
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
func (r Resize) pin(set podSet) (Resize, error) {
	if len(r.Each) > 0 {
		return r.repin(set)
	}
	if err := r.validate(set); err != nil {
		return Resize{}, err
	}
	var err error
	r.Container, err = r.pickContainer(set)
	if err != nil {
		return Resize{}, err
	}
	pods := slices.DeleteFunc(slices.Clone(set.pods), func(pod *corev1.Pod) bool { return podspec.Container(pod, r.Container).Name == "" })
	if r.Seen != nil {
		if seen, now := sizes.Flatten(*r.Seen), sizes.Desired(pods[0], r.Container); !sizes.Match(seen, now, sizes.Fields()) {
			return Resize{}, resizeConflict(pods[0].Name, seen, now, sizes.Fields())
		}
		r.Seen = nil
	}
	if r.Pods >= len(pods) {
		r.Pods = 0
	} else if r.Pods > 0 {
		pods = pods[:r.Pods]
	}
	for _, pod := range pods {
		if to := r.changesTo(pod); len(to) > 0 {
			r.Each = append(r.Each, newPodResize(pod, r.Container, to))
		}
	}
	if len(r.Each) > maxResizePods {
		return Resize{}, &Refusal{
			Reason:   Invalid,
			Code:     CodeTooManyPods,
			Cause:    fmt.Sprintf("That would resize %d pods, and one change takes at most %d.", len(r.Each), maxResizePods),
			Next:     fmt.Sprintf("Resize %d of them, or change the workload’s template.", maxResizePods),
			Examples: []Resize{{Pods: maxResizePods}},
		}
	}
	return r, nil
}

func (r Resize) validate(set podSet) error {
	if len(set.pods) == 0 {
		return noPodsToResize(set.target)
	}
	if r.Pods < 0 {
		return &Refusal{Reason: Invalid, Cause: "The number of pods must be at least one.", Next: "Leave it out to resize them all."}
	}
	return validateSizes(r.wanted())
}

// repin checks a pinned resize against the pods as they are now, and drops those with nothing to do.
func (r Resize) repin(set podSet) (Resize, error) {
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
		case part.arrived(now):
		// A pod that a stacked resize never reached still has the earlier one's size, which is no stranger's.
		case part.untouched(now), r.Back && part.Generation != 0 && part.Generation == pod.Generation:
			r.Each = append(r.Each, newPodResize(pod, r.Container, part.To))
		default:
			conflict = part.conflict(now)
			left = append(left, pod.Name)
		}
	}
	if conflict != nil && (!r.Back || len(r.Each) == 0) {
		return Resize{}, conflict
	}
	if !found && !r.Back {
		return Resize{}, &Refusal{
			Reason: Gone,
			Cause:  "The pods that were to be resized are gone.",
			Next:   "Ask again, for the pods that replaced them.",
		}
	}
	r.Left = left
	return r, nil
}

func newPodResize(pod *corev1.Pod, container string, to corev1.ResourceList) PodResize {
	part := PodResize{
		Name: pod.Name, UID: pod.UID, From: corev1.ResourceList{}, To: corev1.ResourceList{},
		Generation: pod.Generation, RestartCount: podhealth.Status(pod, container).RestartCount,
		Unfinished: podhealth.Holds(pod, corev1.PodResizePending) || podhealth.Holds(pod, corev1.PodResizeInProgress),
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

// arrived reports whether these sizes are the wanted ones, and untouched whether they are still
// those that the plan saw.
func (p PodResize) arrived(now corev1.ResourceList) bool {
	return sizes.Match(p.To, now, sizes.FieldsIn(p.To))
}

func (p PodResize) untouched(now corev1.ResourceList) bool {
	return sizes.Match(p.From, now, sizes.FieldsIn(p.To))
}

func (p PodResize) conflict(now corev1.ResourceList) *Refusal {
	return resizeConflict(p.Name, p.From, now, sizes.FieldsIn(p.To))
}

func resizeConflict(pod string, expected, found corev1.ResourceList, fields []sizes.Field) *Refusal {
	return &Refusal{
		Reason: Conflict,
		Cause:  fmt.Sprintf("Pod “%s” has changed: %s.", pod, sizes.DescribeMismatch(expected, found, fields)),
		Next:   "Look at its size now, then ask again.",
	}
}

// only returns a resize of just these pods.
func (r Resize) only(parts []PodResize) Resize {
	return Resize{Container: r.Container, Each: parts, Back: r.Back, Owner: r.Owner}
}
