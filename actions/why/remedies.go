package why

import (
	"context"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// remedyDuration is how long a one-tap remedy lasts. Its label says so.
const remedyDuration = 2 * time.Hour

// offerRemedies adds the changes that would help a pod in trouble. The snapshot is its workload's, if it has one.
func offerRemedies(ctx context.Context, c *kube.Client, pod *corev1.Pod, found podhealth.Trouble, s follow.Snapshot, d *health.Diagnosis) {
	switch {
	case found.Kind == podhealth.None:
		return
	case found.Kind == podhealth.Terminating:
		if len(pod.Finalizers) == 0 {
			d.Offers = append(d.Offers, actions.Offer{Label: "Delete", Change: actions.Change{Target: *d.Pod, Action: actions.DeletePod{}}})
		}
		return
	case s.Workload == nil:
		d.Offers = sizeRemedies(*d.Pod, []*corev1.Pod{pod}, found)
		return
	}
	peers := comparePeers(pod, s)
	isNew := follow.SortOutPods(s).IsNew(pod)
	if isNew && peers.pointToTemplate(found) {
		if peers.wellOthers > 0 {
			d.Cause += " It came with the newest revision: older pods are ready."
		}
		blameRevision(ctx, c, s, d)
	}
	d.Offers = append(d.Offers, sizeRemedies(s.Workload.Target, s.Pods, found)...)
	// A fresh pod helps where others of its kind are well, where it would be of a newer revision, or where the node is at fault.
	// Of a controller that is known by its pods alone, nothing says which revision is the newer.
	oddOneOut, outdated := peers.illAlike == 1 && peers.wellAlike > 0, peers.others > 0 && !isNew && s.Workload.Descendants == nil
	switch {
	case !isNew && found.Stuck && podhealth.Live(pod) && follow.WaitsForEveryPod(s.Workload):
		d.Evidence = append(d.Evidence, follow.BlockedByPod(pod))
		d.Offers = slices.Insert(d.Offers, 0, follow.DeletionOffer(s.Workload, pod)...)
	case found.Kind == podhealth.Unschedulable, found.Kind == podhealth.NoRoom:
	case found.Stuck && (oddOneOut || outdated || found.Kind == podhealth.NodeLost):
		offerRemoval(ctx, c, pod, d)
	}
}

// offerRemoval offers to evict the pod or, where a budget would refuse that, to delete it.
func offerRemoval(ctx context.Context, c *kube.Client, pod *corev1.Pod, d *health.Diagnosis) {
	offer := actions.Offer{Label: "Evict", Change: actions.Change{Target: *d.Pod, Action: actions.Evict{}}}
	if bar := c.EvictionBlocker(ctx, pod); bar != "" {
		offer.Label, offer.Change.Action = "Delete", actions.DeletePod{}
		d.Evidence = append(d.Evidence, bar+" It cannot be evicted now, only deleted.")
	}
	d.Offers = append(d.Offers, offer)
}

// peers counts a workload's pods of one pod's revision, that pod included, and those of other revisions.
type peers struct {
	wellAlike, illAlike, wellOthers, others int
}

func comparePeers(pod *corev1.Pod, s follow.Snapshot) peers {
	var p peers
	for _, other := range s.Pods {
		switch alike, well := kube.RevisionLabel(other) == kube.RevisionLabel(pod), podhealth.Well(other, s.Now); {
		case other.DeletionTimestamp != nil:
		case alike && well:
			p.wellAlike++
		case alike:
			p.illAlike++
		case well:
			p.wellOthers++
			p.others++
		default:
			p.others++
		}
	}
	return p
}

// pointToTemplate reports whether the pod's revision is the likely cause of its trouble. With no well pod of another revision to
// compare, only a fault in the pod itself does. Full nodes never do: a rollout's surge needs room whatever it brings.
func (p peers) pointToTemplate(found podhealth.Trouble) bool {
	return p.illAlike > p.wellAlike && (found.Kind.InPod() || found.Kind == podhealth.Unschedulable && p.wellOthers > 0)
}

// blameRevision says what the present revision changed, and offers the way back to the one that last served.
func blameRevision(ctx context.Context, c *kube.Client, s follow.Snapshot, d *health.Diagnosis) {
	w := s.Workload
	revisions, err := c.RevisionsOf(ctx, w)
	if err != nil {
		return // The diagnosis stands without them.
	}
	if change := describeLastChange(s, revisions, d.Since); change != "" {
		d.Evidence = append(d.Evidence, change)
	}
	goal, why, ok := follow.LastServed(s, revisions)
	if !ok || w.Paused || w.Rollout() != nil {
		return
	}
	d.Evidence = append(d.Evidence, why)
	if refusal := c.RollbackRefusal(ctx, w, goal); refusal != nil {
		d.Evidence = append(d.Evidence, "Deckhand cannot roll it back. "+refusal.Cause+" "+refusal.Next)
		return
	}
	d.Offers = append(d.Offers, actions.Rollback{Revision: goal.Number, From: podspec.Digest(w.Template)}.Offer(w.Target))
}

// noteLastChange says what the present revision changed, beside a trouble that may or may not come from it.
func noteLastChange(ctx context.Context, c *kube.Client, s follow.Snapshot, d *health.Diagnosis) {
	if !s.Workload.Target.Kind.Can(actions.HasRevisions) {
		return
	}
	revisions, _ := c.RevisionsOf(ctx, s.Workload) // The diagnosis stands without them.
	if change := describeLastChange(s, revisions, d.Since); change != "" {
		d.Evidence = append(d.Evidence, change)
	}
}

// sizeRemedies offers more of the resource that the container lacks, to a target that has these pods. The limit is doubled in one tap if
// it is the same in all of them.
func sizeRemedies(target actions.Target, pods []*corev1.Pod, found podhealth.Trouble) []actions.Offer {
	name, ok := map[podhealth.Kind]corev1.ResourceName{
		podhealth.OutOfMemory: corev1.ResourceMemory, podhealth.CPUBound: corev1.ResourceCPU,
	}[found.Kind]
	if !ok {
		return nil
	}
	resize := actions.Resize{Container: found.Container}
	offers := []actions.Offer{{Label: "Resize", Change: actions.Change{Target: target, Action: resize}}}
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !podhealth.Live(pod) })
	if len(pods) == 0 || len(pods) > actions.MaxResizePods {
		return offers
	}
	now := sizes.Desired(pods[0], found.Container)
	differs := func(pod *corev1.Pod) bool {
		return !sizes.Match(now, sizes.Desired(pod, found.Container), sizes.Fields())
	}
	limit := sizes.Limit(name).In(now)
	if limit == nil || slices.ContainsFunc(pods, differs) {
		return offers
	}
	doubled := limit.DeepCopy()
	doubled.Add(*limit)
	resize = resize.Asking(corev1.ResourceList{sizes.Limit(name).Key(): doubled})
	resize.Seen = new(sizes.Unflatten(now))
	return slices.Insert(offers, 0, actions.Offer{
		Label: "Raise limit for 2 h", Change: actions.Change{Target: target, Action: resize}, For: remedyDuration,
	})
}

// raiseMaximum offers the count that the load calls for, up to twice the present maximum. It offers nothing if no reading tells.
func raiseMaximum(target actions.Target, live *autoscalingv2.HorizontalPodAutoscaler) []actions.Offer {
	most := live.Spec.MaxReplicas
	raised := int32(min(hpa.Demand(live), 2*int64(most), actions.MaxReplicas))
	if raised <= most {
		return nil
	}
	bounds := actions.Bounds{Max: &raised, Seen: new(hpa.Summarize(live.Spec))}
	return []actions.Offer{
		{Label: fmt.Sprintf("Raise max to %d for 2 h", raised), Change: actions.Change{Target: target, Action: bounds}, For: remedyDuration},
	}
}
