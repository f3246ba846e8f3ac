package shop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// Alert is what a firing rule says.
type Alert struct {
	Labels      map[string]string
	Description string
}

// Alert returns the one that fires for the incident, once it has started. It is nil if none does.
func (i Incident) Alert(ctx context.Context, config *rest.Config, namespace string) (*Alert, error) {
	if i.alert == nil {
		return nil, nil
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return i.alert(ctx, site{client, namespace})
}

// Message is what an Alertmanager could send to Slack about the alert, for where there is no real one.
func (a Alert) Message() []byte {
	attachment := map[string]string{"title": "[FIRING:1] " + a.Labels["alertname"], "text": a.Description}
	message, _ := json.Marshal(map[string]any{"username": "Alertmanager", "attachments": []any{attachment}}) // It has only strings.
	return message
}

func paymentsAlert(ctx context.Context, shop site) (*Alert, error) {
	pods, err := shop.pods(ctx, "payments")
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			if container.LastTerminationState.Terminated != nil {
				return &Alert{
					Description: fmt.Sprintf("Pod %s/%s (%s) keeps restarting.", pod.Namespace, pod.Name, container.Name),
					Labels: map[string]string{
						"alertname": "KubePodCrashLooping", "namespace": pod.Namespace, "pod": pod.Name, "container": container.Name,
						"job": "kube-state-metrics", "severity": "warning",
					},
				}, nil
			}
		}
	}
	return nil, errors.Join(errors.New("no pod of payments has crashed"), err)
}
