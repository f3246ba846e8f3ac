package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const templateHash = "7c9f8d6b54"

// podSet is a ReplicaSet with its pods, in the namespace of the hundred. The parts share the sets: see [lab.adopt].
type podSet struct {
	name string
	pods int
}

var (
	evicted = podSet{"evicted", 1000}
	resized = podSet{"resized", 250}
	scaled  = podSet{"scaled", 100}
	// One in fifty of these is in a crash loop.
	unwell = podSet{"unwell", 1650}

	podSets = []podSet{evicted, resized, scaled, unwell}
)

func (s podSet) labels() map[string]string {
	return map[string]string{
		"app": "shop", "set": s.name, appsv1.DefaultDeploymentUniqueLabelKey: templateHash,
		"app.kubernetes.io/part-of": "shop", "app.kubernetes.io/version": "1.42.0", "app.kubernetes.io/component": "backend",
	}
}

func (s podSet) replicaSet() string { return s.name + "-" + templateHash }

func (s podSet) podName(i int) string { return fmt.Sprintf("%s-%05d", s.replicaSet(), i) }

// createPods makes the 3,000 pods, once, with the status that a kubelet would give them.
func (l *lab) createPods(ctx context.Context) error {
	if l.podBytes > 0 {
		return nil
	}
	if err := l.fill(ctx, hundred); err != nil {
		return err
	}
	progress("Creating 3,000 pods")
	for _, set := range podSets {
		if err := l.createPodSet(ctx, set); err != nil {
			return err
		}
	}
	sample, err := l.admin.CoreV1().Pods(hundred).Get(ctx, evicted.podName(0), metav1.GetOptions{})
	if err != nil {
		return err
	}
	data, err := json.Marshal(sample)
	l.podBytes = len(data)
	l.about += fmt.Sprintf(" A pod is %d bytes of JSON.", l.podBytes)
	return err
}

func (l *lab) createPodSet(ctx context.Context, set podSet) error {
	owner, err := l.admin.AppsV1().ReplicaSets(hundred).Create(ctx, &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: set.replicaSet(), Labels: set.labels()},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: new(int32(set.pods)), Selector: &metav1.LabelSelector{MatchLabels: set.labels()},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: set.labels()}, Spec: podSpec()},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	pods := l.admin.CoreV1().Pods(hundred)
	return inParallel(ctx, set.pods, 8, func(ctx context.Context, i int) error {
		pod, err := pods.Create(ctx, newPod(set, i, owner), metav1.CreateOptions{FieldManager: "kube-controller-manager"})
		if err != nil {
			return err
		}
		setRunning(pod, i, set == unwell && i%50 == 0)
		_, err = pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{FieldManager: "kubelet"})
		return err
	})
}

// newPod adds to the template what admission and the scheduler would.
func newPod(set podSet, i int, owner *appsv1.ReplicaSet) *corev1.Pod {
	pod := &corev1.Pod{Spec: podSpec(), ObjectMeta: metav1.ObjectMeta{
		Name: set.podName(i), GenerateName: owner.Name + "-", Labels: set.labels(),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))},
		Annotations: map[string]string{
			"checksum/config": strings.Repeat("5e", 32), "prometheus.io/scrape": "true", "prometheus.io/port": "9090",
		},
	}}
	pod.Spec.NodeName = fmt.Sprint("node-", i%100)
	source := corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "shop"}}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "config", VolumeSource: source}}
	pod.Spec.Containers[0].VolumeMounts = []corev1.VolumeMount{{Name: "config", MountPath: "/etc/shop"}}
	return pod
}

func setRunning(pod *corev1.Pod, i int, crashing bool) {
	began, status := pod.CreationTimestamp, &pod.Status
	status.Phase, status.StartTime = corev1.PodRunning, &began
	status.HostIP, status.PodIP = fmt.Sprint("10.0.0.", 1+i%100), fmt.Sprintf("10.1.%d.%d", i/250, 1+i%250)
	for _, kind := range []corev1.PodConditionType{
		corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.PodReady, corev1.ContainersReady, corev1.PodScheduled,
	} {
		condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: began}
		if crashing && (kind == corev1.PodReady || kind == corev1.ContainersReady) {
			condition.Status = corev1.ConditionFalse
		}
		status.Conditions = append(status.Conditions, condition)
	}
	for n, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, ImageID: container.Image + "@sha256:" + strings.Repeat("a7", 32),
			ContainerID: fmt.Sprintf("containerd://%063x%d", i, n), Ready: true, Started: new(true),
			State:     corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: began}},
			Resources: &container.Resources, AllocatedResources: container.Resources.Requests,
		})
	}
	if app := &status.ContainerStatuses[0]; crashing {
		app.Ready, app.RestartCount = false, 7
		app.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		app.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", FinishedAt: began}
	}
}

// adopt creates a Deployment, and makes it the owner of the sets, whose pods it reports as ready. It asks for so many fewer than it has.
//
// Moving a set costs one write, where new pods would cost two each. The selector is the Deployment's alone, so the bot lists
// and keeps these pods as if it had never seen them.
func (l *lab) adopt(ctx context.Context, name string, fewer int32, sets ...podSet) error {
	if err := l.createPods(ctx); err != nil {
		return err
	}
	object, err := deployment(name)
	if err != nil {
		return err
	}
	var names []string
	var pods int32
	for _, set := range sets {
		names, pods = append(names, set.name), pods+int32(set.pods)
	}
	object.Spec.Replicas, object.Spec.Template.Labels = new(pods-fewer), sets[0].labels()
	object.Spec.Selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: "set", Operator: metav1.LabelSelectorOpIn, Values: names},
		{Key: "not-" + name, Operator: metav1.LabelSelectorOpDoesNotExist},
	}}
	deployments := l.admin.AppsV1().Deployments(hundred)
	object, err = deployments.Create(ctx, object, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	// No controller runs, so the status answers the coming scale beforehand.
	object.Status = appsv1.DeploymentStatus{
		ObservedGeneration: object.Generation + 1, Replicas: pods, UpdatedReplicas: pods, ReadyReplicas: pods, AvailableReplicas: pods,
	}
	if _, err := deployments.UpdateStatus(ctx, object, metav1.UpdateOptions{}); err != nil {
		return err
	}
	owner, err := json.Marshal(metav1.NewControllerRef(object, appsv1.SchemeGroupVersion.WithKind("Deployment")))
	patch := fmt.Appendf(nil, `{"metadata":{"ownerReferences":[%s]}}`, owner)
	for _, set := range sets {
		if err == nil {
			_, err = l.admin.AppsV1().ReplicaSets(hundred).Patch(ctx, set.replicaSet(), types.MergePatchType, patch, metav1.PatchOptions{})
		}
	}
	return err
}
