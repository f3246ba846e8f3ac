package why

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/follow"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podhealth"
	"github.com/deckhand-bot/deckhand/actions/internal/services"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// mostSuspects bounds the Services that a workload's diagnosis looks into, and the pods whose ports are read for each.
const mostSuspects = 3

var noEndpoints = health.Verdict{Level: health.Broken, Code: health.NoEndpoints}

// weighServices adds whether traffic reaches a workload's ready pods.
func weighServices(ctx context.Context, c *kube.Client, s follow.Snapshot, d *health.Diagnosis) {
	serving := slices.DeleteFunc(slices.Clone(s.Pods), func(pod *corev1.Pod) bool { return !podhealth.Serving(pod) })
	if len(serving) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, kube.AdviceTimeout)
	defer cancel()
	working, suspects, err := sortServices(ctx, c, s.Workload.Target, serving)
	for _, service := range suspects[:min(len(suspects), mostSuspects)] {
		var selected []*corev1.Pod
		if selected, err = selectedBy(ctx, c, service); err != nil {
			break
		}
		own := slices.ContainsFunc(serving, func(pod *corev1.Pod) bool { return services.Selects(service, pod.Labels) })
		switch {
		case own:
			verdict, finding, unread := examinePorts(ctx, c, service, selected)
			if err = unread; verdict.Level.Unhealthy() {
				d.Weigh(verdict, finding)
			}
		case len(selected) > 0:
			if service.Name == s.Workload.Target.Name {
				d.Evidence = append(d.Evidence, fmt.Sprintf("Service “%s” leads to other pods, such as %s.", service.Name, selected[0].Name))
			}
		// One for a canary, or for a database's replicas, is often empty by design.
		case service.Name == s.Workload.Target.Name || len(working) == 0:
			d.Weigh(noEndpoints, selectorFault(service, "The pods of "+s.Workload.Target.Name, serving[0].Labels))
		default:
			d.Evidence = append(d.Evidence, fmt.Sprintf("Service “%s” selects no pod, which may be meant.", service.Name))
		}
	}
	if err != nil {
		d.Evidence = append(d.Evidence, notChecked("its Services", err))
	} else if d.Healthy() && len(working) > 0 {
		d.Evidence = append(d.Evidence, "Services that lead to its pods: "+phrase.ListSome(working)+".")
	}
}

// sortServices names the Services that lead to the workload's ready pods, and returns those that may be meant to and do not.
func sortServices(
	ctx context.Context, c *kube.Client, workload actions.Target, serving []*corev1.Pod,
) (working []string, suspects []*corev1.Service, err error) {
	all, err := c.ListServices(ctx, workload.Namespace)
	var whole *corev1.Pod // A trimmed pod has no ports.
	for _, service := range all {
		selects := slices.ContainsFunc(serving, func(pod *corev1.Pod) bool { return services.Selects(&service, pod.Labels) })
		if selects && whole == nil {
			if whole, err = c.GetPod(ctx, c.TargetOf(actions.KindPod, serving[0])); err != nil {
				return nil, nil, err
			}
		}
		switch {
		case selects && services.ExaminePorts(&service, &whole.Spec) == nil:
			working = append(working, service.Name)
		case service.Name == workload.Name && services.HasSelector(&service):
			suspects = slices.Insert(suspects, 0, &service)
		case selects || services.MeantFor(&service, workload.Name):
			suspects = append(suspects, &service)
		}
	}
	return working, suspects, err
}

// selectedBy lists the live pods that a Service selects.
func selectedBy(ctx context.Context, c *kube.Client, service *corev1.Service) ([]*corev1.Pod, error) {
	pods, err := c.ListPods(ctx, service.Namespace, metav1.ListOptions{LabelSelector: services.Selector(service)})
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !podhealth.Live(pod) }), err
}

// selectorFault is the cause for a Service that selects no pod. Whose names the pods that have those labels.
func selectorFault(service *corev1.Service, whose string, labels map[string]string) string {
	cause := fmt.Sprintf("Service “%s” has no endpoints: its selector, %s, matches no pod.", service.Name, services.Selector(service))
	if whose == "" {
		return cause
	}
	return fmt.Sprintf("%s %s have %s.", cause, whose, services.Mismatch(service, labels))
}

// examinePorts judges a Service by one pod of each of the first few controllers that it selects. One that takes its traffic is enough.
func examinePorts(ctx context.Context, c *kube.Client, service *corev1.Service, selected []*corev1.Pod) (health.Verdict, string, error) {
	verdict, finding := health.Verdict{Level: health.OK}, ""
	var controllers []string
	for _, pod := range selected {
		controller := pod.Name
		if owner := metav1.GetControllerOf(pod); owner != nil {
			controller = owner.Name
		}
		if slices.Contains(controllers, controller) || len(controllers) == mostSuspects || !isEndpoint(service, pod) {
			continue
		}
		controllers = append(controllers, controller)
		whole, err := c.GetPod(ctx, c.TargetOf(actions.KindPod, pod))
		if err != nil {
			return health.Verdict{}, "", err
		}
		fault := services.ExaminePorts(service, &whole.Spec)
		if fault == nil {
			return health.Verdict{Level: health.OK}, "", nil
		}
		verdict, finding = describePortFault(service, *fault, services.DeclaredPorts(&whole.Spec))
	}
	return verdict, finding, nil
}

func isEndpoint(service *corev1.Service, pod *corev1.Pod) bool {
	return podhealth.Serving(pod) || service.Spec.PublishNotReadyAddresses && pod.Status.Phase == corev1.PodRunning
}

func describePortFault(service *corev1.Service, fault services.PortFault, declared string) (health.Verdict, string) {
	port, target := fault.Port, fault.Port.TargetPort.String()+services.ProtocolSuffix(fault.Port.Protocol)
	if fault.Certain {
		return noEndpoints, fmt.Sprintf("Service “%s” has no endpoints for port %d: its targetPort is “%s”, and its pods have no port of "+
			"that name. They declare %s.", service.Name, port.Port, target, declared)
	}
	return health.Verdict{Level: health.Limited, Code: health.WrongPort}, fmt.Sprintf("Service “%s” may lead nowhere: its targetPort is %s, "+
		"and its pods declare only %s. It works only if they listen on %[2]s too.", service.Name, target, declared)
}

// whyService diagnoses a Service by the pods that it selects.
func whyService(ctx context.Context, c *kube.Client, target actions.Target) (health.Diagnosis, error) {
	service, err := c.GetService(ctx, target)
	switch {
	case err != nil:
		return health.Diagnosis{}, err
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return health.Diagnosis{
			Verdict: health.Verdict{Level: health.Unknown, Code: health.Unreadable},
			Cause:   fmt.Sprintf("It is only another name for %s, and I cannot check that.", service.Spec.ExternalName),
		}, nil
	case !services.HasSelector(service):
		return whyWithoutSelector(ctx, c, service)
	}
	selected, err := selectedBy(ctx, c, service)
	if err != nil {
		return health.Diagnosis{}, err
	}
	if len(selected) == 0 {
		return whySelectsNothing(ctx, c, service)
	}
	ready := podhealth.Count(selected, func(pod *corev1.Pod) bool { return isEndpoint(service, pod) })
	if ready == 0 {
		return whyNoneReady(ctx, c, service, selected)
	}
	verdict, finding, err := examinePorts(ctx, c, service, selected)
	d := health.Diagnosis{Verdict: verdict, Cause: finding}
	d.Evidence = []string{fmt.Sprintf("Its selector matches %s, with %d ready.", phrase.Count(len(selected), "pod"), ready)}
	if d.Healthy() {
		d.Cause, d.Serving = fmt.Sprintf("Service “%s” leads to %s.", service.Name, phrase.Count(int(ready), "ready pod")), true
		d.Evidence = append(d.Evidence, "Checked: its selector and its ports. Not checked: network policies, ingresses and what the pods answer.")
	}
	if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0 {
		d.Weigh(health.Verdict{Level: health.Limited, Code: health.NoAddress}, "Its load balancer has no address, so nothing comes in that way.")
		if event := lastWarning(ctx, c, service, "SyncLoadBalancerFailed", "FailedDeployModel", "AllocationFailed"); event != "" {
			d.Evidence = append(d.Evidence, event)
		}
	}
	return d, err
}

func whyWithoutSelector(ctx context.Context, c *kube.Client, service *corev1.Service) (health.Diagnosis, error) {
	ready, err := c.CountEndpoints(ctx, service)
	if ready == 0 {
		cause := fmt.Sprintf("Service “%s” has no endpoints: it has no selector, and nothing else has given it a ready one.", service.Name)
		return health.Diagnosis{Verdict: noEndpoints, Cause: cause}, err
	}
	return health.Diagnosis{
		Verdict:  health.Verdict{Level: health.OK},
		Cause:    fmt.Sprintf("Service “%s” has %s.", service.Name, phrase.Count(ready, "ready endpoint")),
		Evidence: []string{"It has no selector, so something else sets them. Not checked: whether they answer."},
	}, err
}

// whyNoneReady goes on to the pod that has most to tell, with its remedies.
func whyNoneReady(ctx context.Context, c *kube.Client, service *corev1.Service, selected []*corev1.Pod) (health.Diagnosis, error) {
	worst := podhealth.WorstFirst(selected, time.Now())[0]
	d, err := whyPod(ctx, c, c.TargetOf(actions.KindPod, worst))
	d.Verdict.Level, d.Verdict.Code = noEndpoints.Level, noEndpoints.Code
	d.Cause = fmt.Sprintf("Service “%s” has no endpoints: its selector is right, but no pod is ready. %s", service.Name, d.Cause)
	return d, err
}

// whySelectsNothing tells a workload that has no pods from a selector that is wrong.
func whySelectsNothing(ctx context.Context, c *kube.Client, service *corev1.Service) (health.Diagnosis, error) {
	workloads, err := c.ListWorkloads(ctx, service.Namespace, metav1.ListOptions{})
	d := health.Diagnosis{Verdict: noEndpoints, Cause: selectorFault(service, "", nil)}
	for _, w := range workloads {
		if !services.Selects(service, w.Template.Labels) {
			continue
		}
		d.Workload = &w.Target
		d.Cause = fmt.Sprintf("Service “%s” has no endpoints: its selector is right, but %s “%s” has no pods.",
			service.Name, w.Target.Kind, w.Target.Name)
		if w.Replicas == 0 {
			d.Evidence = []string{"It is scaled to 0."}
		} else if s, err := follow.Survey(ctx, c, w); err == nil {
			d.Evidence = []string{whyNoPods(ctx, c, s)}
		}
		return d, nil
	}
	if i := slices.IndexFunc(workloads, func(w *kube.Workload) bool { return services.MeantFor(service, w.Target.Name) }); i >= 0 {
		d.Cause = selectorFault(service, "The pods of "+workloads[i].Target.Name, workloads[i].Template.Labels)
	}
	return d, err
}
