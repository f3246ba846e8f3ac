package kube

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions"
)

// ErrNoPrometheus means that there is no Prometheus to ask.
var ErrNoPrometheus = errors.New("no Prometheus is set")

// GetClaim reads a PersistentVolumeClaim, and refuses a namesake.
func (c *Client) GetClaim(ctx context.Context, target actions.Target) (*corev1.PersistentVolumeClaim, error) {
	return getOptional(ctx, c, target, actions.KindClaim, c.API.CoreV1().PersistentVolumeClaims(target.Namespace).Get)
}

// ListClaims lists a namespace's PersistentVolumeClaims, in one request.
func (c *Client) ListClaims(ctx context.Context, namespace string) ([]corev1.PersistentVolumeClaim, error) {
	if err := c.Require(actions.IntegrationVolumes); err != nil {
		return nil, err
	}
	list, err := c.API.CoreV1().PersistentVolumeClaims(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// FillOf returns how full those of the claims are that Prometheus knows, by name. It knows only volumes that are mounted.
func (c *Client) FillOf(ctx context.Context, namespace string, claims []string) (map[string]actions.Fill, error) {
	if len(claims) == 0 {
		return nil, nil
	}
	return c.fills(ctx, namespace, claims)
}

// FillsIn is [Client.FillOf] for all the claims of a namespace.
func (c *Client) FillsIn(ctx context.Context, namespace string) (map[string]actions.Fill, error) {
	return c.fills(ctx, namespace, nil)
}

func (c *Client) fills(ctx context.Context, namespace string, claims []string) (map[string]actions.Fill, error) {
	if c.Options.VolumeFill == nil {
		return nil, ErrNoPrometheus
	}
	ctx, cancel := context.WithTimeout(ctx, metricsTimeout)
	defer cancel()
	return c.Options.VolumeFill(ctx, namespace, claims)
}
