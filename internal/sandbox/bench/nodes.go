package main

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/internal/sandbox"
)

// manyNodes lists the nodes of a large cluster that is far away.
func (l *lab) manyNodes(ctx context.Context) ([]row, error) {
	const count = 5000
	nodes := l.admin.CoreV1().Nodes()
	l.closers = append(l.closers, func() { _ = nodes.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}) })
	if err := inParallel(ctx, count, 8, func(ctx context.Context, i int) error {
		_, err := nodes.Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("worker-%04d", i)},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		}, metav1.CreateOptions{})
		return err
	}); err != nil {
		return nil, err
	}
	in, err := l.install(ctx, setup{namespaces: []string{hundred}, proxied: true, policy: everyRight})
	if err != nil {
		return nil, err
	}
	all := fmt.Sprint(count, " nodes")
	if err := in.askUntil(ctx, 0, "/kube nodes", func(answer string) bool { return strings.Contains(answer, all) }); err != nil {
		return nil, err
	}
	if err := in.warm(ctx, 2); err != nil {
		return nil, err
	}
	lists := in.proxy.Inject(sandbox.Fault{Match: regexp.MustCompile(`^GET /api/v1/nodes`), Delay: 40 * time.Millisecond})
	began := time.Now()
	answer, err := in.ask(ctx, 1, "/kube nodes", all)
	result := fmt.Sprintf("%s; %d calls", ms(answer.At.Sub(began)), lists.Hits())
	return []row{{"`/kube nodes`, 5,000 nodes, 40 ms a call", result, "no call", lists.Hits() == 0}}, err
}
