package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/hpa"
	"github.com/deckhand-bot/deckhand/actions/internal/kinds"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/rollout"
)

// maxWarnings bounds the events that a diagnosis quotes.
const maxWarnings = 2

// Diagnosis says why a workload or a pod is unwell.
type Diagnosis struct {
	Healthy bool
	// Cause is a sentence or two. For a healthy target it says that nothing is wrong.
	Cause    string
	Evidence []string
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
			return c.whyPod(ctx, target)
		case target.Kind.Can(Scheduled):
			return c.whyCronJob(ctx, target)
		case target.Kind.Can(RunsToEnd):
			return c.whyJob(ctx, target)
		case target.Kind.Can(HasBounds):
			autoscaler, err := c.Autoscaler(ctx, target)
			if err != nil {
				return Diagnosis{}, err
			}
			return c.Why(ctx, autoscaler.Workload)
		}
		s, err := c.survey(ctx, target)
		if err != nil {
			return Diagnosis{}, err
		}
		return c.whyWorkload(ctx, s), nil
	})
}

// survey reads a workload with its ReplicaSets and pods, worst first.
func (c *Cluster) survey(ctx context.Context, target Target) (snapshot, error) {
	s := snapshot{now: time.Now()}
	var err error
	s.workload, err = c.getWorkload(ctx, target)
	if err != nil {
		return s, err
	}
	s.replicaSets, err = c.replicaSetsOf(ctx, s.workload)
	if err != nil {
		return s, err
	}
	pods, err := c.podsOf(ctx, s.workload)
	s.pods = podhealth.WorstFirst(pods, s.now)
	return s, err
}

func (c *Cluster) whyPod(ctx context.Context, target Target) (Diagnosis, error) {
	pod, err := c.livePod(ctx, target)
	if err != nil {
		return Diagnosis{}, err
	}
	owner, err := c.ownerOf(ctx, pod)
	if err != nil {
		return Diagnosis{}, err
	}
	if c.describePod(pod, nil).Healthy {
		d := Diagnosis{Healthy: true, Cause: "Nothing is wrong with this pod now.", Pod: ptr.To(c.podTarget(pod))}
		d.noteRestarts(pod)
		d.weighResizes(pod)
		return d, nil
	}
	s := snapshot{now: time.Now()}
	if owner != nil {
		if s, err = c.survey(ctx, owner.target); err != nil {
			return Diagnosis{}, err
		}
	}
	return c.diagnosePod(ctx, pod, s), nil
}

func (c *Cluster) whyWorkload(ctx context.Context, s snapshot) Diagnosis {
	w := s.workload
	// The record of a failed pod says nothing of a workload that has since replaced it.
	s.pods = slices.DeleteFunc(s.pods, func(pod *corev1.Pod) bool { return pod.Status.Phase == corev1.PodFailed && w.ready >= w.replicas })
	var ready, active int32
	for _, pod := range s.pods {
		if podhealth.Serving(pod) {
			ready++
		}
		if podhealth.Live(pod) {
			active++
		}
	}
	refused := ""
	if active < wantedPods(s) {
		refused = c.whyNoPods(ctx, s)
	}
	var d Diagnosis
	count := fmt.Sprintf("%d/%d pods are ready", ready, w.replicas)
	switch {
	case len(s.pods) > 0 && podhealth.Examine(s.pods[0], s.now).Kind != podhealth.None:
		d = c.diagnosePod(ctx, s.pods[0], s)
		if refused != "" {
			d.Evidence = append(d.Evidence, refused)
		}
	case refused != "":
		d.Cause = refused
	case active > ready:
		d = c.diagnosePod(ctx, s.pods[0], s)
	case ready < w.replicas:
		d.Cause = "Some pods have not been created yet, and Kubernetes has given no reason."
	case rollout.Assess(w.apiObject).Phase == rollout.Manual:
		d = c.diagnoseManual(s)
	case w.replicas == 0:
		d = Diagnosis{Healthy: true, Cause: "It is meant to have no pods."}
	default:
		d = Diagnosis{Healthy: true, Cause: "Nothing is wrong: " + count + "."}
		if d.noteRestarts(s.pods[0]); d.Crashed {
			d.Pod = ptr.To(c.podTarget(s.pods[0]))
		}
	}
	d.weighResizes(s.pods...)
	c.weighAutoscalers(ctx, w, &d)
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

// diagnoseManual explains a rollout that waits for people, and offers the next pod to go.
func (c *Cluster) diagnoseManual(s snapshot) Diagnosis {
	d, pods := Diagnosis{Cause: waitsForDeletion}, sortOutPods(s)
	for _, pod := range slices.Backward(s.pods) {
		if podhealth.Live(pod) && !pods.isNew(pod) {
			d.Pod = ptr.To(c.podTarget(pod))
			d.Evidence = []string{fmt.Sprintf("Pod %s has an older template.", pod.Name)}
			d.Offers = []Offer{{Label: "Evict", Change: Change{Target: *d.Pod, Action: Evict{}}}}
			break
		}
	}
	return d
}

func (c *Cluster) whyNoPods(ctx context.Context, s snapshot) string {
	if !s.workload.target.Kind.has(kinds.UsesReplicaSets) {
		selector := fields.Set{"involvedObject.uid": string(s.workload.target.UID), "reason": "FailedCreate"}.AsSelector()
		// Events only explain. Without them, the diagnosis says less.
		s.failedCreates, _ = c.lastEvents(ctx, s.workload.target.Namespace, selector, func(corev1.ObjectReference) bool { return true })
	}
	return stallCause(s, Receipt{}, func(*corev1.Pod) bool { return false })
}

// weighResizes makes a resize that is stuck the cause, if nothing else is wrong.
func (d *Diagnosis) weighResizes(pods ...*corev1.Pod) {
	for _, pod := range pods {
		condition := cmp.Or(podhealth.CurrentCondition(pod, corev1.PodResizePending), podhealth.CurrentCondition(pod, corev1.PodResizeInProgress))
		if d.Healthy && condition != nil && condition.Reason != "" {
			d.Healthy = false
			d.Cause = phrase.WithDetail(fmt.Sprintf("The node has not applied the resize of pod “%s” (%s)", pod.Name, condition.Reason),
				condition.Message)
		}
	}
}

// weighAutoscalers makes a ceiling the cause if nothing else is wrong, and evidence otherwise.
func (c *Cluster) weighAutoscalers(ctx context.Context, w *workload, d *Diagnosis) {
	found, _ := c.autoscalersOver(ctx, w) // They only explain, as events do.
	for _, known := range found {
		// A cache has no metrics.
		live, target, err := c.getAutoscaler(ctx, Target{Namespace: known.Namespace, Kind: KindAutoscaler, Name: known.Name})
		if err != nil {
			continue
		}
		autoscaler := DescribeAutoscaler(c.name, live)
		if autoscaler.Limited == "" {
			continue
		}
		finding := fmt.Sprintf("Autoscaler “%s” is %s.", live.Name, strings.TrimSuffix(autoscaler.Limited, "."))
		if hpa.AtMaximum(live) && d.Healthy {
			d.Healthy, d.Cause = false, finding+" The load calls for more replicas."
		} else {
			d.Evidence = append(d.Evidence, finding)
		}
		if hpa.AtMaximum(live) {
			d.Evidence = append(d.Evidence, phrase.WithDetail("Load", strings.Join(autoscaler.Load, ", ")))
			d.Offers = append(d.Offers, editBoundsOffer(target))
		}
	}
}

// diagnosePod explains a pod that is not ready. The snapshot is its workload's, if it has one.
func (c *Cluster) diagnosePod(ctx context.Context, pod *corev1.Pod, s snapshot) Diagnosis {
	found := podhealth.Examine(pod, s.now)
	d := Diagnosis{Cause: found.Cause, Pod: ptr.To(c.podTarget(pod))}
	d.NeverRan = !slices.ContainsFunc(podhealth.Statuses(pod), func(status corev1.ContainerStatus) bool {
		return status.State.Running != nil || podhealth.LastExit(status) != nil
	})
	switch {
	case found.Kind != podhealth.None:
	case pod.DeletionTimestamp != nil:
		d.Cause = "The pod is terminating, and is still within its time."
	case pod.Status.Phase == corev1.PodRunning:
		d.Cause = "The pod is running, but has not passed its readiness probe yet. It may still be starting."
	default:
		d.Cause = "The pod is still starting."
	}
	where := ""
	if pod.Spec.NodeName != "" {
		where = " on node " + pod.Spec.NodeName
	}
	d.Evidence = []string{fmt.Sprintf("Pod %s%s: %s.", pod.Name, where, podhealth.State(pod))}
	d.noteRestarts(pod)
	alike := 0
	for _, other := range s.pods {
		if found.Kind != podhealth.None && podhealth.Examine(other, s.now).Cause == found.Cause {
			alike++
		}
	}
	if alike > 1 {
		d.Evidence = append(d.Evidence, fmt.Sprintf("%d pods have the same trouble.", alike))
	}
	d.Evidence = append(d.Evidence, c.warningsAbout(ctx, pod)...)
	c.offerRemedies(ctx, pod, found, s, &d)
	return d
}

func (d *Diagnosis) noteRestarts(pod *corev1.Pod) {
	for _, status := range podhealth.Statuses(pod) {
		if exit := status.LastTerminationState.Terminated; exit != nil && !d.Crashed {
			d.Crashed = true
			d.Evidence = append(d.Evidence, fmt.Sprintf("Container “%s” last ended with exit code %d (%s). Restarts: %d.",
				status.Name, exit.ExitCode, cmp.Or(exit.Reason, "no reason given"), status.RestartCount))
		}
	}
}

// warningsAbout quotes the pod's latest warnings, one for each reason.
func (c *Cluster) warningsAbout(ctx context.Context, pod *corev1.Pod) []string {
	events, _ := c.ownEvents(ctx, pod) // They only explain.
	var reasons, quoted []string
	for _, event := range slices.Backward(events) {
		if event.Type == corev1.EventTypeWarning && !slices.Contains(reasons, event.Reason) && len(quoted) < maxWarnings {
			reasons, quoted = append(reasons, event.Reason), append(quoted, phrase.WithDetail("Event "+event.Reason, event.Message))
		}
	}
	return quoted
}
