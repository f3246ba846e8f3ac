package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/deckhand-bot/deckhand/internal/sandbox/addons"
	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/slack/page"
)

var (
	//go:embed reviews.yaml
	reviews string
	//go:embed reviews-broken.yaml
	brokenReviews []byte
)

// gitOps is the one workload of the shop that the stand-in for Argo CD keeps, with self-heal on.
type gitOps struct {
	*addons.ArgoCDStandIn
	kube *cluster.Cluster
}

// startGitOps returns once the first release is ready. The Application lives in the shop's namespace.
func startGitOps(ctx context.Context, kube *cluster.Cluster) (gitOps, error) {
	argo, err := addons.StartArgoCDStandIn(ctx, kube.Config, shopNamespace, 2*time.Second)
	if err != nil {
		return gitOps{}, err
	}
	g := gitOps{argo, kube}
	err = g.commit(ctx, fmt.Appendf(nil, reviews, "1.8.0"), func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodRunning })
	if err != nil {
		g.Stop()
	}
	return g, err
}

// commit returns once a pod of the workload shows the commit.
func (g gitOps) commit(ctx context.Context, manifests []byte, shows func(corev1.Pod) bool) error {
	if _, err := g.Commit(ctx, "reviews", shopNamespace, manifests); err != nil {
		return err
	}
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 3*time.Minute, true, func(ctx context.Context) (bool, error) {
		pods, err := g.kube.Client.CoreV1().Pods(shopNamespace).List(ctx, metav1.ListOptions{LabelSelector: "app=reviews"})
		return err == nil && slices.ContainsFunc(pods.Items, shows), err
	})
	if err != nil {
		return fmt.Errorf("wait for reviews to be deployed: %w", errors.Join(err, g.LastError()))
	}
	return nil
}

func (g gitOps) scenarios() []page.Scenario {
	crashes := func(pod corev1.Pod) bool {
		return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return status.RestartCount > 0 })
	}
	return []page.Scenario{{
		Title: "Git ships a broken reviews, and Argo CD self-heals it", Next: "/rollout undo reviews",
		Run: func(ctx context.Context) error { return g.commit(ctx, brokenReviews, crashes) },
	}, {
		Title: "The fix for reviews is merged", Next: "/kube release reviews",
		// Under a hold no pod shows it, so there is nothing to wait for.
		Run: func(ctx context.Context) error {
			_, err := g.Commit(ctx, "reviews", shopNamespace, fmt.Appendf(nil, reviews, "1.9.1"))
			return err
		},
	}}
}
