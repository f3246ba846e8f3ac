package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
)

const (
	teamClusters   = 10
	teamNamespaces = 100
	// teamWorkloads are in each namespace, beside an autoscaler, a CronJob and a quota.
	teamWorkloads = 5
)

// manyNamespaces measures a bot that has a Role in each of many namespaces, and so watches each kind in each of them.
func (l *lab) manyNamespaces(ctx context.Context) ([]row, error) {
	namespaces := make([]string, teamNamespaces)
	for i := range namespaces {
		namespaces[i] = fmt.Sprintf("team-%02d", i)
		l.filled[namespaces[i]] = true
	}
	err := inParallel(ctx, len(namespaces), 8, func(ctx context.Context, i int) error { return l.fillTeam(ctx, namespaces[i]) })
	if err != nil {
		return nil, err
	}
	members, err := l.join(ctx, teamClusters-1, namespaces...)
	if err != nil {
		return nil, err
	}
	in, err := l.startHub(ctx, members, namespaces...)
	if err != nil {
		return nil, err
	}
	total := teamNamespaces * teamWorkloads
	if err := in.awaitSettled(ctx); err != nil {
		return nil, err
	}
	if err := in.awaitClusters(ctx, fmt.Sprint("of ", total, " workloads"), teamClusters); err != nil {
		return nil, err
	}
	quiet, err := in.peak()
	if err != nil {
		return nil, err
	}

	// An autoscaler's status changes all day long, so its watch is never quiet.
	err = inParallel(ctx, len(namespaces), 8, func(ctx context.Context, i int) error { return l.stirTeam(ctx, namespaces[i]) })
	if err != nil {
		return nil, err
	}
	if err := in.awaitSettled(ctx); err != nil {
		return nil, err
	}
	raised := fmt.Sprint(teamClusters*teamNamespaces, " autoscalers")
	if err := in.askUntil(ctx, 0, "/kube hpa", func(answer string) bool { return strings.Contains(answer, raised) }); err != nil {
		return nil, err
	}
	busy, err := in.peak()
	return []row{
		under("Memory, 10 clusters of 100 named namespaces", quiet, 150),
		under("The same, with an autoscaler at work in each namespace", busy, 150),
	}, err
}

// awaitSettled returns once the bot has stopped listing: for five seconds it has made fewer calls than it has clusters, each second.
func (in *installation) awaitSettled(ctx context.Context) error {
	const period = 5 * time.Second
	var before float64
	return wait.PollUntilContextCancel(ctx, period, false, func(ctx context.Context) (bool, error) {
		metrics, err := in.Metrics(ctx)
		calls := metrics[`deckhand_kubernetes_calls_total{code="200",method="get"}`]
		settled := calls > 0 && calls-before < teamClusters*period.Seconds()
		before = calls
		return settled, err
	})
}

func (l *lab) fillTeam(ctx context.Context, namespace string) error {
	if err := cluster.CreateNamespace(ctx, l.kube.Client, namespace); err != nil {
		return err
	}
	create := metav1.CreateOptions{}
	for i := range teamWorkloads {
		object, err := deployment(workloadName(namespace, i))
		if err != nil {
			return err
		}
		if object, err = l.admin.AppsV1().Deployments(namespace).Create(ctx, object, create); err != nil {
			return err
		}
		pods := *object.Spec.Replicas
		object.Status = appsv1.DeploymentStatus{
			ObservedGeneration: object.Generation, Replicas: pods, UpdatedReplicas: pods, ReadyReplicas: pods, AvailableReplicas: pods,
		}
		if _, err := l.admin.AppsV1().Deployments(namespace).UpdateStatus(ctx, object, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	named := metav1.ObjectMeta{Name: "team"}
	scaled := autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: workloadName(namespace, 0)}
	autoscaler := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: named, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{ScaleTargetRef: scaled, MaxReplicas: 10},
	}
	if _, err := l.admin.AutoscalingV2().HorizontalPodAutoscalers(namespace).Create(ctx, autoscaler, create); err != nil {
		return err
	}
	cronJob := &batchv1.CronJob{ObjectMeta: named, Spec: batchv1.CronJobSpec{Schedule: "0 0 29 2 *"}}
	cronJob.Spec.JobTemplate.Spec.Template.Spec = podSpec()
	cronJob.Spec.JobTemplate.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	if _, err := l.admin.BatchV1().CronJobs(namespace).Create(ctx, cronJob, create); err != nil {
		return err
	}
	_, err := l.admin.CoreV1().ResourceQuotas(namespace).Create(ctx, &corev1.ResourceQuota{ObjectMeta: named}, create)
	return err
}

func (l *lab) stirTeam(ctx context.Context, namespace string) error {
	patch := []byte(`{"status":{"currentReplicas":3,"desiredReplicas":3}}`)
	autoscalers := l.admin.AutoscalingV2().HorizontalPodAutoscalers(namespace)
	_, err := autoscalers.Patch(ctx, "team", types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}
