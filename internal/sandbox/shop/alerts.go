package shop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

// alert is what a firing rule says.
type alert struct{ name, description string }

// Alert returns what Alertmanager would send to Slack about the incident, once it has started. It is nil if no alert fires.
func (i Incident) Alert(ctx context.Context, config *rest.Config, namespace string) ([]byte, error) {
	if i.alert == nil {
		return nil, nil
	}
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	firing, err := i.alert(ctx, site{client, namespace})
	if err != nil {
		return nil, err
	}
	type attachment struct {
		Title string `json:"title"`
		Text  string `json:"text"`
	}
	return json.Marshal(struct {
		Username    string       `json:"username"`
		Attachments []attachment `json:"attachments"`
	}{"Alertmanager", []attachment{{"[FIRING:1] " + firing.name, firing.description}}})
}

func paymentsAlert(ctx context.Context, shop site) (alert, error) {
	pods, err := shop.pods(ctx, "payments")
	for _, pod := range pods {
		for _, container := range pod.Status.ContainerStatuses {
			if container.LastTerminationState.Terminated != nil {
				return alert{"KubePodCrashLooping", fmt.Sprintf("Pod %s/%s (%s) keeps restarting.", pod.Namespace, pod.Name, container.Name)}, nil
			}
		}
	}
	return alert{}, errors.Join(errors.New("no pod of payments has crashed"), err)
}
