package actions

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/owners"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

// largeWorkload is the count of replicas above which diagnoses take turns.
const largeWorkload = 500

// Diagnosis says why a workload or a pod is unwell.
type Diagnosis struct {
	Healthy bool
	// Cause is a sentence or two. For a healthy target it says that nothing is wrong, and Evidence says what was checked.
	Cause    string
	Evidence []string
	// Since is the earliest sign of the trouble that the cluster still has, or zero.
	Since time.Time
	// Workload is the one that was diagnosed, or that owns the pod that was. It is nil for anything else.
	Workload *Target
	// Pod is the one to look at, if there is one. Crashed is set if its previous log would help, and
	// NeverRan if it has no log at all.
	Pod               *Target
	Crashed, NeverRan bool
	// Offers are the changes that help, the likeliest first.
	Offers []Offer
}

// Why diagnoses a workload, a pod, a Job or a CronJob. Given an autoscaler, it diagnoses its workload.
func (c *Cluster) Why(ctx context.Context, target Target) (Diagnosis, error) {
	return read(c, target, func() (Diagnosis, error) {
		switch {
		case target.Kind == KindPod:
			return whyPod(ctx, c, target)
		case target.Kind.Can(Scheduled):
			return whyCronJob(ctx, c, target)
		case target.Kind.Can(RunsToEnd):
			return whyJob(ctx, c, target)
		case target.Kind.Can(HasBounds):
			autoscaler, err := c.Autoscaler(ctx, target)
			if err != nil {
				return Diagnosis{}, err
			}
			return c.Why(ctx, autoscaler.Workload)
		}
		w, err := getWorkload(ctx, c, target)
		if err != nil {
			return Diagnosis{}, err
		}
		if w.replicas > largeWorkload {
			if err := c.largeDiagnoses.Acquire(ctx, 1); err != nil {
				return Diagnosis{}, err
			}
			defer c.largeDiagnoses.Release(1)
		}
		s, err := survey(ctx, c, w)
		if err != nil {
			return Diagnosis{}, err
		}
		return whyWorkload(ctx, c, s), nil
	})
}

// survey reads a workload's ReplicaSets and pods, worst first.
func survey(ctx context.Context, c *Cluster, w *workload) (snapshot, error) {
	if own, now := w.descendants, time.Now(); own != nil {
		return snapshot{now: now, workload: w, replicaSets: own.replicaSets, pods: podhealth.WorstFirst(slices.Clone(own.pods), now)}, nil
	}
	// The pods come first, so that each one's ReplicaSet is in the later list.
	pods, err := c.listPods(ctx, w.target.Namespace, metav1.ListOptions{LabelSelector: w.selector})
	if err != nil {
		return snapshot{}, err
	}
	s := snapshot{now: time.Now(), workload: w}
	s.replicaSets, err = replicaSetsOf(ctx, c, w)
	s.pods = podhealth.WorstFirst(slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !w.controls(pod, s.replicaSets) }), s.now)
	return s, err
}

func whyWorkload(ctx context.Context, c *Cluster, s snapshot) Diagnosis {
	w := s.workload
	// The record of a failed pod says nothing of a workload that has since replaced it.
	s.pods = slices.DeleteFunc(s.pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed && w.ready >= w.replicas })
	ready, active := countWhere(s.pods, podhealth.Serving), countWhere(s.pods, podhealth.Live)
	refused := ""
	if active < wantedPods(s) {
		refused = whyNoPods(ctx, c.client, s)
	}
	var d Diagnosis
	// A pod's diagnosis weighs the last revision itself, and never names it for a fault of the nodes.
	aboutPod := false
	count := fmt.Sprintf("%d/%d pods are ready", ready, w.replicas)
	switch {
	case len(s.pods) > 0 && podhealth.Examine(s.pods[0], s.now).Kind != podhealth.None:
		d, aboutPod = diagnosePod(ctx, c, s.pods[0], s), true
		if refused != "" {
			d.Evidence = append(d.Evidence, refused)
		}
	case refused != "":
		d.Cause, d.Since = refused, refusedSince(s)
	case active > ready:
		d, aboutPod = diagnosePod(ctx, c, s.pods[0], s), true
	case ready < w.replicas:
		d.Cause = "Some pods have not been created yet, and Kubernetes has given no reason."
	case rollout.Assess(w.apiObject).Phase == rollout.Manual:
		d = diagnoseManual(ctx, c, s)
	case w.replicas == 0:
		d = Diagnosis{Healthy: true, Cause: "It is meant to have no pods."}
	default:
		d = diagnoseServing(ctx, c, "Nothing is wrong: "+count+".", w.target, s.pods, metav1.ListOptions{LabelSelector: w.selector})
	}
	if !weighScaledObject(ctx, c, w, &d) {
		weighAutoscalers(ctx, c, w, &d)
	}
	weighRollout(s, &d)
	if rollout := rolloutOver(ctx, c, w.target); rollout != nil {
		d.Evidence = append(d.Evidence, lendsTemplate(*rollout))
	}
	if warning := warnOfUnreadRollout(ctx, c, w.target); warning != "" {
		d.Evidence = append(d.Evidence, warning)
	}
	if w.target.Kind == KindRollout && w.rollout() == nil {
		d.Evidence = append(d.Evidence, "Not checked: how its update stands, as Deckhand is not set up to read Rollouts here.")
	}
	d.Workload = &w.target
	if !d.Healthy && !aboutPod {
		noteLastChange(ctx, c, s, &d)
	}
	if !d.Healthy {
		if ready >= w.replicas && active > ready {
			count += fmt.Sprintf(", beside %d not ready", active-ready)
		}
		d.Evidence = slices.Insert(d.Evidence, 0, count+".")
	}
	if w.paused {
		d.Evidence = append(d.Evidence, "Its rollout is paused.")
	}
	return d
}

func countWhere(pods []*corev1.Pod, counts func(*corev1.Pod) bool) (n int32) {
	for _, pod := range pods {
		if counts(pod) {
			n++
		}
	}
	return n
}

// diagnoseManual explains a rollout that waits for people, and offers the next pod to go.
func diagnoseManual(ctx context.Context, c *Cluster, s snapshot) Diagnosis {
	d, pods := Diagnosis{Cause: waitsForDeletion}, sortOutPods(s)
	for _, pod := range slices.Backward(s.pods) {
		if podhealth.Live(pod) && !pods.isNew(pod) {
			d.Pod = ptr.To(targetOf(c, KindPod, pod))
			d.Evidence = []string{fmt.Sprintf("Pod %s has an older template.", pod.Name)}
			offerRemoval(ctx, c, pod, &d)
			break
		}
	}
	return d
}

func whyNoPods(ctx context.Context, client kubernetes.Interface, s snapshot) string {
	if !s.workload.target.Kind.has(kinds.UsesReplicaSets) {
		selector := fields.Set{"involvedObject.uid": string(s.workload.target.UID), "reason": "FailedCreate"}.AsSelector()
		// Events only explain. Without them, the diagnosis says less.
		s.failedCreates, _ = lastEvents(ctx, client, s.workload.target.Namespace, selector, func(corev1.ObjectReference) bool { return true })
	}
	return creationFailure(s, Receipt{})
}

// refusedSince returns when a ReplicaSet was first refused a pod, or zero.
func refusedSince(s snapshot) time.Time {
	for _, set := range s.replicaSets {
		for _, condition := range set.Status.Conditions {
			if condition.Type == appsv1.ReplicaSetReplicaFailure && condition.Status == corev1.ConditionTrue {
				return condition.LastTransitionTime.Time
			}
		}
	}
	return time.Time{}
}

// weighAutoscalers makes a ceiling the cause if nothing else is wrong, and evidence otherwise.
func weighAutoscalers(ctx context.Context, c *Cluster, w *workload, d *Diagnosis) {
	found, _ := autoscalersOver(ctx, c, w) // They only explain, as events do.
	for _, known := range found {
		if owners.MadeByKEDA(known) {
			d.Evidence = append(d.Evidence, "Not checked: the ScaledObject through which KEDA scales it, as Deckhand cannot read it.")
		}
		// A cache has no metrics.
		live, target, err := getAutoscaler(ctx, c, w.sibling(KindAutoscaler, known))
		if err != nil || hpa.Limited(live) == "" {
			continue
		}
		finding := fmt.Sprintf("Autoscaler “%s” is %s.", live.Name, strings.TrimSuffix(hpa.Limited(live), "."))
		if hpa.AtMaximum(live) && d.Healthy {
			since := hpa.Condition(live, autoscalingv2.ScalingLimited).LastTransitionTime.Time
			*d = Diagnosis{Cause: finding + " The load calls for more replicas.", Since: since}
		} else {
			d.Evidence = append(d.Evidence, finding)
		}
		if hpa.AtMaximum(live) {
			d.Evidence = append(d.Evidence, phrase.WithDetail("Load", strings.Join(hpa.Load(live), ", ")))
		}
		if hpa.AtMaximum(live) && !owners.MadeByKEDA(live) {
			d.Offers = append(append(d.Offers, raiseMaximum(target, live)...), editBoundsOffer(target))
		}
	}
}
