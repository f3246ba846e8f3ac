package main

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

const targetLabel = "bench-target"

var teams = []string{"checkout", "search", "payments", "catalog", "billing", "mail", "ledger", "gateway"}

func workloadName(namespace string, i int) string {
	return fmt.Sprintf("%s-%s-%04d", teams[i%len(teams)], namespace[:1], i)
}

// inParallel runs do for 0 to count-1, with so many at once.
func inParallel(ctx context.Context, count, workers int, do func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := range count {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// fill creates a namespace's workloads, once. Commands go to the first 200, and a tenth of the rest have autoscalers.
func (l *lab) fill(ctx context.Context, namespace string) error {
	if l.filled[namespace] {
		return nil
	}
	count := workloadCounts[namespace]
	progress(fmt.Sprintf("Creating %d workloads", count))
	l.filled[namespace] = true
	if err := cluster.CreateNamespace(ctx, l.kube.Client, namespace); err != nil {
		return err
	}
	return inParallel(ctx, count, 8, func(ctx context.Context, i int) error {
		name := workloadName(namespace, i)
		object, err := deployment(name)
		if err != nil {
			return err
		}
		if i < people {
			object.Labels[targetLabel] = "true"
		}
		_, err = l.admin.AppsV1().Deployments(namespace).Create(ctx, object, metav1.CreateOptions{})
		if err != nil || i < people || i%10 != 0 {
			return err
		}
		_, err = l.admin.AutoscalingV2().HorizontalPodAutoscalers(namespace).Create(ctx, &autoscalingv2.HorizontalPodAutoscaler{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
				ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: name}, MaxReplicas: 10,
			},
		}, metav1.CreateOptions{})
		return err
	})
}

// deployment has what real ones have: a sidecar, probes, twenty variables, and kubectl's copy of itself.
func deployment(name string) (*appsv1.Deployment, error) {
	labels := func() map[string]string {
		return map[string]string{"app": name, "app.kubernetes.io/part-of": "shop", "app.kubernetes.io/version": "1.42.0"}
	}
	object := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels()},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(3)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels()}, Spec: podSpec()},
		},
	}
	applied, err := json.Marshal(object)
	object.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: string(applied)}
	return object, err
}

func podSpec() corev1.PodSpec {
	container := func(name string, variables int) corev1.Container {
		sizes := corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("250m"), corev1.ResourceMemory: resource.MustParse("256Mi")}
		probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(8080)}}}
		each := corev1.Container{
			Name: name, Image: "registry.example.com/shop/" + name + ":1.42.0",
			Resources: corev1.ResourceRequirements{Requests: sizes, Limits: sizes}, ReadinessProbe: probe, LivenessProbe: probe,
		}
		for i := range variables {
			each.Env = append(each.Env, corev1.EnvVar{Name: fmt.Sprint("SHOP_SETTING_", i), Value: strings.Repeat("v", 40)})
		}
		return each
	}
	return corev1.PodSpec{Containers: []corev1.Container{container("app", 16), container("proxy", 4)}}
}
