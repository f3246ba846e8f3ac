package inspect

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/internal/podtrim"
	"github.com/deckhand-bot/deckhand/actions/kube"
	"github.com/deckhand-bot/deckhand/internal/bulk"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// Pod reads one pod.
func Pod(ctx context.Context, c *kube.Client, target actions.Target) (actions.Pod, error) {
	return kube.Read(c, target, func() (actions.Pod, error) {
		pod, err := c.GetPod(ctx, target)
		if err != nil {
			return actions.Pod{}, err
		}
		workload, err := c.WorkloadOf(ctx, pod)
		described := []actions.Pod{describePod(c, pod, workload)}
		described[0].Protected, described[0].Ended = c.EvictionBlocker(ctx, pod), !podhealth.Live(pod)
		described[0].Volumes = volumesOf(ctx, c, pod)
		if slices.ContainsFunc(described[0].Volumes, func(volume actions.Volume) bool { return volume.Fill != nil && volume.Fill.Filling() }) {
			described[0].Healthy = false
		}
		explainTroubles(ctx, c, described, []*corev1.Pod{pod})
		measure(ctx, c, described, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", pod.Name).String()})
		return described[0], err
	})
}

// Pods lists a workload's pods, unhealthy ones first. Those of a Job, or of a CronJob's newest Job, come newest first.
func Pods(ctx context.Context, c *kube.Client, target actions.Target) ([]actions.Pod, error) {
	return readShared(ctx, podsKey{client: c, of: target}, func() ([]actions.Pod, error) {
		if target.Kind.Can(actions.RunsToEnd) {
			return describeJobPods(ctx, c, target)
		}
		w, err := c.GetWorkload(ctx, target)
		if err != nil {
			return nil, err
		}
		pods, err := c.PodsOf(ctx, w)
		var described []actions.Pod
		pods = podhealth.WorstFirst(pods, time.Now())
		for _, pod := range pods {
			described = append(described, describePod(c, pod, w))
		}
		explainTroubles(ctx, c, described, pods)
		measure(ctx, c, described, metav1.ListOptions{LabelSelector: w.Selector})
		unwell := slices.DeleteFunc(slices.Clone(described), func(pod actions.Pod) bool { return pod.Healthy })
		return append(unwell, slices.DeleteFunc(described, func(pod actions.Pod) bool { return !pod.Healthy })...), err
	})
}

// podsKey says which pods a read is of.
type podsKey struct {
	client         *kube.Client
	of             actions.Target
	wholeNamespace bool
	selector       string
}

// readShared is [kube.Read] for pods, which everyone who asks for the same at the same time gets from one list.
func readShared(ctx context.Context, key podsKey, list func() ([]actions.Pod, error)) ([]actions.Pod, error) {
	return kube.Read(key.client, key.of, func() ([]actions.Pod, error) { return bulk.Share(ctx, key, list) })
}

// explainTroubles improves, from their events, on the troubles of the first few pods that need it. Described[i] describes pods[i].
func explainTroubles(ctx context.Context, c *kube.Client, described []actions.Pod, pods []*corev1.Pod) {
	now, left := time.Now(), kube.ParallelLookups
	var lookups sync.WaitGroup
	for i, pod := range pods {
		if found := podhealth.Examine(pod, now); found.NeedsEvents && left > 0 {
			left--
			lookups.Go(func() { described[i].Trouble = podhealth.Explain(pod, found, c.PodEvents(ctx, pod), now).Cause })
		}
	}
	lookups.Wait()
}

// FindPods returns the pods of exactly that name in the given namespaces, or in all if that is nil.
// A namespace that is forbidden is passed over, unless all are.
func FindPods(ctx context.Context, c *kube.Client, namespaces []string, name string) ([]actions.Target, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, nil
	}
	if namespaces == nil {
		namespaces = []string{metav1.NamespaceAll}
	}
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	found, faults := make([][]actions.Target, len(namespaces)), make([]error, len(namespaces))
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	var lookups errgroup.Group
	lookups.SetLimit(kube.ParallelLookups)
	for i, namespace := range namespaces {
		lookups.Go(func() error {
			list, err := c.API.CoreV1().Pods(namespace).List(ctx, named)
			faults[i] = err
			if apierrors.IsForbidden(err) {
				return nil
			}
			if err != nil {
				return err
			}
			for j := range list.Items {
				found[i] = append(found[i], c.TargetOf(actions.KindPod, &list.Items[j]))
			}
			return nil
		})
	}
	// Any other failure could hide a namesake, and one match would then pass for the only one.
	err := lookups.Wait()
	if err == nil && !slices.Contains(faults, nil) {
		err = cmp.Or(faults...)
	}
	if err != nil {
		return nil, kube.Explain(err, actions.Target{Kind: actions.KindPod, Name: name})
	}
	return slices.Concat(found...), nil
}

func describePod(c *kube.Client, pod *corev1.Pod, workload *kube.Workload) actions.Pod {
	described := actions.Pod{
		Target:   c.TargetOf(actions.KindPod, pod),
		State:    podhealth.State(pod),
		Healthy:  podhealth.Serving(pod) || pod.Status.Phase == corev1.PodSucceeded && pod.DeletionTimestamp == nil,
		Restarts: podhealth.Restarts(pod),
		Node:     pod.Spec.NodeName,
		Created:  pod.CreationTimestamp.Time,
	}
	markUnwell(&described, podhealth.Examine(pod, time.Now()))
	markUnwell(&described, podhealth.ExamineResize(pod))
	described.Role, _ = podspec.Role(pod.Labels)
	if workload != nil {
		described.Workload = ptr.To(workload.Target)
		described.Spared, described.Outage = workload.SparedBy(pod), workload.Strategy().Name == kube.StrategyRecreate
	}
	for i, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		sidecar := i >= len(pod.Spec.Containers)
		if sidecar && ptr.Deref(container.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways {
			continue
		}
		resources := ptr.Deref(podhealth.Status(pod, container.Name).Resources, container.Resources)
		described.Containers = append(described.Containers, actions.Container{Name: container.Name, Sidecar: sidecar, Resources: resources})
	}
	return described
}

// markUnwell marks the pod as unwell if there is a trouble. The first one stands.
func markUnwell(p *actions.Pod, found podhealth.Trouble) {
	if found.Kind != podhealth.None && p.Trouble == "" {
		p.Healthy, p.Trouble = false, found.Cause
	}
}

// PodsIn lists the pods of the target's namespace that have not ended and that match the label selector, which may be empty. It
// leaves their workloads out.
func PodsIn(ctx context.Context, c *kube.Client, target actions.Target, selector string) ([]actions.Pod, error) {
	return readShared(ctx, podsKey{client: c, of: target, wholeNamespace: true, selector: selector}, func() ([]actions.Pod, error) {
		if target.Namespace == "" {
			return nil, &actions.Refusal{Reason: actions.Invalid, Cause: "The namespace is missing.", Next: "Name it."}
		}
		selection := metav1.ListOptions{LabelSelector: selector, FieldSelector: kube.NotEnded().String()}
		source := listwatch.From(c.Options.Limiter, c.API.CoreV1().Pods(target.Namespace), selection)
		trim := podtrim.New() // It has the pods share their sizes.
		pods, err := listwatch.List(ctx, source, func(pod *corev1.Pod) actions.Pod { return describePod(c, trim(pod), nil) })
		measure(ctx, c, pods, metav1.ListOptions{LabelSelector: selector})
		return pods, err
	})
}

// measure fills in [actions.Container.Use] for pods of one namespace, all of which the selection matches, and marks those that are pinned
// at a CPU limit. It does neither where no metrics API answers.
func measure(ctx context.Context, c *kube.Client, pods []actions.Pod, selection metav1.ListOptions) {
	if len(pods) == 0 {
		return
	}
	use := c.UseOf(ctx, pods[0].Target.Namespace, selection)
	for i := range pods {
		pod := &pods[i]
		for j, container := range pod.Containers {
			pod.Containers[j].Use = use[kube.ContainerKey{Pod: pod.Target.Name, Container: container.Name}]
			markUnwell(pod, podhealth.ExamineCPU(container.Name, container.Resources.Limits, pod.Containers[j].Use))
		}
	}
}
