package actions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// maxContainerOffers bounds the choice of containers that is offered as changes.
const maxContainerOffers = 5

// podSet is the pods that a resize of one target can reach.
type podSet struct {
	// target is pinned.
	target Target
	// owner is the workload, or the pod's. It is nil for a pod that has none.
	owner *workload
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
func resizablePods(ctx context.Context, c *Cluster, target Target) (podSet, error) {
	if target.Kind == KindPod {
		pod, err := livePod(ctx, c.client, target)
		if err != nil {
			return podSet{}, err
		}
		if !podhealth.Live(pod) {
			return podSet{}, &Refusal{
				Reason: Gone,
				Cause:  target.String() + " has ended, or is being deleted.",
				Next:   "Resize a pod that is running.",
			}
		}
		target.UID = pod.UID
		owner, err := ownerOf(ctx, c, pod)
		return podSet{target: target, owner: owner, pods: []*corev1.Pod{pod}}, err
	}
	w, err := getWorkload(ctx, c, target)
	if err != nil {
		return podSet{}, err
	}
	pods, err := podsOf(ctx, c, w)
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !podhealth.Live(pod) })
	rank := func(pod *corev1.Pod) int {
		if podhealth.Holds(pod, corev1.PodReady) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(rank(a), rank(b)) })
	return podSet{target: w.target, owner: w, pods: pods}, err
}

func noPodsToResize(target Target) *Refusal {
	return &Refusal{Reason: Invalid, Cause: target.String() + " has no pods to resize.", Next: "Scale it up first, or change its template."}
}

// Sizes lists the containers and sidecars that a [Resize] of the target can take, with the resources
// that their spec asks for. For a workload these are its first ready pod's, not its template's.
func (c *Cluster) Sizes(ctx context.Context, target Target) ([]Container, error) {
	return read(c, target, func() ([]Container, error) {
		set, err := resizablePods(ctx, c, target)
		if err != nil {
			return nil, err
		}
		if len(set.pods) == 0 {
			return nil, noPodsToResize(target)
		}
		return resizableContainers(set.pods[0]), nil
	})
}

func resizableContainers(pod *corev1.Pod) []Container {
	var containers []Container
	for i, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		if !podspec.RunsOnce(pod, container.Name) {
			containers = append(containers, Container{Name: container.Name, Sidecar: i >= len(pod.Spec.Containers), Resources: container.Resources})
		}
	}
	return containers
}

// pickContainer returns the container that is meant. Whether a plain init container can be resized
// is left to the server.
func (r Resize) pickContainer(set podSet) (string, error) {
	containers := resizableContainers(set.pods[0])
	name := cmp.Or(strings.ToLower(r.Container), set.pods[0].Annotations[podspec.DefaultContainerAnnotation])
	if name != "" && slices.ContainsFunc(set.pods, func(pod *corev1.Pod) bool { return podspec.Container(pod, name).Name != "" }) {
		return name, nil
	}
	if r.Container == "" && len(containers) == 1 {
		return containers[0].Name, nil
	}
	refusal := &Refusal{Reason: Invalid, Code: CodeWhichContainer, Cause: set.target.String() + " has several containers."}
	if r.Container != "" {
		refusal.Cause = fmt.Sprintf("%s has no container %s.", set.target, phrase.Quote(r.Container))
	}
	var choices []string
	for _, container := range containers {
		choices = append(choices, "“"+container.Name+"”")
		refusal.Examples = append(refusal.Examples, Resize{Container: container.Name})
		if len(containers) <= maxContainerOffers {
			choice := Resize{Container: container.Name, CPU: r.CPU, Memory: r.Memory, Pods: r.Pods}
			refusal.Offers = append(refusal.Offers, Offer{Label: "Resize " + container.Name, Change: Change{Target: set.target, Action: choice}})
		}
	}
	refusal.Next = "Say which: " + strings.Join(choices, " or ") + "."
	return "", refusal
}
