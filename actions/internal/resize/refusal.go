package resize

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// What a cluster allows differs by version and by feature gate, so the server is asked, by dry
// run. These are its words for the answers that deserve better ones.
const (
	saidQOS            = "Pod QOS Class may not change"
	saidMemoryDecrease = "memory limits cannot be decreased"
	saidMemoryAdded    = "memory limits cannot be added"
	saidQuota          = "exceeded quota: "

	causeNodeCapacity metav1.CauseType = "NodeCapacity"

	// parallelDryRuns bounds the dry runs that one plan has in flight.
	parallelDryRuns = 8
)

// rehearseResize tries every pod's patch as a dry run. It returns the pods that were refused, and
// the answer for the first of them.
func rehearseResize(ctx context.Context, c *kube.Client, r actions.Resize, set podSet) ([]actions.PodResize, error) {
	answers := make([]error, len(r.Each))
	var group errgroup.Group
	group.SetLimit(parallelDryRuns)
	for i, part := range r.Each {
		group.Go(func() error {
			answers[i] = rehearsePodResize(ctx, c, set.find(part.UID), r.Container, part.To)
			return nil
		})
	}
	_ = group.Wait() // Each answer is kept apart.
	var refused []actions.PodResize
	var first error
	for i, err := range answers {
		if err == nil {
			continue
		}
		refused = append(refused, r.Each[i])
		if first == nil {
			first = err
		}
	}
	return refused, first
}

// refuseResize puts the server's answer into words, and offers what would work instead.
func refuseResize(ctx context.Context, c *kube.Client, r actions.Resize, set podSet, refused []actions.PodResize, err error) error {
	part := refused[0]
	pod := set.find(part.UID)
	var refusal *actions.Refusal
	if explained := explainResize(ctx, c, pod, err); !errors.As(explained, &refusal) {
		return explained
	}
	if refusal.Reason != actions.Invalid && refusal.Reason != actions.Denied {
		return refusal
	}
	if values := nearestSizes(r, pod, part, err.Error()); len(values) > 0 && !r.Back && wouldResize(ctx, c, r.Asking(values), set) {
		refusal.Next = "The nearest that would work is " + sizes.Describe(values) + ". " + refusal.Next
		refusal.Offers = append(refusal.Offers,
			actions.Offer{Label: "Use the nearest size", Change: actions.Change{Target: set.target, Action: r.Asking(values)}})
	}
	if len(refused) < len(r.Each) {
		others := slices.DeleteFunc(slices.Clone(r.Each), func(other actions.PodResize) bool {
			return slices.ContainsFunc(refused, func(p actions.PodResize) bool { return p.UID == other.UID })
		})
		refusal.Cause += fmt.Sprintf(" That goes for %s, of %d.", phrase.Pods(namesOfParts(refused)), len(r.Each))
		refusal.Offers = append(refusal.Offers, actions.Offer{
			Label: "Resize the others", Change: actions.Change{Target: set.target, Action: r.Only(others)},
		})
	}
	// What cannot be done in place can be done by a rollout, unless a quota or a policy is against it.
	if refusal.Reason == actions.Invalid && !r.Back {
		if change, ok := set.workload.PermanentChange(r.Container, sizes.Overlay(sizes.Desired(pod, r.Container), part.To)); ok {
			refusal.Offers = append(refusal.Offers, actions.Offer{Label: "Change the template", Change: change})
		}
	}
	return refusal
}

func wouldResize(ctx context.Context, c *kube.Client, r actions.Resize, set podSet) bool {
	pinned, err := pin(r, set)
	if err != nil || len(pinned.Each) == 0 {
		return false
	}
	_, err = rehearseResize(ctx, c, pinned, set)
	return err == nil
}

// explainResize is [kube.Explain], with better words for the answers that only a resize gets.
func explainResize(ctx context.Context, c *kube.Client, pod *corev1.Pod, err error) error {
	const byTemplate = "Change the workload’s template instead, which replaces its pods."
	var refusal *actions.Refusal
	if kube.IsRefusal(err) || !errors.As(kube.Explain(err, actions.Target{
		Namespace: pod.Namespace, Kind: actions.KindPod, Name: pod.Name,
	}), &refusal) {
		return err
	}
	said := func(words string) bool {
		return refusal.Reason == actions.Invalid && strings.Contains(err.Error(), words)
	}
	reword := func(cause, next string) error {
		return &actions.Refusal{Reason: actions.Invalid, Cause: cause, Next: next, Err: err}
	}
	switch {
	case apierrors.IsNotFound(err) && lacksResize(ctx, c):
		return reword("This cluster cannot resize pods in place: it has no pods/resize, which is on by default from Kubernetes 1.33.", byTemplate)
	case apierrors.HasStatusCause(err, causeNodeCapacity):
		return reword(phrase.WithDetail(fmt.Sprintf("Infeasible: that will never fit on node “%s”", pod.Spec.NodeName), err.Error()),
			"Ask for less, or change the template, so that new pods can go to a larger node.")
	case said(saidQOS):
		class := pod.Status.QOSClass
		return reword(fmt.Sprintf("That would change the pod’s QoS class, which is %s for as long as it lives: %s.", class, qosRule(class)),
			"For another class, change the workload’s template.")
	case said(saidMemoryDecrease):
		return reword("This cluster cannot lower a memory limit in place, unless the container’s resizePolicy restarts it. Kubernetes 1.34 can.",
			byTemplate)
	case said(saidMemoryAdded):
		return reword("This cluster cannot add a memory limit in place, unless the container’s resizePolicy restarts it. Kubernetes 1.34 can.",
			byTemplate)
	case said("static pods cannot be resized"):
		return reword("A static pod cannot be resized: its node runs it from a file.", "Edit that manifest on the node.")
	case said("windows pods cannot be resized"), apierrors.HasStatusCause(err, "UnsupportedPlatform"):
		return reword("Windows pods cannot be resized in place.", byTemplate)
	case said("without support for resize"):
		return reword(fmt.Sprintf("Node “%s” does not support resizing in place.", pod.Spec.NodeName), byTemplate)
	case said("non-sidecar init containers"):
		return reword("This cluster does not allow that init container to be resized. It does allow ordinary containers and sidecars.",
			byTemplate)
	case said("pod-level resources"):
		return reword("This cluster cannot resize a pod that has pod-level resources.", byTemplate)
	case refusal.Reason == actions.Denied && strings.Contains(err.Error(), saidQuota):
		refusal.Cause = phrase.WithDetail("A ResourceQuota has no room for that", err.Error())
		refusal.Next = "Free some of the quota, or ask whoever runs the cluster to raise it."
	case refusal.Reason == actions.Denied &&
		(strings.Contains(err.Error(), " usage per ") || strings.Contains(err.Error(), " to request ratio per ")):
		refusal.Cause = phrase.WithDetail("A LimitRange does not allow that", err.Error())
		refusal.Next = "Stay within the range, or ask whoever runs the cluster to widen it."
	}
	return refusal
}

func qosRule(class corev1.PodQOSClass) string {
	switch class {
	case corev1.PodQOSGuaranteed:
		return "every request must equal its limit"
	case corev1.PodQOSBestEffort:
		return "it can have no requests or limits"
	default:
		return "some request must stay below its limit"
	}
}

// lacksResize tells a missing subresource from a missing pod: both are a 404.
func lacksResize(ctx context.Context, c *kube.Client) bool {
	var served metav1.APIResourceList
	if err := c.API.Discovery().RESTClient().Get().AbsPath("/api/v1").Do(ctx).Into(&served); err != nil {
		return false
	}
	return !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == "pods/resize" })
}

// nearestSizes guesses at values that would get past the server's objection. A dry run has to
// confirm them.
func nearestSizes(r actions.Resize, pod *corev1.Pod, part actions.PodResize, objection string) corev1.ResourceList {
	values := sizes.Overlay(nil, part.To)
	switch {
	case strings.Contains(objection, saidQOS):
		sizes.KeepQOS(values, pod.Status.QOSClass, sizes.Desired(pod, r.Container))
	case strings.Contains(objection, saidMemoryDecrease), strings.Contains(objection, saidMemoryAdded):
		delete(values, sizes.Limit(corev1.ResourceMemory).Key())
	case strings.Contains(objection, saidQuota):
		sizes.FitQuota(values, part.From, objection, len(r.Each))
	default:
		sizes.FitLimitRange(values, objection)
	}
	if sizes.Match(part.To, values, sizes.Fields()) {
		return nil
	}
	return values
}

func namesOfParts(parts []actions.PodResize) []string {
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = part.Name
	}
	return names
}
