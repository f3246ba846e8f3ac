package shop

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"time"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// Incident is something that goes wrong in the shop.
type Incident struct {
	Name    string // for flags and URLs
	Title   string // for people
	Command string // what to type first in Slack

	cause   func(context.Context, site) error
	visible func(context.Context, site) (bool, error)
	// alert is nil if no alert fires for it.
	alert func(context.Context, site) (*Alert, error)
}

// site is one installed shop.
type site struct {
	kubernetes.Interface
	namespace string
}

// Incidents lists what can be started.
func Incidents() []Incident {
	return []Incident{
		{
			Name:    "traffic-spike",
			Title:   "A traffic spike pins checkout at its autoscaler's ceiling",
			Command: "/hpa checkout",
			cause:   raiseTraffic,
			visible: checkoutOverloaded,
		},
		{
			Name:    "bad-deploy",
			Title:   "A bad deploy of payments is crash-looping",
			Command: "/kube why payments",
			cause:   deployBadRelease,
			visible: paymentsCrashing,
			alert:   paymentsAlert,
		},
		{
			Name:    "stuck-pod",
			Title:   "A search pod is stuck, and its budget refuses the eviction",
			Command: "/kube pods search",
			cause:   wedgeSearchPod,
			visible: searchPodStuck,
		},
		{
			Name:    "failed-job",
			Title:   "Last night's invoices were not sent",
			Command: "/kube why nightly",
			cause:   failInvoices,
			visible: invoicesFailed,
		},
		{
			Name:    "errors",
			Title:   "Customers see errors, and every pod of web looks well",
			Command: "/kube logs web",
			cause:   logErrors,
			visible: errorsLogged,
		},
		{
			Name:    "bad-node",
			Title:   "The disk of " + badNode + " is full",
			Command: "/kube why " + badNode,
			cause:   fillDisk,
			visible: diskFull,
		},
		{
			Name:    "rotated-secret",
			Title:   "The database password was rotated, and running pods have the old one",
			Command: "/restart using secret/db-creds",
			cause:   rotatePassword,
			visible: passwordRotated,
		},
	}
}

// Start causes the incident in an installed shop, and returns once the cluster
// shows it. Starting one that is under way changes nothing.
func (i Incident) Start(ctx context.Context, config *rest.Config, namespace string) error {
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	shop := site{client, namespace}
	if err := i.cause(ctx, shop); err != nil {
		return fmt.Errorf("start incident %s: %w", i.Name, err)
	}
	visible := func(ctx context.Context) (bool, error) { return i.visible(ctx, shop) }
	if err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, waitTimeout, true, visible); err != nil {
		return fmt.Errorf("wait for incident %s to show: %w", i.Name, err)
	}
	return nil
}

// raiseTraffic brings as much load as eight pods carry at the autoscaler's target.
func raiseTraffic(ctx context.Context, shop site) error {
	return node.SetCPUDemand(ctx, shop, shop.namespace, "deployment", "checkout", "1100m")
}

// checkoutOverloaded also holds if the ceiling was raised beforehand, and the
// autoscaler has absorbed the spike.
func checkoutOverloaded(ctx context.Context, shop site) (bool, error) {
	hpa, err := shop.AutoscalingV2().HorizontalPodAutoscalers(shop.namespace).Get(ctx, "checkout", metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	pinned := hpa.Status.CurrentReplicas == hpa.Spec.MaxReplicas &&
		slices.ContainsFunc(hpa.Status.Conditions, func(c autoscalingv2.HorizontalPodAutoscalerCondition) bool {
			return c.Type == autoscalingv2.ScalingLimited && c.Reason == "TooManyReplicas"
		})
	return pinned || hpa.Status.CurrentReplicas > 4, nil
}

//go:embed bad-deploy.yaml
var badDeploy []byte

func deployBadRelease(ctx context.Context, shop site) error {
	patch, err := yaml.YAMLToJSON(badDeploy)
	if err != nil {
		return err
	}
	deployments := shop.AppsV1().Deployments(shop.namespace)
	payments, err := deployments.Get(ctx, "payments", metav1.GetOptions{})
	if err != nil {
		return err
	}
	if payments.Spec.Paused || *payments.Spec.Replicas == 0 {
		return errors.New("payments would start no new pod: resume it or scale it up first")
	}
	_, err = deployments.Patch(ctx, "payments", types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: "release-pipeline"})
	return err
}

func paymentsCrashing(ctx context.Context, shop site) (bool, error) {
	pods, err := shop.pods(ctx, "payments")
	return slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
			return c.State.Waiting != nil && c.State.Waiting.Reason == "CrashLoopBackOff"
		})
	}), err
}

// wedgeSearchPod annotates one pod and not the template, so its replacement is healthy.
func wedgeSearchPod(ctx context.Context, shop site) error {
	pods, err := shop.pods(ctx, "search")
	switch {
	case err != nil:
		return err
	case len(pods) == 0:
		return errors.New("search has no pods: scale it up first")
	case slices.ContainsFunc(pods, wedged):
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"true",%q:%q}}}`, node.NeverReady, node.Log,
		"INFO merging index segments\nERROR still waiting for the index lock; not serving queries")
	_, err = shop.CoreV1().Pods(shop.namespace).Patch(ctx, pods[0].Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func wedged(pod corev1.Pod) bool { return pod.Annotations[node.NeverReady] != "" }

// searchPodStuck waits for the budget too: until it has counted the pod as
// unhealthy, it lets the pod go.
func searchPodStuck(ctx context.Context, shop site) (bool, error) {
	pods, err := shop.pods(ctx, "search")
	if err != nil {
		return false, err
	}
	budget, err := shop.PolicyV1().PodDisruptionBudgets(shop.namespace).Get(ctx, "search", metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	stuck := slices.ContainsFunc(pods, func(pod corev1.Pod) bool {
		return wedged(pod) && len(pod.Status.ContainerStatuses) > 0 && !pod.Status.ContainerStatuses[0].Ready
	})
	return stuck && budget.Status.CurrentHealthy < budget.Status.ExpectedPods, nil
}

// pods lists an application's pods, other than those that are being deleted.
func (s site) pods(ctx context.Context, app string) ([]corev1.Pod, error) {
	list, err := s.CoreV1().Pods(s.namespace).List(ctx, metav1.ListOptions{LabelSelector: "app=" + app})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }), nil
}
