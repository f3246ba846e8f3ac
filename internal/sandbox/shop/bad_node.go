package shop

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox/node"
)

// badNode is shared by everything on the control plane, so only the demo, which has its own, may start this incident.
const badNode = "node-2"

func fillDisk(ctx context.Context, shop site) error {
	pods, err := shop.pods(ctx, "log-agent")
	if err != nil {
		return err
	}
	if len(pods) == 0 {
		return errors.New("the shop has no pod on " + badNode)
	}
	return node.SetPressure(ctx, shop, badNode, corev1.NodeDiskPressure, true)
}

func diskFull(ctx context.Context, shop site) (bool, error) {
	bad, err := shop.CoreV1().Nodes().Get(ctx, badNode, metav1.GetOptions{})
	return err == nil && slices.ContainsFunc(bad.Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeDiskPressure }), err
}
