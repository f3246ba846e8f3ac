package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/argo"
	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// remedyDuration is how long a one-tap remedy lasts. Its label says so.
const remedyDuration = 2 * time.Hour

// offerRemedies adds the changes that would help a pod in trouble. The snapshot is its workload's, if it has one.
func offerRemedies(ctx context.Context, c *Cluster, pod *corev1.Pod, found podhealth.Trouble, s snapshot, d *Diagnosis) {
	switch {
	case found.Kind == podhealth.None:
		return
	case found.Kind == podhealth.Terminating:
		if len(pod.Finalizers) == 0 {
			d.Offers = append(d.Offers, Offer{Label: "Delete", Change: Change{Target: *d.Pod, Action: DeletePod{}}})
		}
		return
	case s.workload == nil:
		d.Offers = sizeRemedies(*d.Pod, []*corev1.Pod{pod}, found)
		return
	}
	peers := comparePeers(pod, s)
	isNew := sortOutPods(s).isNew(pod)
	if isNew && peers.pointToTemplate(found) {
		if peers.wellOthers > 0 {
			d.Cause += " It came with the newest revision: older pods are ready."
		}
		blameRevision(ctx, c, s, d)
	}
	d.Offers = append(d.Offers, sizeRemedies(s.workload.target, s.pods, found)...)
	// A fresh pod helps where others of its kind are well, where it would be of a newer revision, or where the node is at fault.
	// Of an owner that is known by its pods alone, nothing says which revision is the newer.
	oddOneOut, outdated := peers.illAlike == 1 && peers.wellAlike > 0, peers.others > 0 && !isNew && s.workload.descendants == nil
	switch {
	case !isNew && found.Stuck && podhealth.Live(pod) && waitsForEveryPod(s.workload):
		d.Evidence = append(d.Evidence, blockedByPod(pod))
		d.Offers = slices.Insert(d.Offers, 0, deletionOffer(s.workload, pod)...)
	case found.Kind == podhealth.Unschedulable, found.Kind == podhealth.NoRoom:
	case found.Stuck && (oddOneOut || outdated || found.Kind == podhealth.NodeLost):
		offerRemoval(ctx, c, pod, d)
	}
}

// offerRemoval offers to evict the pod or, where a budget would refuse that, to delete it.
func offerRemoval(ctx context.Context, c *Cluster, pod *corev1.Pod, d *Diagnosis) {
	offer := Offer{Label: "Evict", Change: Change{Target: *d.Pod, Action: Evict{}}}
	if bar := evictionBar(ctx, c.client, pod); bar != "" {
		offer.Label, offer.Change.Action = "Delete", DeletePod{}
		d.Evidence = append(d.Evidence, bar+" It cannot be evicted now, only deleted.")
	}
	d.Offers = append(d.Offers, offer)
}

// peers counts a workload's pods of one pod's revision, that pod included, and those of other revisions.
type peers struct {
	wellAlike, illAlike, wellOthers, others int
}

func comparePeers(pod *corev1.Pod, s snapshot) peers {
	var p peers
	for _, other := range s.pods {
		switch alike, well := revisionLabel(other) == revisionLabel(pod), podhealth.Well(other, s.now); {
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
func blameRevision(ctx context.Context, c *Cluster, s snapshot, d *Diagnosis) {
	w := s.workload
	revisions, err := revisionsOf(ctx, c, w)
	if err != nil {
		return // The diagnosis stands without them.
	}
	if change := describeLastChange(s, revisions, d.Since); change != "" {
		d.Evidence = append(d.Evidence, change)
	}
	goal, why, ok := lastServed(s, revisions)
	if !ok || w.paused || w.rollout() != nil {
		return
	}
	d.Evidence = append(d.Evidence, why)
	if refusal := rollbackBar(ctx, c, w, goal); refusal != nil {
		d.Evidence = append(d.Evidence, "Deckhand cannot roll it back. "+refusal.Cause+" "+refusal.Next)
		return
	}
	d.Offers = append(d.Offers, Rollback{Revision: goal.number, From: podspec.Digest(w.template)}.offer(w.target))
}

// noteLastChange says what the present revision changed, beside a trouble that may or may not come from it.
func noteLastChange(ctx context.Context, c *Cluster, s snapshot, d *Diagnosis) {
	if !s.workload.target.Kind.Can(HasRevisions) {
		return
	}
	revisions, _ := revisionsOf(ctx, c, s.workload) // The diagnosis stands without them.
	if change := describeLastChange(s, revisions, d.Since); change != "" {
		d.Evidence = append(d.Evidence, change)
	}
}

// sizeRemedies offers more of the resource that the container lacks, to a target that has these pods. The limit is doubled in one tap if
// it is the same in all of them.
func sizeRemedies(target Target, pods []*corev1.Pod, found podhealth.Trouble) []Offer {
	name, ok := map[podhealth.Kind]corev1.ResourceName{
		podhealth.OutOfMemory: corev1.ResourceMemory, podhealth.CPUBound: corev1.ResourceCPU,
	}[found.Kind]
	if !ok {
		return nil
	}
	resize := Resize{Container: found.Container}
	offers := []Offer{{Label: "Resize", Change: Change{Target: target, Action: resize}}}
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod *corev1.Pod) bool { return !podhealth.Live(pod) })
	if len(pods) == 0 || len(pods) > maxResizePods {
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
	resize = resize.asking(corev1.ResourceList{sizes.Limit(name).Key(): doubled})
	resize.Seen = new(sizes.Unflatten(now))
	return slices.Insert(offers, 0, Offer{Label: "Raise limit for 2 h", Change: Change{Target: target, Action: resize}, For: remedyDuration})
}

// raiseMaximum offers the count that the load calls for, up to twice the present maximum. It offers nothing if no reading tells.
func raiseMaximum(target Target, live *autoscalingv2.HorizontalPodAutoscaler) []Offer {
	most := live.Spec.MaxReplicas
	raised := int32(min(hpa.Demand(live), 2*int64(most), MaxReplicas))
	if raised <= most {
		return nil
	}
	bounds := Bounds{Max: &raised, Seen: new(SeenAutoscaler(hpa.Summarize(live.Spec)))}
	return []Offer{
		{Label: fmt.Sprintf("Raise max to %d for 2 h", raised), Change: Change{Target: target, Action: bounds}, For: remedyDuration},
	}
}

// revisionLabel is the same for the pods that one workload made from one template.
func revisionLabel(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Labels[appsv1.ControllerRevisionHashLabelKey],
		pod.Labels[argo.HashLabel])
}
