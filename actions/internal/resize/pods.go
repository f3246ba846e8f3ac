package resize

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// maxContainerOffers bounds the choice of containers that is offered as changes.
const maxContainerOffers = 5

// podSet is the pods that a resize of one target can reach.
type podSet struct {
	// target is pinned.
	target actions.Target
	// workload is the workload, or the pod's. It is nil for a pod that has none.
	workload *kube.Workload
	// pods are ordered ready ones first, then by name. The first stands for all in a form.
	pods []*corev1.Pod
}

func (s podSet) find(uid types.UID) *corev1.Pod {
	for _, pod := range s.pods {
		if pod.UID == uid {
			return pod
		}
	}
	return nil
}

// resizablePods reads a pod, or a workload's pods, without those that have ended or are ending.
func resizablePods(ctx context.Context, c *kube.Client, target actions.Target) (podSet, error) {
	if target.Kind == actions.KindPod {
		pod, err := c.GetPod(ctx, target)
		if err != nil {
			return podSet{}, err
		}
		if !podhealth.Live(pod) {
			return podSet{}, &actions.Refusal{
				Reason: actions.Gone,
				Cause:  target.String() + " has ended, or is being deleted.",
				Next:   "Resize a pod that is running.",
			}
		}
		target.UID = pod.UID
		workload, err := c.WorkloadOf(ctx, pod)
		return podSet{target: target, workload: workload, pods: []*corev1.Pod{pod}}, err
	}
	w, err := c.GetWorkload(ctx, target)
	if err != nil {
		return podSet{}, err
	}
	pods, err := c.PodsOf(ctx, w)
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !podhealth.Live(pod) })
	rank := func(pod *corev1.Pod) int {
		if podhealth.HasCondition(pod, corev1.PodReady) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(rank(a), rank(b)) })
	return podSet{target: w.Target, workload: w, pods: pods}, err
}

func noPodsToResize(target actions.Target) *actions.Refusal {
	return &actions.Refusal{
		Reason: actions.Invalid, Cause: target.String() + " has no pods to resize.", Next: "Scale it up first, or change its template.",
	}
}

// Sizes lists the containers and sidecars that an [actions.Resize] of the target can take, with the resources
// that their spec asks for. For a workload these are its first ready pod's, not its template's.
func Sizes(ctx context.Context, c *kube.Client, target actions.Target) ([]actions.Container, error) {
	return kube.Read(c, target, func() ([]actions.Container, error) {
		set, err := resizablePods(ctx, c, target)
		if err != nil {
			return nil, err
		}
		if len(set.pods) == 0 {
			return nil, noPodsToResize(target)
		}
		return kube.ResizableContainers(set.pods[0]), nil
	})
}

// pickContainer returns the container that is meant. Whether a plain init container can be resized
// is left to the server.
func pickContainer(r actions.Resize, set podSet) (string, error) {
	containers := kube.ResizableContainers(set.pods[0])
	name := cmp.Or(strings.ToLower(r.Container), set.pods[0].Annotations[podspec.DefaultContainerAnnotation])
	if name != "" && slices.ContainsFunc(set.pods, func(pod *corev1.Pod) bool { return podspec.Container(pod, name).Name != "" }) {
		return name, nil
	}
	if r.Container == "" && len(containers) == 1 {
		return containers[0].Name, nil
	}
	refusal := &actions.Refusal{
		Reason: actions.Invalid, Code: actions.CodeWhichContainer, Cause: set.target.String() + " has several containers.",
	}
	if r.Container != "" {
		refusal.Cause = fmt.Sprintf("%s has no container %s.", set.target, phrase.Quote(r.Container))
	}
	var choices []string
	for _, container := range containers {
		choices = append(choices, "“"+container.Name+"”")
		refusal.Examples = append(refusal.Examples, actions.Resize{Container: container.Name})
		if len(containers) <= maxContainerOffers {
			choice := actions.Resize{Container: container.Name, CPU: r.CPU, Memory: r.Memory, Pods: r.Pods}
			refusal.Offers = append(refusal.Offers, actions.Offer{
				Label: "Resize " + container.Name, Change: actions.Change{Target: set.target, Action: choice},
			})
		}
	}
	refusal.Next = "Say which: " + strings.Join(choices, " or ") + "."
	return "", refusal
}
