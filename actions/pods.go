package actions

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/podtrim"
	"github.com/deckhand-bot/deckhand/internal/listwatch"
)

// parallelLookups bounds the requests that one read of pods has in flight.
const parallelLookups = 16

// Pod is how one pod stands.
type Pod struct {
	Target Target
	// State is one word or two, much as kubectl has it: "Running", "Not ready", "CrashLoopBackOff".
	State   string
	Healthy bool
	// Trouble says what is wrong. It is empty for a pod that is well, or merely starting or stopping.
	Trouble    string
	Restarts   int32
	Node       string
	Created    time.Time
	Containers []Container
	// Owner is the workload that a restart would roll, or nil if there is none.
	Owner *Target
	// Spared says why that restart would leave this pod as it is, if it would.
	Spared string
	// Outage is set if that restart would stop every pod before it starts one.
	Outage bool
	// Protected says which budget would refuse its eviction now, and Ended is set if it has stopped or is being deleted. Only
	// [Cluster.Pod] fills them in.
	Protected string
	Ended     bool
}

// Container is a container that runs for the life of its pod.
type Container struct {
	Name    string
	Sidecar bool
	// Resources are those in force, where the node reports them, and otherwise those asked for.
	Resources corev1.ResourceRequirements
	// Use is what it uses now, or nil if no metrics API says.
	Use corev1.ResourceList
}

// Pod reads one pod.
func (c *Cluster) Pod(ctx context.Context, target Target) (Pod, error) {
	return read(c, target, func() (Pod, error) {
		pod, err := livePod(ctx, c.client, target)
		if err != nil {
			return Pod{}, err
		}
		owner, err := ownerOf(ctx, c, pod)
		described := []Pod{describePod(c, pod, owner)}
		described[0].Protected, described[0].Ended = evictionBar(ctx, c.client, pod), !podhealth.Live(pod)
		explainTroubles(ctx, c.client, described, []*corev1.Pod{pod})
		measure(ctx, c.client, described, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", pod.Name).String()})
		return described[0], err
	})
}

// Pods lists a workload's pods, unhealthy ones first. Those of a Job, or of a CronJob's newest Job, come newest first.
func (c *Cluster) Pods(ctx context.Context, target Target) ([]Pod, error) {
	return read(c, target, func() ([]Pod, error) {
		if target.Kind.Can(RunsToEnd) {
			return describeJobPods(ctx, c, target)
		}
		w, err := getWorkload(ctx, c, target)
		if err != nil {
			return nil, err
		}
		pods, err := podsOf(ctx, c, w)
		var described []Pod
		pods = podhealth.WorstFirst(pods, time.Now())
		for _, pod := range pods {
			described = append(described, describePod(c, pod, w))
		}
		explainTroubles(ctx, c.client, described, pods)
		measure(ctx, c.client, described, metav1.ListOptions{LabelSelector: w.selector})
		unwell := slices.DeleteFunc(slices.Clone(described), func(pod Pod) bool { return pod.Healthy })
		return append(unwell, slices.DeleteFunc(described, func(pod Pod) bool { return !pod.Healthy })...), err
	})
}

// explainTroubles improves, from their events, on the troubles of the first few pods that need it. Described[i] describes pods[i].
func explainTroubles(ctx context.Context, client kubernetes.Interface, described []Pod, pods []*corev1.Pod) {
	now, left := time.Now(), parallelLookups
	var lookups sync.WaitGroup
	for i, pod := range pods {
		if found := podhealth.Examine(pod, now); found.NeedsEvents && left > 0 {
			left--
			lookups.Go(func() { described[i].Trouble = podhealth.Explain(pod, found, podEvents(ctx, client, pod), now).Cause })
		}
	}
	lookups.Wait()
}

// FindPods returns the pods of exactly that name in the given namespaces, or in all if that is nil.
// A namespace that is forbidden is passed over, unless all are.
func (c *Cluster) FindPods(ctx context.Context, namespaces []string, name string) ([]Target, error) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return nil, nil
	}
	if namespaces == nil {
		namespaces = []string{metav1.NamespaceAll}
	}
	namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	found, faults := make([][]Target, len(namespaces)), make([]error, len(namespaces))
	named := metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", name).String()}
	var lookups errgroup.Group
	lookups.SetLimit(parallelLookups)
	for i, namespace := range namespaces {
		lookups.Go(func() error {
			list, err := c.client.CoreV1().Pods(namespace).List(ctx, named)
			faults[i] = err
			if apierrors.IsForbidden(err) {
				return nil
			}
			if err != nil {
				return err
			}
			for j := range list.Items {
				found[i] = append(found[i], targetOf(c, KindPod, &list.Items[j]))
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
		return nil, explain(err, Target{Kind: KindPod, Name: name})
	}
	return slices.Concat(found...), nil
}

// listPods lists in pages. The pods are trimmed by package podtrim, and must not be changed.
func (c *Cluster) listPods(ctx context.Context, namespace string, selection metav1.ListOptions) ([]*corev1.Pod, error) {
	return listwatch.List(ctx, listwatch.From(c.limiter, c.client.CoreV1().Pods(namespace), selection), podtrim.New())
}

// livePod reads the pod, and refuses a namesake of a target that has a UID.
func livePod(ctx context.Context, client kubernetes.Interface, target Target) (*corev1.Pod, error) {
	if target.Kind != KindPod {
		return nil, &Refusal{Reason: Invalid, Cause: target.String() + " is not a pod.", Next: "Name one of its pods."}
	}
	pod, err := client.CoreV1().Pods(target.Namespace).Get(ctx, target.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	if target.UID != "" && target.UID != pod.UID {
		return nil, namesake(target)
	}
	return pod, nil
}

func describePod(c *Cluster, pod *corev1.Pod, owner *workload) Pod {
	described := Pod{
		Target:   targetOf(c, KindPod, pod),
		State:    podhealth.State(pod),
		Healthy:  podhealth.Serving(pod) || pod.Status.Phase == corev1.PodSucceeded && pod.DeletionTimestamp == nil,
		Restarts: podhealth.Restarts(pod),
		Node:     pod.Spec.NodeName,
		Created:  pod.CreationTimestamp.Time,
	}
	described.blame(podhealth.Examine(pod, time.Now()))
	described.blame(podhealth.ExamineResize(pod))
	if owner != nil {
		described.Owner = ptr.To(owner.target)
		described.Spared, described.Outage = sparedBy(owner, pod), owner.strategy().name == strategyRecreate
	}
	for i, container := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
		sidecar := i >= len(pod.Spec.Containers)
		if sidecar && ptr.Deref(container.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways {
			continue
		}
		resources := ptr.Deref(podhealth.Status(pod, container.Name).Resources, container.Resources)
		described.Containers = append(described.Containers, Container{Name: container.Name, Sidecar: sidecar, Resources: resources})
	}
	return described
}

// blame marks the pod as unwell if there is a trouble. The first one stands.
func (p *Pod) blame(found podhealth.Trouble) {
	if found.Kind != podhealth.None && p.Trouble == "" {
		p.Healthy, p.Trouble = false, found.Cause
	}
}

func sparedBy(owner *workload, pod *corev1.Pod) string {
	strategy := owner.strategy()
	if strategy.name == strategyOnDelete {
		return "the update strategy is OnDelete"
	}
	if set, ok := owner.apiObject.(*appsv1.StatefulSet); ok {
		for index := range min(strategy.partition, owner.replicas) {
			if statefulPodName(set, index) == pod.Name {
				return "the partition holds it back"
			}
		}
	}
	return ""
}
