package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
)

// GetService reads a Service, and refuses a namesake.
func (c *Client) GetService(ctx context.Context, target actions.Target) (*corev1.Service, error) {
	return getOptional(ctx, c, target, actions.KindService, c.API.CoreV1().Services(target.Namespace).Get)
}

// ListServices lists a namespace's Services, in one request.
func (c *Client) ListServices(ctx context.Context, namespace string) ([]corev1.Service, error) {
	if err := c.Require(actions.IntegrationServices); err != nil {
		return nil, err
	}
	list, err := c.API.CoreV1().Services(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// CountEndpoints counts the ready endpoints in a Service's EndpointSlices.
func (c *Client) CountEndpoints(ctx context.Context, service *corev1.Service) (ready int, err error) {
	own := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + "=" + service.Name}
	list, err := c.API.DiscoveryV1().EndpointSlices(service.Namespace).List(ctx, own)
	if err != nil {
		return 0, err
	}
	for _, slice := range list.Items {
		for _, endpoint := range slice.Endpoints {
			if ptr.Deref(endpoint.Conditions.Ready, true) {
				ready++
			}
		}
	}
	return ready, nil
}
