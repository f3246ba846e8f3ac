package actions

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds that actions work on.
const (
	KindDeployment  Kind = "Deployment"
	KindStatefulSet Kind = "StatefulSet"
	KindDaemonSet   Kind = "DaemonSet"
	KindPod         Kind = "Pod"
	KindAutoscaler  Kind = "HorizontalPodAutoscaler"
	KindJob         Kind = "Job"
	KindCronJob     Kind = "CronJob"
	KindNode        Kind = "Node"
	KindService     Kind = "Service"
	KindClaim       Kind = "PersistentVolumeClaim"
	// KindRollout is the workload of Argo Rollouts, and KindScaledObject the autoscaler of KEDA.
	KindRollout      Kind = "Rollout"
	KindScaledObject Kind = "ScaledObject"
)

// kindRow says how a kind is named, and what it can do. Code elsewhere asks for a capability, and does not list kinds.
type kindRow struct {
	kind     Kind
	resource schema.GroupVersionResource
	// shortNames are what people may type besides the singular and the plural.
	shortNames []string
	// noun names the kind in the middle of a sentence.
	noun         string
	capabilities Capability
	// integration is the one without which the kind is off, if any.
	integration Integration
}

// rollsOutPods is what the kinds that roll out a pod template have in common.
const rollsOutPods = Restartable | KeepsPods | HasRevisions | RunsContainers

var kindTable = []kindRow{
	{
		kind: KindDeployment, noun: "Deployment", shortNames: []string{"deploy"},
		resource:     appsv1.SchemeGroupVersion.WithResource("deployments"),
		capabilities: rollsOutPods | Scalable | Pausable | UsesReplicaSets,
	},
	{
		kind: KindStatefulSet, noun: "StatefulSet", shortNames: []string{"sts"},
		resource:     appsv1.SchemeGroupVersion.WithResource("statefulsets"),
		capabilities: rollsOutPods | Scalable | StableIdentity,
	},
	{
		kind: KindDaemonSet, noun: "DaemonSet", shortNames: []string{"ds"},
		resource:     appsv1.SchemeGroupVersion.WithResource("daemonsets"),
		capabilities: rollsOutPods | PodPerNode,
	},
	{
		kind: KindRollout, noun: "Rollout", shortNames: []string{"ro"}, integration: IntegrationRollouts,
		resource:     schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"},
		capabilities: rollsOutPods | Scalable | Pausable | Promotable | UsesReplicaSets | CustomResource,
	},
	{
		kind: KindPod, noun: "pod", shortNames: []string{"po"},
		resource:     corev1.SchemeGroupVersion.WithResource("pods"),
		capabilities: RunsContainers,
	},
	{
		kind: KindAutoscaler, noun: "autoscaler", shortNames: []string{"hpa", "autoscaler"},
		resource:     autoscalingv2.SchemeGroupVersion.WithResource("horizontalpodautoscalers"),
		capabilities: HasBounds,
	},
	{
		kind: KindCronJob, noun: "CronJob", shortNames: []string{"cj"}, integration: IntegrationJobs,
		resource:     batchv1.SchemeGroupVersion.WithResource("cronjobs"),
		capabilities: RunsToEnd | Scheduled,
	},
	{
		kind: KindJob, noun: "Job", integration: IntegrationJobs,
		resource:     batchv1.SchemeGroupVersion.WithResource("jobs"),
		capabilities: RunsToEnd,
	},
	{
		kind: KindNode, noun: "node", shortNames: []string{"no"}, integration: IntegrationNodes,
		resource:     corev1.SchemeGroupVersion.WithResource("nodes"),
		capabilities: HostsPods,
	},
	{
		kind: KindScaledObject, noun: "ScaledObject", shortNames: []string{"so"}, integration: IntegrationKEDA,
		resource:     schema.GroupVersionResource{Group: "keda.sh", Version: "v1alpha1", Resource: "scaledobjects"},
		capabilities: HasBounds | CustomResource,
	},
	{
		kind: KindService, noun: "Service", shortNames: []string{"svc"}, integration: IntegrationServices,
		resource:     corev1.SchemeGroupVersion.WithResource("services"),
		capabilities: RoutesTraffic,
	},
	{
		kind: KindClaim, noun: "volume claim", shortNames: []string{"pvc"}, integration: IntegrationVolumes,
		resource:     corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"),
		capabilities: HoldsData,
	},
}
